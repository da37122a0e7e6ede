"""Checks the size of a workbook in Excel's old format, and finds what calamine does not report."""

import io
import re
import struct
from typing import Any

from core.files.remarks import UnreadableFile, remark
from core.files.tables.findings import SheetFindings, cell_name
from core.files.tables.format_codes import CellFormat, error_cell, read_format
from core.files.tables.limits import MAX_CELLS

PASSWORD = re.compile(rb"\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?\x2f\0", re.S)  # BOF, then FILEPASS
DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\0\0..[\0\1]\0.\0.[\0\1])\0\0", re.S)


def inspect_xls(data: bytes) -> dict[str, SheetFindings]:
    """Refuse the workbook if it is encrypted or too large. Return what was found in each sheet, by name."""
    import xlrd

    # An encrypted xlsx comes in the old container too.
    if PASSWORD.search(data) or "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableFile(remark("file.encrypted"))
    ranges = [struct.unpack("<IIHH", found) for found in DIMENSIONS.findall(data)]
    sizes = [(bottom * right, bottom, right) for _, bottom, _, right in ranges]
    if sum(size for size, _, _ in sizes) > MAX_CELLS:  # all its sheets are held at once
        _, rows, columns = max(sizes)
        raise UnreadableFile(remark("table.too_long", rows=rows, columns=columns))
    found = {}
    try:
        options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
        book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
        formats = [read_format(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        for name in book.sheet_names():
            found[name] = _inspect_sheet(book.sheet_by_name(name), formats)
            book.unload_sheet(name)
    except MemoryError:
        raise
    except Exception:  # calamine may still read the values, and a sheet that is missing here gets a warning
        return found
    return found


def _inspect_sheet(sheet: Any, formats: list[CellFormat | None]) -> SheetFindings:
    import xlrd

    found = SheetFindings()
    for row in range(sheet.nrows):
        for column, type_ in enumerate(sheet.row_types(row)):
            if type_ == xlrd.XL_CELL_ERROR:
                shown = xlrd.error_text_from_code.get(sheet.cell_value(row, column), "#N/A")
                found.set_format(row, column, error_cell(shown))
            elif type_ != xlrd.XL_CELL_EMPTY and (cell_format := formats[sheet.cell_xf_index(row, column)]):
                found.set_format(row, column, cell_format)
    if hidden := [row for row, info in sheet.rowinfo_map.items() if info.hidden and row < sheet.nrows]:
        found.notes.add("hidden_rows", line=min(hidden) + 1)
    found.note_comments([(cell_name(*place), note.text) for place, note in sorted(sheet.cell_note_map.items())])
    return found
