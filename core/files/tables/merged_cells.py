"""Fills in the cells that a merged cell covers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from core.files.tables.cell_kinds import KEY_NAME, kind
from core.files.tables.notes import Notes

HEADER_WITHIN = 20

CellRange = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first cell and of its last, from 0


def fill_merged(rows: Iterable[list[str]], merged: Iterable[CellRange], notes: Notes) -> Iterator[list[str]]:
    """Repeat a label that is merged down several rows in each of them. A merged amount stays in the first."""
    merges = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        if bottom > top:
            merges[top].append((left, bottom))
    id_columns: set[int] = set()
    labels: dict[int, tuple[str, int]] = {}  # by column, with the last row of each
    for index, row in enumerate(rows):
        if index < HEADER_WITHIN:
            id_columns |= {column for column, cell in enumerate(row) if KEY_NAME.search(cell)}
        for column, (label, bottom) in labels.items():
            if index <= bottom:
                row[column] = label
        for column, bottom in merges.get(index, ()):
            if column >= len(row):
                continue
            if column in id_columns or kind(row[column]) != "number":
                labels[column] = row[column], bottom
            else:
                notes.add("merged_number", example=row[column], line=index + 1)
        yield row
