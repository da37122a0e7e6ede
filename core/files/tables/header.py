"""Finds the header among the first rows, and names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import multimode

from core.files.tables.cell_kinds import Kind, are_labels, is_value, is_year, kind
from core.files.tables.grid import Grid, Row
from core.files.tables.notes import shorten
from core.files.tables.unit_notes import is_unit_note, stated_units

SAMPLE_ROWS = 100
MAX_TITLES = 30
LONGEST_NAME = 100
CAPTION = re.compile(r"#\s|[^:：]*[^:：\d][:：]")


@dataclass(frozen=True)
class Header:
    titles: list[Row]
    rows: list[Row]  # none if the table starts with data
    names: list[str]  # empty where there is none
    kinds: list[Kind]  # what each column mostly holds, near the top
    first_line: int  # of the data


def find_header(grid: Grid) -> Header | None:
    """Return the header, or None if no row of data follows it."""
    rows = grid.rows(most=SAMPLE_ROWS)
    if len(rows) < 2:
        return None
    start = _header_index(rows)
    end = start + 1
    if end == len(rows):
        return None
    if _is_data(rows[start], rows[end:]):
        end = start
        grid.notes.add("no_header", line=rows[start].line)
    else:
        start, end = _header_span(rows, start)
    kinds = _kinds(rows[end:])
    names = _names(rows[start:end], len(grid.columns))
    # A note beside the header names no column.
    names = ["" if each == "empty" and is_unit_note(name) else name for name, each in zip(names, kinds, strict=True)]
    if end - start > 1:
        lower = zip(names, rows[end - 1].cells, strict=True)
        example = next((name for name, cell in lower if cell and name.endswith(f" {cell}")), names[-1])
        grid.notes.add("two_rows", first=rows[start].line, second=rows[end - 1].line, example=example)
    return Header(rows[:start], rows[start:end], names, kinds, rows[end].line)


def _header_span(rows: list[Row], start: int) -> tuple[int, int]:
    """Return where the header that includes the row `start` begins and ends.

    A third or further row is taken only if the names need it, or if it plainly belongs to the others.
    """
    end, own = start + 1, rows[start]
    repeats = len(set(own.texts)) < len(own.texts) and not _spans_columns(own, rows[end])
    if repeats and start and _names_groups(rows[start - 1], own):  # then the row below may well be data
        start -= 1
    while end < len(rows) and _is_second_header_row(rows[end - 1], rows[end], rows[end + 1 :]):
        are_units = all(stated_units(cell) or cell == "%" for cell in rows[end].texts if cell not in rows[start].cells)
        if end - start > 1 and not are_units and not _lacks_names(rows[start:end], rows[end]):
            break
        end += 1
    while start and _names_groups(rows[start - 1], rows[start]):
        upper = rows[start - 1]
        if end - start > 1 and not _lacks_names(rows[start:end], upper) and not _is_nested(upper, rows[start]):
            break
        start -= 1
    return start, end


def _lacks_names(header: list[Row], other: Row) -> bool:
    """Whether two columns have the same name so far, or one that the other row fills has none."""
    names = _names(header, len(other.cells))
    used = [name for name, cell in zip(names, other.cells, strict=True) if name or cell]
    return "" in used or len(set(used)) < len(used)


def _is_nested(upper: Row, lower: Row) -> bool:
    """Whether each label in `upper` starts where one in `lower` does, as those of wider groups do."""
    starts_together = all(under for above, under in zip(upper.cells, lower.cells, strict=True) if above)
    return starts_together and upper.cells[0] in ("", lower.cells[0])


def unique_names(names: Sequence[str]) -> list[str]:
    """Return the names with blanks filled in and repeats numbered: a, a_2, column_3."""
    written, taken = {name.lower() for name in names}, dict[str, str]()
    for position, name in enumerate(names, 1):
        candidate, copy = name or f"column_{position}", 1
        while candidate.lower() in taken or (candidate != name and candidate.lower() in written):
            copy += 1
            candidate = f"{name or 'column'}_{copy}"
        taken[candidate.lower()] = candidate
    return list(taken.values())


def _header_index(rows: list[Row]) -> int:
    """Return the first row that is about as full as the table, unless a fuller row of labels precedes the data."""
    sizes = [len(row.texts) for row in rows]
    usual = max(multimode(size for size in sizes if size > 1), default=1)
    wide = [index for index, size in enumerate(sizes) if size > usual / 2]
    best = next((i for i in wide if not _is_caption(rows[i]) or _starts_table(rows[i:])), wide[0])
    if sizes[0] == 1 and sizes.count(1) > 0.8 * len(rows) and not _starts_table(rows[best:]):
        return 0  # a table of one column
    if best and _is_sparse_header(rows[best - 1], rows[best]):
        best -= 1
    return _fuller_header_index(rows, best, usual)


def _is_caption(row: Row) -> bool:
    return bool(CAPTION.match(row.texts[0]))


def _is_sparse_header(row: Row, below: Row) -> bool:
    return len(row.texts) > 1 and are_labels(row.cells) and not _is_caption(row) and not are_labels(below.cells)


def _fuller_header_index(rows: list[Row], best: int, usual: int) -> int:
    sizes = [len(row.texts) for row in rows]
    for index in range(best + 1, min(MAX_TITLES, len(rows) - 1)):
        if _starts_table(rows[best:index]):
            break
        after_gap = rows[index].line > rows[index - 1].line + 1  # which wins a tie
        fuller = sizes[index] + after_gap > max(sizes[:index]) and sizes[index] >= usual
        if fuller and are_labels(rows[index].cells) and rows[index + 1].has_value:
            best = index
    return best


def _starts_table(rows: list[Row]) -> bool:
    """Whether the rows start with labels, followed by two rows with values."""
    return len(rows) > 2 and are_labels(rows[0].cells) and rows[1].has_value and rows[2].has_value


def _kinds(rows: list[Row]) -> list[Kind]:
    counts = [Counter(map(kind, column)) for column in zip(*(row.cells for row in rows), strict=True)]
    kinds: tuple[Kind, ...] = ("number", "date", "text")
    return [max(kinds, key=count.__getitem__) if count.keys() - {"empty"} else "empty" for count in counts]


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether the row has the same kinds of values as those below. Years and 1, 2, 3 count as labels."""
    columns = [(index, each) for index, each in enumerate(_kinds(below)) if each in ("number", "date")]
    values = [(row.cells[index], below[0].cells[index]) for index, _ in columns if is_value(row.cells[index])]
    if not values or any(kind(row.cells[index]) not in (each, "empty") for index, each in columns):
        return False
    years = all(is_year(cell) for cell, _ in values) and not all(is_year(under) for _, under in values)
    counting = len(values) > 2 and [cell for cell, _ in values] == [str(n + 1) for n in range(len(values))]
    return not (years or counting)


