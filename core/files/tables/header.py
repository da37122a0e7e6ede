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

SAMPLE_ROWS = 100
MAX_TITLES = 30
LONGEST_NAME = 100
CAPTION = re.compile(r"#\s|[^:：]*[^:：\d][:：]")


@dataclass(frozen=True)
class Header:
    titles: list[Row]
    rows: list[Row]  # none, one or two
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
    elif _is_second_header_row(rows[start], rows[end], rows[end + 1 :]):
        end += 1
    elif start and _names_groups(rows[start - 1], rows[start]):
        start -= 1
    names = _names(rows[start:end], len(grid.columns))
    if end - start == 2:
        lower = zip(names, rows[end - 1].cells, strict=True)
        example = next((name for name, cell in lower if cell and name.endswith(f" {cell}")), names[-1])
        grid.notes.add("two_rows", first=rows[start].line, second=rows[end - 1].line, example=example)
    return Header(rows[:start], rows[start:end], names, _kinds(rows[end:]), rows[end].line)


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
    if not rows:
        return [""] * width
    names, group = [], ""
    for upper, lower in zip(rows[0].cells, rows[-1].cells, strict=True):
        group = upper or group
        names.append(" ".join(dict.fromkeys((group, lower))) if lower.strip("-–—") else upper)
    return [shorten(name, LONGEST_NAME) for name in names]
