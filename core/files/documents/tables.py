"""Chooses a document's tables of data, and loads them for `sql` as if they were a workbook's sheets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from core.domain.files import Table
from core.files.documents.document import DocumentTable
from core.files.documents.marks import AS_ABOVE, cell_value
from core.files.documents.table_notes import without_amounts
from core.files.tables.cell_kinds import are_labels, is_value, kind
from core.files.tables.limits import MAX_COLUMNS
from core.files.tables.load import load_sheets
from core.files.tables.notes import Notes, shorten
from core.files.tables.total_labels import CARRIED, LABEL

if TYPE_CHECKING:
    from core.files.tables.grid import Sheet

MAX_TABLES = 20
MIN_ROWS = 3  # with the header
LONGEST_USUAL_CELL = 100  # a table of longer cells lays out prose
SAMPLE_ROWS = 50
LONGEST_TITLE = 60

_CONTINUED = re.compile(r"[(（]?(?:\bcont(?:inued|['’]d)?\b\.?|(?<=[(（\s])[续續]表?|\d+/\d+(?=[)）]))[)）]?$", re.I)


def data_tables(pieces: Iterable[DocumentTable]) -> list[DocumentTable]:
    """Join the pieces of each table, and leave out forms and tables that only arrange text."""
    joined: list[tuple[DocumentTable, list[Sequence[str]]]] = []
    for piece in pieces:
        if joined and _continues(piece, *joined[-1]):
            rows = joined[-1][1]
            rows += piece.rows[_repeated_rows(piece.rows, rows) :]
        elif piece.rows:
            joined.append((piece, list(piece.rows)))
    return [replace(first, rows=rows) for first, rows in joined if _holds_data(rows)]


def largest(tables: Sequence[DocumentTable]) -> list[DocumentTable]:
    """Return the MAX_TABLES with most rows, in the document's order."""
    kept = sorted(range(len(tables)), key=lambda index: -len(tables[index].rows))[:MAX_TABLES]
    return [tables[index] for index in sorted(kept)]


def load_tables(tables: Sequence[DocumentTable], database: Path) -> tuple[Table, ...]:
    """Write the tables to the database, and describe them as table1, table2, … This runs in the limited child."""
    named = {f"table{number}": table for number, table in enumerate(tables, 1)}
    return tuple(
        replace(table, page=named[table.sheet].page, title=shorten(named[table.sheet].title, LONGEST_TITLE))
        for table in load_sheets(_sheets(named), database)
    )


def _sheets(tables: dict[str, DocumentTable]) -> Iterator["Sheet"]:
    from core.files.tables.grid import Sheet, cell_text

    for name, table in tables.items():
        notes = Notes()
        for line, (above, row) in enumerate(zip(table.rows, table.rows[1:], strict=False), 1):
            for amount in (upper for upper, cell in zip(above, row, strict=True) if cell == AS_ABOVE):
                notes.add("merged_number", example=amount, line=line)
        rows = [[cell_text(cell_value(cell)) for cell in row] for row in table.rows]
        captions = tuple(without_amounts(text) for text in (table.title, *table.notes) if text)
        yield Sheet(name, rows, notes, captions=captions)


def _continues(piece: DocumentTable, first: DocumentTable, rows: Sequence[Sequence[str]]) -> bool:
    """Whether the piece has the same columns, and comes straight after the rows or is titled as their continuation."""
    has_ended = re.search(LABEL, rows[-1][0]) and not re.search(CARRIED, rows[-1][0])
    if not piece.rows or len(piece.rows[0]) != len(rows[0]) or has_ended:
        return False
    titles = {_CONTINUED.sub("", each.title).strip(" ,-–") for each in (first, piece)}
    if len(titles) > 1 or not (piece.follows_table or _CONTINUED.search(piece.title)):
        return False
    if _repeated_rows(piece.rows, rows):
        return True
    alike = (
        len({kind(upper), kind(cell)} - {"empty"}) < 2 for upper, cell in zip(rows[-1], piece.rows[0], strict=True)
    )
    return not are_labels(piece.rows[0]) and all(alike)


def _repeated_rows(later: Sequence[Sequence[str]], earlier: Sequence[Sequence[str]]) -> int:
    """Return how many rows of the header the later piece starts with."""
    count = 0
    for row, header in zip(later, earlier, strict=False):
        if row != header or not are_labels(row):
            break
        count += 1
    return count


def _holds_data(rows: Sequence[Sequence[str]]) -> bool:
    """Whether it has a column of numbers or dates, or else a full header over short texts."""
    sample = [row for cells in rows[:SAMPLE_ROWS] if any(row := [cell_value(cell) for cell in cells])]
    if len(sample) < MIN_ROWS or not 2 <= len(sample[0]) <= MAX_COLUMNS:
        return False
    columns = [[cell for cell in column if kind(cell) != "empty"] for column in zip(*sample[1:], strict=True)]
    if all(cell.endswith((":", "：")) for cell in columns[0]) and columns[0]:  # a form's labels
        return False
    values = [sum(map(is_value, column)) for column in columns]
    if any(count > 1 and count >= 0.6 * len(column) for count, column in zip(values, columns, strict=True)):
        return True
    lengths = [len(cell) for column in columns for cell in column]
    is_form = len(columns) % 2 == 0 and any(values[1::2]) and not any(values[::2])  # labels, with mixed answers beside
    return all(sample[0]) and not is_form and median(lengths or [0]) <= LONGEST_USUAL_CELL
