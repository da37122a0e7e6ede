"""Reads the visible sheets of Excel and OpenDocument workbooks into rows."""

import io
import re
import struct
from collections.abc import Iterator
from datetime import timedelta
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.files.remarks import UnreadableFile, errors_as_corrupt, remark
from core.files.tables.findings import SheetFindings
from core.files.tables.format_codes import CellFormat
from core.files.tables.grid import Sheet, cell_text
from core.files.tables.limits import MAX_SHEETS, MAX_UNPACKED_MB, check_size
from core.files.tables.merged_cells import fill_merged
from core.files.tables.notes import first_few
from core.files.tables.ods_inspection import inspect_ods
from core.files.tables.xls_inspection import inspect_xls
from core.files.tables.xlsx_inspection import inspect_xlsx

ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
TIMESTAMP_OFFSET = 10  # in the header of a zip's part
ISO_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")


def read_workbook(data: bytes) -> Iterator[Sheet]:
    with errors_as_corrupt():
        if data.startswith(XLS):
            inspected = inspect_xls(data)
        else:
            with ZipFile(io.BytesIO(data)) as archive:
                inspected, data = _inspect_zip(archive), _with_directory_times(archive, data)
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
            found = inspected.get(name) or SheetFindings()
            if name not in inspected:
                found.notes.add("formats_unread")
            if hidden:
                found.notes.add("hidden_sheets", names=first_few(hidden))
            read_any = True
            yield _sheet(name, cells, found)
    if hidden and not read_any:
        raise UnreadableFile(remark("table.hidden_sheets", names=first_few(hidden)))


def _inspect_zip(archive: ZipFile) -> dict[str, SheetFindings]:
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
        raise UnreadableFile(remark("table.unpacks", megabytes=MAX_UNPACKED_MB))
    names = archive.namelist()
    if any(part.flag_bits & 1 for part in archive.infolist()) or "encrypted-package" in names:
        raise UnreadableFile(remark("file.encrypted"))
    if "xl/workbook.xml" in names:
        return inspect_xlsx(archive)
    return inspect_ods(archive) if "content.xml" in names else {}


def _with_directory_times(archive: ZipFile, data: bytes) -> bytes:
    """Copy each part's time from the zip's directory into its header. Excel ignores a difference, calamine does not."""
    mended = bytearray(data)
    for part in archive.infolist():
        year, month, day, hour, minute, second = part.date_time
        packed = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
        struct.pack_into("<HH", mended, part.header_offset + TIMESTAMP_OFFSET, *packed)
    return bytes(mended)


def _sheet(name: str, cells: CalamineSheet, found: SheetFindings) -> Sheet:
    used = {column: list(filter(None, dict.fromkeys(formats))) for column, formats in found.formats.items()}
    durations = {column for column, formats in used.items() if any(each.is_duration for each in formats)}
    shortened = {column for column, formats in used.items() if any(each.is_shortened for each in formats)}
    unknown = dict.fromkeys(each.unknown for formats in used.values() for each in formats if each.unknown)
    if unknown:
        found.notes.add("unknown_units", units=first_few(list(unknown)))
    fractional: set[int] = set()
    rows = fill_merged(_rows(cells, found, fractional), cells.merged_cell_ranges or found.merged, found.notes)
    return Sheet(name, rows, found.notes, fractional=fractional, durations=durations, shortened=shortened)


def _rows(sheet: CalamineSheet, found: SheetFindings, fractional: set[int]) -> Iterator[list[str]]:
    """Yield the rows as text, and add the columns that hold a fractional number to `fractional`."""
    margin = sheet.start[1] if sheet.start else 0  # rows come from the sheet's top, but from the first used column
    for index, used in enumerate(sheet.iter_rows()):
        values = [*[""] * margin, *used]
        row = [_text(value) for value in values]
        fractional.update([column for column, value in enumerate(values) if type(value) is float and value % 1])
        for column, formats in found.formats.items():
            if index < len(formats) and column < len(row) and (cell_format := formats[index]):
                row[column] = _formatted(values[column], row[column], cell_format)
        yield row


def _formatted(value: object, text: str, cell_format: CellFormat) -> str:
    if cell_format.error:
        return cell_format.error
    return cell_format.written(text) if type(value) in (float, int) else text


def _text(value: object) -> str:
    if type(value) is float:  # Excel keeps 15 digits, and the rest is noise
        return f"{value:.15g}" if abs(value) < 1e15 or abs(value) > 1e20 else f"{value:.0f}"
    if type(value) is str:
        # calamine leaves an ods duration of a day or more as it is written.
        if value.startswith(("PT", "-PT")) and value.endswith("S") and (duration := ISO_DURATION.fullmatch(value)):
            days, hours, minutes, seconds = (float(part or 0) for part in duration.groups()[1:])
            return duration[1] + _clock(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
        return cell_text(value)
    if type(value) is timedelta:
        return _clock(value.total_seconds())
    return str(value).upper() if type(value) is bool else str(value)


def _clock(seconds: float) -> str:
    """Return a duration as hours, minutes and seconds, such as 30:15:00."""
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    sign = "-" if seconds < 0 else ""
    return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:06.3f}".removesuffix(".000")
