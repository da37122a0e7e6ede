"""Scans a workbook's raw bytes for what would exhaust memory, and for what calamine does not report."""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from core.files.remarks import UnreadableFile, remark
from core.files.tables.limits import MAX_CELLS, MAX_UNPACKED_MB, check_size
from core.files.tables.notes import Notes

CHUNK = 2**22
CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^<>/]*><(?!/)""")  # with something in it, not just a style
FORMULA = re.compile(
    rb' r="([A-Z]+\d+)"([^<>]*)><(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?'
)
HIDDEN_ROW = re.compile(rb'row r="(\d+)"[^<>]* hidden="(?:1|true)"')
XLS_PASSWORD = re.compile(rb"\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?\x2f\0", re.S)  # BOF, then FILEPASS
XLS_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\0\0..[\0\1]\0.\0.[\0\1])\0\0", re.S)
ZEROS = re.compile(r"(0{3,20})(;@)?")  # 00 is as likely on hours, which must stay numbers


@dataclass(frozen=True)
class SheetFindings:
    notes: Notes = field(default_factory=Notes)
    padded: dict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))  # digits, by column and row


def inspect_xls(data: bytes) -> None:
    """Refuse a workbook in the old format if it is encrypted or too large."""
    # An encrypted xlsx comes in the old container too.
    if XLS_PASSWORD.search(data) or "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableFile(remark("file.encrypted"))
    ranges = [struct.unpack("<IIHH", found) for found in XLS_DIMENSIONS.findall(data)]
    sizes = [(bottom * right, bottom, right) for _, bottom, _, right in ranges]
    if sum(size for size, _, _ in sizes) > MAX_CELLS:  # all its sheets are held at once
        _, rows, columns = max(sizes)
        raise UnreadableFile(remark("table.too_long", rows=rows, columns=columns))


def inspect_zip(data: bytes) -> dict[str, SheetFindings]:
    """Refuse a zipped workbook if it is encrypted or too large. Return what was found in each sheet, by name."""
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
            raise UnreadableFile(remark("table.unpacks", megabytes=MAX_UNPACKED_MB))
        if any(part.flag_bits & 1 for part in archive.infolist()):
            raise UnreadableFile(remark("file.encrypted"))
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = archive.read("xl/workbook.xml")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name.lower() for link in links}
        parts = {PurePosixPath(path).name.lower(): path for path in archive.namelist()}
        zeros = _padding_styles(archive.read(parts["styles.xml"])) if "styles.xml" in parts else {}
        recalculates = b"fullCalcOnLoad" in book
        return {
            sheet.get("name", ""): _inspect_sheet(_chunks(archive, parts[files[link]]), recalculates, zeros)
            for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and files.get(link) in parts
        }


def _padding_styles(styles: bytes) -> dict[bytes, int]:
    """Return the number of digits shown by each style that has a format like 000000."""
    if b'formatCode="000' not in styles:
        return {}
    root = ElementTree.fromstring(styles)
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")}
    used = (ZEROS.fullmatch(codes.get(style.get("numFmtId"), "")) for style in root.iterfind("{*}cellXfs/*"))
    return {b"%d" % index: len(zeros[1]) for index, zeros in enumerate(used) if zeros}


def _chunks(archive: ZipFile, path: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(path) as part:
        while more := part.read(CHUNK):
            whole, end, rest = (rest + more).rpartition(b"row>")
            yield whole + end


def _inspect_sheet(chunks: Iterator[bytes], recalculates: bool, zeros: dict[bytes, int]) -> SheetFindings:
    found = SheetFindings()
    notes, rows, columns = found.notes, 0, 0
    styled = re.compile(rb' r="([A-Z]+)(\d+)"[^<>]*? s="(%b)"[^<>/]*>' % b"|".join(zeros))
    blank: list[bytes] = []
    zero: list[bytes] = []
    computed = False
    for chunk in chunks:
        if cells := CELL.findall(chunk):
            rows = max(rows, *map(int, {row for _, row in cells}))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            check_size(rows, columns)
        for letters, row, style in styled.findall(chunk) if zeros else ():
            found.padded[_column_number(letters) - 1][int(row) - 1] = zeros[style]
        if b"hidden=" in chunk and (hidden := HIDDEN_ROW.search(chunk)):
            notes.add("hidden_rows", line=int(hidden[1]))
        for cell, attributes, value in FORMULA.findall(chunk) if b"f>" in chunk else ():
            if value == b"0":
                zero.append(cell)
            elif value or b't="str"' in attributes:
                computed = True
            else:
                blank.append(cell)
    if recalculates and not computed:  # some libraries write 0 for a result, and leave the rest to Excel
        blank += zero
    if blank:
        notes.add("formulas", count=len(blank), cell=blank[0].decode())
    return found


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(letters)))
