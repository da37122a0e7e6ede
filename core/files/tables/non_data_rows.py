"""Removes the rows that are not data: titles, repeated headers, a side summary, another table and footnotes."""

import re
from itertools import pairwise, takewhile

from core.files.queries.identifiers import quote_text
from core.files.tables.cell_kinds import are_labels, is_value, kind
from core.files.tables.grid import Grid, Row, line_in
from core.files.tables.header import SAMPLE_ROWS, Header
from core.files.tables.total_labels import LABEL

MAX_FOOTNOTES = 30
MAX_CANDIDATES = 50
SENTENCE_BYTES = 30
NOTE = (
    r"(?i)^([*※]|# |(notes?|sources?|generated|exported|printed|prepared|created|page \d|end of|quelle)\b"
    r"|\(?\d+ (rows?|records?)|注[:：\d意释]|备注|说明|(数据|资料)?来源"
    r"|制表|填表|审核|导出|打印|单位[:：]|共 ?\d+ ?[条行])"
)


def set_aside_summary(grid: Grid) -> None:
    """Remove a few rows such as "Total | 60" that stand to the right of the table, beyond an empty column."""
    sample = grid.rows(most=SAMPLE_ROWS)
    used = [index for index in range(len(grid.columns)) if any(row.cells[index] for row in sample)]
    for edge in (right for left, right in pairwise(used[1:]) if right > left + 1):
        beside = _any_filled(grid.columns[edge:])
        block = grid.rows(beside, MAX_CANDIDATES)
        # A mere spacer column has the same rows filled on both sides.
        uneven = any(any(map(is_value, row.cells[:edge])) != any(row.cells[edge:]) for row in sample if row.has_value)
        if uneven and len(block) < MAX_CANDIDATES and any(_has_total_at(row, edge) for row in block):
            texts = [cell for row in block for cell in row.cells[edge:] if cell]
            grid.notes.add("side_block", line=block[0].line, example=" | ".join(texts))
            grid.db.execute(f"DELETE FROM grid WHERE NOT {_any_filled(grid.columns[:edge])}")
            del grid.columns[edge:]
            grid.db.execute(f"UPDATE grid SET filled = list_count([{', '.join(grid.columns)}]) WHERE {beside}")
            return


def _has_total_at(row: Row, edge: int) -> bool:
    """Whether the row's first label of a total is in column `edge`, with a value after it."""
    labelled = re.search(LABEL, row.cells[edge]) and not re.search(LABEL, "|".join(row.cells[:edge]))
    return bool(labelled) and any(map(is_value, row.cells[edge + 1 :]))


def set_aside_non_data(grid: Grid, header: Header) -> None:
    if header.titles:
        grid.set_aside("titles", f"line <= {header.titles[-1].line}")
    grid.db.execute(f"DELETE FROM grid WHERE line < {header.first_line}")
    if header.rows:
        repeats = " OR ".join(_equals_row(grid, row) for row in header.titles + header.rows)
        if titles := _later_titles(grid, header, repeats):
            grid.set_aside("joined", line_in(titles))
        grid.set_aside("repeats", repeats)
    if line := _second_table_line(grid, header):
        grid.set_aside("second_table", f"line >= {line}")
    width = sum(each != "empty" or bool(name) for each, name in zip(header.kinds, header.names, strict=True))
    notes = line_in(_footnote_lines(grid, header, width))
    if width > 2:  # between the rows, only a lone cell that says it is a note
        notes += f" OR (filled = 1 AND regexp_matches(coalesce({', '.join(grid.columns)}), {quote_text(NOTE)}))"
    grid.set_aside("footnotes", notes)
    if width > 2 and "number" in header.kinds:
        first = next(column for column, each in zip(grid.columns, header.kinds, strict=True) if each != "empty")
        lone = f"filled = 1 AND regexp_matches({first}, '\\pL') AND NOT regexp_matches({first}, {quote_text(LABEL)})"
        grid.remark_on("lone_cells", lone)
    if header.rows and grid.delimiter:
        _note_uneven_rows(grid, header)