def _is_second_header_row(upper: Row, lower: Row, below: list[Row]) -> bool:
    """Whether `lower` is a second header row, such as quarters under years, or units."""
    labels = [cell for cell in lower.cells if kind(cell) != "empty"]
    if not labels:  # a rule, or dashes for units
        return bool(below)
    if not below or lower.line > upper.line + 1 or not are_labels(labels):
        return False
    over_values = zip(lower.cells, _kinds(below), strict=True)
    labelled = [cell for cell, each in over_values if cell in labels and each in ("number", "date")]
    data_cells = {cell for row in below if row.has_value for cell in row.cells}
    if not all(map(is_value, data_cells.intersection(labelled))):
        return False  # a word that the data uses too, such as "pending"
    if any(map(is_value, labelled)):
        return all(map(is_year, labelled)) and _spans_columns(upper, lower)
    if len(labelled) == 1:
        return len(labels) == 1 or _spans_columns(upper, lower)
    return len(labelled) > 1


def _spans_columns(upper: Row, lower: Row) -> bool:
    """Whether a label in `upper` covers the next column too, as a merged cell does."""
    neighbours = zip(pairwise(upper.cells), lower.cells[1:], strict=True)
    return any(left and not right and under for (left, right), under in neighbours)


def _names_groups(upper: Row, lower: Row) -> bool:
    """Whether `upper` names groups of columns, and is not a title."""
    if lower.line > upper.line + 1 or any(map(CAPTION.match, upper.texts)):
        return False
    if not all(kind(cell) == "text" or is_year(cell) for cell in upper.texts):
        return False
    pairs = list(zip(upper.cells, lower.cells, strict=True))
    repeats = len(set(lower.texts)) < len(lower.texts)
    stands_in = any(above and under in ("", above) for above, under in pairs)
    return len(upper.texts) > 1 and (repeats or stands_in or not upper.cells[0])


def _names(rows: list[Row], width: int) -> list[str]:
    """Join each column's labels from the top down. A label also covers the blanks to its right, within its group."""
    names, groups = [], [""] * len(rows)
    for column in range(width):
        cells = [row.cells[column] if row.cells[column].strip("-–—") else "" for row in rows]
        filled = [level for level, cell in enumerate(cells) if cell]
        if filled:  # the levels above the first label go on from the column before
            groups[filled[0] :] = cells[filled[0] :]
        labels = filter(None, groups) if filled else ()
        names.append(shorten(" ".join(dict.fromkeys(labels)), LONGEST_NAME))
    return names
