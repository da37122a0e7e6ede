"""Reads the visible sheets of Excel and OpenDocument workbooks into rows."""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.files.remarks import UnreadableFile, errors_as_corrupt, remark
from core.files.tables.cell_kinds import KEY_NAME, kind
from core.files.tables.grid import Sheet, normalize_text
from core.files.tables.limits import MAX_SHEETS, check_size
from core.files.tables.notes import Notes, first_few
from core.files.tables.workbook_inspection import SheetFindings, inspect_xls, inspect_zip

ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
HEADER_WITHIN = 20


def read_workbook(data: bytes) -> Iterator[Sheet]:
    with errors_as_corrupt():
        if data.startswith(XLS):
            inspect_xls(data)
        found = defaultdict(SheetFindings, inspect_zip(data) if data.startswith(ZIP) else {})
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) > MAX_SHEETS:
        raise UnreadableFile(remark("table.too_many_sheets", count=len(names), most=MAX_SHEETS))
    hidden = [sheet.name for sheet in sheets if sheet.name not in names]
    read_any = False
    for name in names:
        with errors_as_corrupt():
            cells = book.get_sheet_by_name(name)
        if cells.end:
            check_size(cells.end[0] + 1, cells.end[1] + 1)
            if hidden:
                found[name].notes.add("hidden_sheets", names=first_few(hidden))
            read_any = True
            fractional: set[int] = set()
            rows = _fill_merged(_rows(cells, found[name], fractional), cells, found[name].notes)
            yield Sheet(name, rows, found[name].notes, fractional=fractional)
    if hidden and not read_any:
        raise UnreadableFile(remark("table.hidden_sheets", names=first_few(hidden)))


def _rows(sheet: CalamineSheet, found: SheetFindings, fractional: set[int]) -> Iterator[list[str]]:
    """Yield the rows as text, and add the columns that hold a fractional number to `fractional`."""
    margin = sheet.start[1] if sheet.start else 0  # rows come from the sheet's top, but from the first used column
    for index, values in enumerate(sheet.iter_rows()):
        row = [""] * margin + [_text(value) for value in values]
        fractional.update([column for column, value in enumerate(values, margin) if type(value) is float and value % 1])
        for column, digits in found.padded.items():
            is_number = margin <= column < len(row) and type(values[column - margin]) is float
            if is_number and row[column].isdigit():
                row[column] = row[column].zfill(digits.get(index, 0))
        yield row


def _fill_merged(rows: Iterator[list[str]], sheet: CalamineSheet, notes: Notes) -> Iterator[list[str]]:
    """Repeat a label that is merged down several rows in each of them. A merged amount stays in the first."""
    merges = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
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


@lru_cache(2**16)
def _cell_text(text: str) -> str:
    return normalize_text(text).replace("\r\n", "\n").replace("\r", "\n")


def _text(value: object) -> str:
    if type(value) is float:  # Excel keeps 15 digits, and the rest is noise
        return f"{value:.15g}" if abs(value) < 1e15 or abs(value) > 1e20 else f"{value:.0f}"
    if type(value) is str:
        return _cell_text(value)
    return str(value).upper() if type(value) is bool else str(value)
