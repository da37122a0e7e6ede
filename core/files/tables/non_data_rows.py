"""Sets aside what is no part of the table: titles, repeated headers, a summary, another table and footnotes."""

import re
from itertools import pairwise, takewhile

from core.files.queries.identifiers import quote_text
from core.files.tables.cell_kinds import are_labels, is_value, kind
from core.files.tables.grid import Grid, Row, among
from core.files.tables.header import SAMPLE_ROWS, Header
from core.files.tables.totals import LABEL

MOST_FOOTNOTES = 30
MOST_SUSPECTS = 50
SENTENCE = 30
NOTE = (
    r"(?i)^([*※]|# |(notes?|sources?|generated|exported|printed|prepared|created|page \d|end of|quelle)\b"
    r"|\(?\d+ (rows?|records?)|注[:：\d意释]|备注|说明|(数据|资料)?来源"
    r"|制表|填表|审核|导出|打印|单位[:：]|共 ?\d+ ?[条行])"
)


def set_aside_summary(grid: Grid) -> None:
    """A few rows such as "Total | 60" beyond an empty column. A mere spacer has the same rows on both sides."""
    sample = grid.rows(most=SAMPLE_ROWS)
    used = [index for index in range(len(grid.columns)) if any(row.cells[index] for row in sample)]
    for edge in (right for left, right in pairwise(used[1:]) if right > left + 1):
        inside, beside = (f"coalesce({', '.join(part)}) NOTNULL" for part in (grid.columns[:edge], grid.columns[edge:]))
        block = grid.rows(beside, MOST_SUSPECTS)
        sums_up = any(
            re.search(LABEL, row.cells[edge])
            and any(map(is_value, row.cells[edge + 1 :]))
            and not re.search(LABEL, "|".join(row.cells[:edge]))
            for row in block
        )
        uneven = (
            any(map(is_value, row.cells[:edge])) != any(row.cells[edge:])
            for row in sample
            if any(map(is_value, row.cells))
        )
        if sums_up and len(block) < MOST_SUSPECTS and any(uneven):
            texts = [cell for row in block for cell in row.cells[edge:] if cell]
            grid.notes.add("side_block", line=block[0].line, example=" | ".join(texts))
            grid.db.execute(f"DELETE FROM grid WHERE NOT {inside}")
            del grid.columns[edge:]
            grid.db.execute(f"UPDATE grid SET filled = list_count([{', '.join(grid.columns)}]) WHERE {beside}")
            return


def trim_body(grid: Grid, header: Header) -> None:
    if header.titles:
        grid.set_aside("titles", f"line <= {header.titles[-1].line}")
    grid.db.execute(f"DELETE FROM grid WHERE line < {header.first_line}")
    if header.rows:
        repeats = " OR ".join(_same(grid, row) for row in header.titles + header.rows)
        if titles := _later_titles(grid, header, repeats):
            grid.set_aside("joined", among(titles))
        grid.set_aside("repeats", repeats)
    if line := _next_table(grid, header):
        grid.set_aside("second_table", f"line >= {line}")
    width = sum(each != "empty" or bool(name) for each, name in zip(header.kinds, header.names, strict=True))
    notes = among(_footnotes(grid, header, width))
    if width > 2:  # between the rows, only a lone cell that says it is a note
        notes += f" OR (filled = 1 AND regexp_matches(coalesce({', '.join(grid.columns)}), {quote_text(NOTE)}))"
    grid.set_aside("footnotes", notes)
    if width > 2 and "number" in header.kinds:
        first = next(column for column, each in zip(grid.columns, header.kinds, strict=True) if each != "empty")
        lone = f"filled = 1 AND regexp_matches({first}, '\\pL') AND NOT regexp_matches({first}, {quote_text(LABEL)})"
        grid.remark_on("lone_cells", lone)
    if header.rows and grid.delimiter:
        _note_ragged(grid, header)


def _same(grid: Grid, row: Row) -> str:
    cells = zip(grid.columns, row.cells, strict=True)
    alike = [f"lower({column}) = lower({quote_text(cell)})" for column, cell in cells if cell]
    return f"(filled = {len(alike)} AND {' AND '.join(alike)})"


def _later_titles(grid: Grid, header: Header, repeats: str) -> list[int]:
    """A new title over a repeated header starts another table, where the same title would start another page."""
    top = header.rows[0]
    places = [f"filled <= {len(row.texts)} AND line + {top.line - row.line}" for row in header.titles]
    places += [f"filled = 1 AND gap AND line + {distance}" for distance in (1, 2)]
    above = " OR ".join(f"({place} IN (FROM heads))" for place in places)
    if grid.one(f"CREATE OR REPLACE TABLE heads AS SELECT line FROM grid WHERE {_same(grid, top)}") == (0,):
        return []
    return [
        row.line
        for row in grid.rows(f"({above}) AND ({repeats}) IS NOT TRUE")
        if len(row.texts) == 1 or not _fits(row, header)
        if not re.match(NOTE, row.texts[0])
    ]


def _fits(row: Row, header: Header) -> bool:
    return any(is_value(cell) and kind(cell) == each for cell, each in zip(row.cells, header.kinds, strict=True))


def _next_table(grid: Grid, header: Header) -> int | None:
    """Where labels follow a blank row, and what they stand over is no continuation of the table."""
    typed = [column for column, each in zip(grid.columns, header.kinds, strict=True) if each in ("number", "date")]
    wordy = f"NOT regexp_matches(concat_ws('|', '', {', '.join(typed or ['NULL'])}), '[|][^|\\pL]*[0-9]')"
    for suspect in grid.rows(f"CASE WHEN gap AND line > {header.first_line} THEN {wordy} END", MOST_SUSPECTS):
        rows = grid.rows(f"line >= {suspect.line}", 4)
        if len(suspect.texts) == 1:  # its title
            del rows[0]
        if len(rows) < 2 or len(rows[0].texts) < 2 or not are_labels(rows[0].cells) or _fits(rows[0], header):
            continue
        valued = [index for index, cell in enumerate(rows[1].cells) if is_value(cell)]
        if valued and all(rows[0].cells[index] for index in valued):
            return suspect.line
    return None


def _footnotes(grid: Grid, header: Header, width: int) -> list[int]:
    last = grid.rows(f"line >= {header.first_line}", MOST_FOOTNOTES, "line DESC")
    odd = len(list(takewhile(lambda row: not _fits(row, header), reversed(last[1:]))))
    for index in range(len(last) - odd, len(last)):
        row, text = last[index], last[index].texts[0]
        apart = row.line > last[index - 1].line + 1
        misplaced = header.kinds[row.cells.index(text)] in ("number", "date") and kind(text) == "text"
        sparse = all(len(each.texts) <= width / 2 for each in last[index:])
        prose = len(text.encode()) > SENTENCE or bool(re.search("[:：]", text))
        marked = re.match(NOTE, text) and (sparse or apart or prose)
        if marked or (
            apart and "number" in header.kinds and not any(map(is_value, row.cells)) and len(row.texts) < width
        ):
            return [each.line for each in last[index:]]
        if sparse and (apart or misplaced or prose or (width > 3 and len(row.texts) == 1)):
            return [each.line for each in last[index:]]
    return []


def _note_ragged(grid: Grid, header: Header) -> None:
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=0)
    grid.remark_on("short_rows", f"length < {named}")
    if beyond := grid.columns[named:]:
        grid.remark_on("long_rows", f"coalesce({', '.join(beyond)}) IS NOT NULL")
