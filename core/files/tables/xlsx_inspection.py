"""Scans the raw XML of an xlsx workbook for what would exhaust memory, and for what calamine does not report."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from core.files.tables.findings import SheetFindings
from core.files.tables.format_codes import BUILT_IN, CellFormat, error_cell, read_format
from core.files.tables.limits import check_size

CHUNK = 2**22
CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^<>/]*><(?!/)""")  # with something in it, not just a style
FORMULA = re.compile(
    rb' r="([A-Z]+\d+)"([^<>]*)><(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?'
)
HIDDEN_ROW = re.compile(rb'row r="(\d+)"[^<>]* hidden="(?:1|true)"')
# The start of a cell that is not empty, with one of its attributes. Attributes come in any order.
CELL_WITH = rb'<(?:\w+:)?c(?=[^<>]* %b)[^<>]*? r="([A-Z]+)(\d+)"[^<>/]*>(?=<[^/])'
ERROR = re.compile(CELL_WITH % b't="e"' + rb"(?:<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>))?<(?:\w+:)?v>([^<]{1,20})<")


def inspect_xlsx(archive: ZipFile) -> dict[str, SheetFindings]:
    """Refuse the workbook if it is too large. Return what was found in each sheet, by name."""
    book = archive.read("xl/workbook.xml")
    parts = {_file_name(path): path for path in archive.namelist()}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): _file_name(link.get("Target", "")) for link in links}
    styles = ElementTree.fromstring(archive.read(parts["styles.xml"]) if "styles.xml" in parts else "<none/>")
    formats, struck = _formats(styles), _struck_styles(styles)
    found = {}
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        file = next((files.get(link) for key, link in sheet.items() if key.endswith("}id")), None)
        if file in parts:
            findings = _inspect_sheet(_chunks(archive, parts[file]), b"fullCalcOnLoad" in book, formats, struck)
            findings.note_comments(_comments(archive, parts, file))
            found[sheet.get("name", "")] = findings
    return found


def _file_name(path: str) -> str:
    return PurePosixPath(path).name.lower()


def _formats(root: ElementTree.Element) -> dict[bytes, CellFormat]:
    """Return the format of each style whose format says something about the value."""
    codes = {str(number): code for number, code in BUILT_IN.items()}
    codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")}
    used = (read_format(codes.get(style.get("numFmtId", ""), "")) for style in root.iterfind("{*}cellXfs/*"))
    return {b"%d" % index: found for index, found in enumerate(used) if found}


def _struck_styles(root: ElementTree.Element) -> set[bytes]:
    """Return the styles whose font is struck out."""
    fonts = {
        str(index)
        for index, font in enumerate(root.iterfind("{*}fonts/*"))
        if any(strike.get("val") not in ("0", "false") for strike in font.iterfind("{*}strike"))
    }
    return {b"%d" % index for index, style in enumerate(root.iterfind("{*}cellXfs/*")) if style.get("fontId") in fonts}


def _comments(archive: ZipFile, parts: dict[str, str], sheet_file: str) -> list[tuple[str, str]]:
    if f"{sheet_file}.rels" not in parts:
        return []
    for link in ElementTree.fromstring(archive.read(parts[f"{sheet_file}.rels"])):
        if link.get("Type", "").endswith("/comments") and (path := parts.get(_file_name(link.get("Target", "")))):
            comments = ElementTree.fromstring(archive.read(path)).iterfind(".//{*}comment")
            return [
                (comment.get("ref", ""), "".join(t.text or "" for t in comment.iterfind(".//{*}t")))
                for comment in comments
            ]
    return []


def _chunks(archive: ZipFile, path: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(path) as part:
        while more := part.read(CHUNK):
            whole, end, rest = (rest + more).rpartition(b"row>")
            yield whole + end


def _inspect_sheet(
    chunks: Iterator[bytes], recalculates: bool, formats: dict[bytes, CellFormat], struck: set[bytes]
) -> SheetFindings:
    found = SheetFindings()
    notes, rows, columns = found.notes, 0, 0
    blank: list[bytes] = []
    zero: list[bytes] = []
    computed = False
    for chunk in chunks:
        if cells := CELL.findall(chunk):
            rows = max(rows, *map(int, {row for _, row in cells}))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            check_size(rows, columns)
            _find_formats(chunk, formats, struck, found)
        elif formats and b"</c>" in chunk:  # cells that do not say where they are
            notes.add("formats_unread")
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


def _find_formats(chunk: bytes, formats: dict[bytes, CellFormat], struck: set[bytes], found: SheetFindings) -> None:
    for style, letters, row in re.findall(CELL_WITH % rb's="(\d+)"', chunk) if formats or struck else ():
        if style in struck:
            found.notes.add("struck_cells", line=int(row))
        if style in formats:
            found.set_format(int(row) - 1, _column_number(letters) - 1, formats[style])
    for letters, row, shown in ERROR.findall(chunk) if b' t="e"' in chunk else ():
        found.set_format(int(row) - 1, _column_number(letters) - 1, error_cell(shown.decode()))


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(letters)))