def _equals_row(grid: Grid, row: Row) -> str:
    """Return SQL that matches the rows with the same cells as this one, in any case."""
    cells = zip(grid.columns, row.cells, strict=True)
    alike = [f"lower({column}) = lower({quote_text(cell)})" for column, cell in cells if cell]
    return f"(filled = {len(alike)} AND {' AND '.join(alike)})"


def _later_titles(grid: Grid, header: Header, repeats: str) -> list[int]:
    """Return the lines of new titles above a repeated header. Each starts another table with the same columns."""
    top = header.rows[0]
    places = [f"filled <= {len(row.texts)} AND line + {top.line - row.line}" for row in header.titles]
    places += [f"filled = 1 AND gap AND line + {distance}" for distance in (1, 2)]
    above = " OR ".join(f"({place} IN (FROM heads))" for place in places)
    if grid.one(f"CREATE OR REPLACE TABLE heads AS SELECT line FROM grid WHERE {_equals_row(grid, top)}") == (0,):
        return []
    return [
        row.line
        for row in grid.rows(f"({above}) AND ({repeats}) IS NOT TRUE")
        if len(row.texts) == 1 or not _has_data(row, header)
        if not re.match(NOTE, row.texts[0])
    ]


def _has_data(row: Row, header: Header) -> bool:
    """Whether the row has a number or a date in a column of that kind."""
    return any(is_value(cell) and kind(cell) == each for cell, each in zip(row.cells, header.kinds, strict=True))


def _second_table_line(grid: Grid, header: Header) -> int | None:
    """Return the line where a different table starts: a blank row, then new labels with values under them."""
    typed = [column for column, each in zip(grid.columns, header.kinds, strict=True) if each in ("number", "date")]
    no_digits = f"NOT regexp_matches(concat_ws('|', '', {', '.join(typed or ['NULL'])}), '[|][^|\\pL]*[0-9]')"
    for candidate in grid.rows(f"CASE WHEN gap AND line > {header.first_line} THEN {no_digits} END", MAX_CANDIDATES):
        rows = grid.rows(f"line >= {candidate.line}", 4)
        if len(candidate.texts) == 1:  # its title
            del rows[0]
        if len(rows) < 2 or len(rows[0].texts) < 2 or not are_labels(rows[0].cells) or _has_data(rows[0], header):
            continue
        valued = [index for index, cell in enumerate(rows[1].cells) if is_value(cell)]
        if valued and all(rows[0].cells[index] for index in valued):
            return candidate.line
    return None


def _footnote_lines(grid: Grid, header: Header, width: int) -> list[int]:
    last = grid.rows(f"line >= {header.first_line}", MAX_FOOTNOTES, "line DESC")
    without_data = list(takewhile(lambda row: not _has_data(row, header), reversed(last[1:])))
    for index in range(len(last) - len(without_data), len(last)):
        after_gap = last[index].line > last[index - 1].line + 1
        if _are_footnotes(last[index:], after_gap, header, width):
            return [row.line for row in last[index:]]
    return []


def _are_footnotes(rows: list[Row], after_gap: bool, header: Header, width: int) -> bool:
    """Whether the table's last rows are notes. Rows that are at most half full need only one sign of it."""
    first, text = rows[0], rows[0].texts[0]
    marked = re.match(NOTE, text)
    prose = len(text.encode()) > SENTENCE_BYTES or re.search("[:：]", text)
    if all(len(row.texts) <= width / 2 for row in rows):
        misplaced = header.kinds[first.cells.index(text)] in ("number", "date") and kind(text) == "text"
        lone_cell = width > 3 and len(first.texts) == 1
        return any((marked, prose, after_gap, misplaced, lone_cell))
    if marked and (after_gap or prose):
        return True
    return after_gap and "number" in header.kinds and not first.has_value and len(first.texts) < width


def _note_uneven_rows(grid: Grid, header: Header) -> None:
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=0)
    grid.remark_on("short_rows", f"length < {named}")
    if beyond := grid.columns[named:]:
        grid.remark_on("long_rows", _any_filled(beyond))


def _any_filled(columns: list[str]) -> str:
    return f"coalesce({', '.join(columns)}) NOTNULL"
