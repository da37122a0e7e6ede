"""Holds a sheet's cells as text in a DuckDB table, so that work on every cell runs as SQL."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from core.files.tables.cell_kinds import is_value
from core.files.tables.limits import MAX_ROWS, check_size
from core.files.tables.notes import Notes, first_few

# Control characters separate cells and stand for line breaks, so that the staging file needs no quoting.
SEPARATOR, LINE_BREAK = "\x1f", "\x1e"
SPACES = "\xa0\u202f" + SEPARATOR + LINE_BREAK
INVISIBLE = "\0\u200b\u200e\u202a\u202c\u202d\ufeff"


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Iterable[Sequence[str]]
    notes: Notes
    delimiter: str = ""  # none in a workbook
    fractional: set[int] = field(default_factory=set)  # columns with a workbook's own decimals; filled as rows are read
    durations: set[int] = field(default_factory=set)  # columns that a workbook formats as elapsed time
    shortened: set[int] = field(default_factory=set)  # columns shown in thousands or the like, but held in full
    names: tuple[str, ...] = ()  # of the columns, if the format gives them; then every row is data
    captions: tuple[str, ...] = ()  # text outside the cells, which may state their unit


class Row(NamedTuple):
    line: int  # as a spreadsheet program numbers it
    cells: tuple[str, ...]

    @property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_value(self) -> bool:
        return any(map(is_value, self.cells))


def normalize_text(text: str) -> str:
    """Return the text with plain spaces and no invisible characters, so that what looks equal compares equal."""
    for character in SPACES:
        text = text.replace(character, " ")
    for character in INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text)


@lru_cache(2**16)
def cell_text(text: str) -> str:
    return normalize_text(text).replace("\r\n", "\n").replace("\r", "\n")


class Grid:
    """The table `grid`, with the columns line, length (cells written), filled, gap (after a blank row), c0, c1, …"""

    def __init__(self, db: DuckDBPyConnection, sheet: Sheet, staging: Path) -> None:
        self.db, self.notes, self.delimiter = db, sheet.notes, sheet.delimiter
        self.names, self.captions = sheet.names, sheet.captions
        self.columns = [f"c{index}" for index in range(max(_stage(sheet.rows, staging), len(sheet.names)))]
        self.shortened = {f"c{index}" for index in sheet.shortened}
        self.durations = {f"c{index}" for index in sheet.durations}
        self.fractional = {f"c{index}" for index in sheet.fractional}
        types = dict.fromkeys(("line", "length", "filled"), "INTEGER") | {"gap": "BOOLEAN"}
        db.execute(
            """CREATE OR REPLACE TABLE grid AS FROM read_csv(?, columns = ?, delim = ?, quote = '', escape = '',
            new_line = '\\n', header = false, auto_detect = false, null_padding = true)""",
            [str(staging), types | dict.fromkeys(self.columns, "VARCHAR"), SEPARATOR],
        )

    def all(self, query: str) -> list[tuple[Any, ...]]:
        return self.db.execute(query).fetchall()

    def one(self, query: str) -> tuple[Any, ...]:
        return self.all(query)[0]

    def rows(self, where: str = "true", most: int = MAX_ROWS, order: str = "line") -> list[Row]:
        lines = f"SELECT line FROM grid WHERE {where} ORDER BY {order} LIMIT {most}"
        found = self.all(f"SELECT line, {', '.join(self.columns)} FROM grid WHERE line IN ({lines}) ORDER BY line")
        return [Row(line, tuple(cell or "" for cell in cells)) for line, *cells in found]

    def remark_on(self, key: str, where: str) -> int:
        """Add a remark on the rows that meet the condition, if there are any, and return their number."""
        count, lines = self.one(f"SELECT count(*), min(line, 5) FROM grid WHERE {where}")
        if count:
            example = " | ".join(self.rows(f"line = {lines[0]}")[0].texts)
            self.notes.add(key, count=count, lines=first_few(lines), example=example)
        return int(count)

    def set_aside(self, key: str, where: str) -> None:
        if self.remark_on(key, where):
            self.db.execute(f"DELETE FROM grid WHERE {where}")


def line_in(lines: Iterable[int]) -> str:
    # One string parses far faster than a long list of numbers.
    return f"line IN (SELECT unnest('{list(lines)}'::INTEGER[]))"


def _stage(rows: Iterable[Sequence[str]], staging: Path) -> int:
    """Write the non-empty rows to a file for DuckDB to load, and return the number of columns."""
    width, line, last = 1, 0, 0
    with staging.open("w", encoding="utf-8", errors="replace", newline="") as file:
        for line, row in enumerate(rows, 1):
            cells = [*map(str.strip, row)]
            if filled := len(cells) - cells.count(""):
                text = SEPARATOR.join(cells).rstrip(SEPARATOR).replace("\n", LINE_BREAK)
                if len(cells) > width:
                    width = max(width, text.count(SEPARATOR) + 1)
                file.write(f"{line}\x1f{len(cells)}\x1f{filled}\x1f{'ft'[line > last + 1]}\x1f{text}\n")
                last = line
            if line > MAX_ROWS:
                break
    check_size(line if line > MAX_ROWS else last, width)
    return width
