"""Excel and OpenDocument workbooks."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.files.remarks import UnreadableFile, remark
from core.files.tables.cell_kinds import KEY_NAME, kind
from core.files.tables.grid import Sheet, tidy
from core.files.tables.limits import MOST_SHEETS, check_size
from core.files.tables.notes import some
from core.files.tables.workbook_inspection import Findings, inspect_xls, inspect_zip

ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
HEADER_WITHIN = 20


def read_workbook(data: bytes) -> Iterator[Sheet]:
    with _refusing():
        if data.startswith(XLS):
            inspect_xls(data)
        found = defaultdict(Findings, inspect_zip(data) if data.startswith(ZIP) else {})
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) > MOST_SHEETS:
        raise UnreadableFile(remark("table.too_many_sheets", count=len(names), most=MOST_SHEETS))
    hidden = [sheet.name for sheet in sheets if sheet.name not in names]
    read_any = False
    for name in names:
        with _refusing():
            cells = book.get_sheet_by_name(name)
        if cells.end:
            check_size(cells.end[0] + 1, cells.end[1] + 1)
            if hidden:
                found[name].notes.add("hidden_sheets", names=some(hidden))
            read_any = True
            fractional: set[int] = set()
            yield Sheet(name, _rows(cells, found[name], fractional), found[name].notes, fractional=fractional)
    if hidden and not read_any:
        raise UnreadableFile(remark("table.hidden_sheets", names=some(hidden)))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (UnreadableFile, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise UnreadableFile(remark("file.corrupt")) from error


def _rows(sheet: CalamineSheet, found: Findings, fractional: set[int]) -> Iterator[list[str]]:
    """A label merged down several rows belongs to each of them. An amount must count once."""
    merges = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if bottom > top:
            merges[top].append((left, bottom))
    margin = sheet.start[1] if sheet.start else 0  # rows come from the sheet's top, but from the first used column
    keys: set[int] = set()
    carried: dict[int, tuple[str, int]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        row = [""] * margin + [_text(value) for value in values]
        fractional.update([column for column, value in enumerate(values, margin) if type(value) is float and value % 1])
        for column, digits in found.padded.items():
            if index in digits and margin <= column < len(row) and type(values[column - margin]) is float:
                row[column] = row[column].zfill(digits[index]) if row[column].isdigit() else row[column]
        if index < HEADER_WITHIN:
            keys |= {column for column, cell in enumerate(row) if KEY_NAME.search(cell)}
        for column, (cell, bottom) in carried.items():
            if index <= bottom:
                row[column] = cell
        for column, bottom in merges.get(index, ()):
            if column < len(row) and (column in keys or kind(row[column]) != "number"):
                carried[column] = row[column], bottom
            elif column < len(row):
                found.notes.add("merged_number", example=row[column], line=index + 1)
        yield row


@lru_cache(2**16)
def _tidy(text: str) -> str:
    return tidy(text).replace("\r\n", "\n").replace("\r", "\n")


def _text(value: object) -> str:
    if type(value) is float:  # Excel keeps 15 digits, and the rest is noise
        return f"{value:.15g}" if abs(value) < 1e15 or abs(value) > 1e20 else f"{value:.0f}"
    if type(value) is str:
        return _tidy(value)
    return str(value).upper() if type(value) is bool else str(value)
