"""Checks the size of an OpenDocument workbook, and finds what calamine does not report."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from core.files.remarks import UnreadableFile, remark
from core.files.tables.findings import SheetFindings, cell_name
from core.files.tables.format_codes import CellFormat, error_cell, read_format
from core.files.tables.limits import MAX_CELLS, MAX_COLUMNS, check_size

TABLE, OFFICE, TEXT, STYLE, NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "text", "style", "datastyle")
)
RESULT_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
DATA_STYLES = [f"{NUMBER}{name}-style" for name in ("number", "currency", "percentage", "time", "text")]
MAX_INHERITANCE = 10  # of styles


def inspect_ods(archive: ZipFile) -> dict[str, SheetFindings]:
    """Refuse the workbook if it is encrypted or too large. Return what was found in each sheet, by name."""
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise UnreadableFile(remark("file.encrypted"))
    styles, found, cells = _Styles(), {}, 0
    sheet = _SheetReader(styles)
    for element in _elements(archive):
        if element.tag == f"{TABLE}table-row":
            sheet.add_row(element)
        elif element.tag == f"{TABLE}table-column":
            sheet.add_column(element)
        elif element.tag == f"{TABLE}table":
            cells += sheet.height * sheet.width
            if cells > MAX_CELLS:  # all its sheets are held at once
                raise UnreadableFile(remark("table.too_long", rows=sheet.height, columns=sheet.width))
            sheet.found.note_comments(sheet.comments)
            if sheet.unsaved:
                sheet.found.notes.add("formulas", count=len(sheet.unsaved), cell=sheet.unsaved[0])
            found[element.get(f"{TABLE}name")] = sheet.found
            sheet = _SheetReader(styles)
        else:
            styles.add(element)
    return found


def _elements(archive: ZipFile) -> Iterator[Any]:
    """Yield each style, column, row and sheet as it ends, and then free it."""
    from lxml import etree

    tags = [*DATA_STYLES, f"{STYLE}style", f"{TABLE}table-column", f"{TABLE}table-row", f"{TABLE}table"]
    for path in ("styles.xml", "content.xml"):
        if path in archive.namelist():
            with archive.open(path) as part:
                for _, element in etree.iterparse(part, tag=tags, resolve_entities=False):
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]


class _Styles:
    def __init__(self) -> None:
        self._codes: dict[str, str] = {}  # Excel's code for each data style
        self._cell_styles: dict[str, tuple[str, str]] = {}  # the data style and the parent of each

    def add(self, style: Any) -> None:
        name = style.get(f"{STYLE}name")
        if style.tag in DATA_STYLES:
            # A style with sections names the one for positive numbers first.
            first = style.find(f"{STYLE}map")
            own = "".join(_code_of(part, style) for part in style)
            self._codes[name] = own if first is None else self._codes.get(first.get(f"{STYLE}apply-style-name"), own)
        elif style.get(f"{STYLE}family") == "table-cell":
            self._cell_styles[name] = style.get(f"{STYLE}data-style-name"), style.get(f"{STYLE}parent-style-name")

    def format_of(self, name: str) -> CellFormat | None:
        for _ in range(MAX_INHERITANCE):
            data_style, name = self._cell_styles.get(name, ("", ""))
            if data_style or not name:
                return read_format(self._codes.get(data_style, ""))
        return None


def _code_of(part: Any, style: Any) -> str:
    """Return Excel's code for one part of a data style, as far as `read_format` needs it."""
    text = part.text or ""
    if part.tag == f"{NUMBER}number":
        digits = "0" * min(int(part.get(f"{NUMBER}min-integer-digits", 1)), 20) or "#"
        if part.get(f"{NUMBER}display-factor", "1") != "1" or len(part):  # its children are text among the digits
            return digits + ","
        return digits if part.get(f"{NUMBER}decimal-places", "0") == "0" else digits + ".0"
    if part.tag == f"{NUMBER}currency-symbol":
        return f"[${text}-{part.get(f'{NUMBER}country', '')}]"
    if style.get(f"{NUMBER}truncate-on-overflow") == "false":
        return "[h]"
    if style.tag == f"{NUMBER}percentage-style":
        return "%"
    return f'"{text}"' if part.tag == f"{NUMBER}text" else ""


class _SheetReader:
    def __init__(self, styles: _Styles) -> None:
        self.found = SheetFindings()
        self.comments: list[tuple[str, str]] = []
        self.unsaved: list[str] = []  # the cells whose formula has no result
        self.height = self.width = 0  # of the cells that hold something
        self._styles, self._row = styles, 0
        self._column_styles: list[str] = []

    def add_column(self, column: Any) -> None:
        repeats = min(int(column.get(f"{TABLE}number-columns-repeated", 1)), MAX_COLUMNS - len(self._column_styles))
        self._column_styles += [column.get(f"{TABLE}default-cell-style-name", "")] * repeats

    def add_row(self, row: Any) -> None:
        rows = range(self._row, self._row + int(row.get(f"{TABLE}number-rows-repeated", 1)))
        column = 0
        for cell in row:
            columns = range(column, column + int(cell.get(f"{TABLE}number-columns-repeated", 1)))
            column = columns.stop
            if len(cell) or cell.get(f"{OFFICE}value-type"):
                self._add_cells(cell, rows, columns, row.get(f"{TABLE}default-cell-style-name"))
            elif cell.get(f"{TABLE}formula"):
                self.unsaved.append(cell_name(rows.start, columns.start))
        if self.height == rows.stop and row.get(f"{TABLE}visibility") in ("collapse", "filter"):
            self.found.notes.add("hidden_rows", line=rows.start + 1)
        self._row = rows.stop

    def _add_cells(self, cell: Any, rows: range, columns: range, row_style: str | None) -> None:
        if rows.stop > self.height or columns.stop > self.width:
            self.height, self.width = rows.stop, max(self.width, columns.stop)
            check_size(self.height, self.width)
        top, left = rows.start, columns.start
        if spanned := cell.get(f"{TABLE}number-rows-spanned"):
            self.found.merged.append(((top, left), (top + int(spanned) - 1, left)))
        if len(cell) and cell[0].tag == f"{OFFICE}annotation":
            self.comments.append((cell_name(top, left), _text_of(cell[0])))
        own_style = cell.get(f"{TABLE}style-name") or row_style
        for column in columns:
            style = own_style or "".join(self._column_styles[column : column + 1])
            if cell_format := self._format_of(cell, style):
                for row in rows:
                    self.found.set_format(row, column, cell_format)

    def _format_of(self, cell: Any, style: str) -> CellFormat | None:
        type_ = cell.get(f"{OFFICE}value-type")
        if "error" in (type_, cell.get(RESULT_TYPE)):
            return error_cell(_text_of(cell))
        if type_ in (None, "string", "date"):
            return None
        found = self._styles.format_of(style)
        if not found and type_ == "percentage":
            return read_format("0%")
        if not found and type_ == "currency":
            return read_format(f"[${cell.get(f'{OFFICE}currency', '')}]0")
        return found


def _text_of(element: Any) -> str:
    return " ".join("".join(paragraph.itertext()) for paragraph in element.iterfind(f"{TEXT}p"))
