"""What a workbook's sheet holds besides the values that calamine reads."""

from collections import defaultdict
from dataclasses import dataclass, field

from core.files.tables.format_codes import CellFormat
from core.files.tables.merged_cells import CellRange
from core.files.tables.notes import Notes


@dataclass(frozen=True)
class SheetFindings:
    notes: Notes = field(default_factory=Notes)
    # By column, then by row. Lists take a tenth of the memory that dicts would.
    formats: dict[int, list[CellFormat | None]] = field(default_factory=lambda: defaultdict(list))
    merged: list[CellRange] = field(default_factory=list)  # only where calamine gives none

    def set_format(self, row: int, column: int, found: CellFormat) -> None:
        cells = self.formats[column]
        if len(cells) <= row:
            cells += [None] * (row + 1 - len(cells))
        cells[row] = found

    def note_comments(self, comments: list[tuple[str, str]]) -> None:
        """Say that comments are not read. Each is given as its cell's name and its text."""
        if comments:
            self.notes.add("comments", count=len(comments), cell=comments[0][0], example=comments[0][1])


def cell_name(row: int, column: int) -> str:
    """Return the name of a cell, such as B3. Rows and columns count from 0."""
    letters = ""
    while column >= 0:
        column, letter = column // 26 - 1, column % 26
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"
