"""Builds small table files, and reads them as the model, the receipt and a report see them."""

import io
import zipfile

import duckdb
import openpyxl

from core.files.queries.engine import View
from core.files.queries.survey import Survey
from core.files.reports.arguments import ReportArguments
from core.files.reports.build import build_report
from core.files.reports.job import Upload
from core.files.tables.load import load_tables
from core.runtime.table_descriptions import describe_table


class Read:
    def __init__(self, folder, data, name="upload"):
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        self.database = folder / "tables.duckdb"
        self.tables = load_tables(folder / name, self.database)
        self.table = self.tables[0]
        self.names = [column.name for column in self.table.columns]
        self.units = {column.name: column.unit for column in self.table.columns if column.unit}
        self.said = " ".join(remark.en for remark in self.table.remarks)
        self.for_small_model = describe_table("t", self.table, Survey(), "short")
        with duckdb.connect(self.database, read_only=True) as db:
            self.rows = db.execute("FROM t0").fetchall()

    def report(self, language="en", **arguments):
        views = [View("data", self.database, "t0")]
        return build_report(views, Upload("data", self.table), ReportArguments(**arguments), language).text


def xlsx(rows, merged=()):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    for y, row in enumerate(rows, 1):
        for x, cell in enumerate(row, 1):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(y, x, value).number_format = code
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(rows):
    import xlwt

    book = xlwt.Workbook(encoding="utf-8")
    sheet = book.add_sheet("one")
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            if str(value).startswith("#"):
                sheet.row(y).set_cell_error(x, {"#REF!": 0x17, "#VALUE!": 0x0F}[value])
            else:
                sheet.write(y, x, value, xlwt.easyxf(num_format_str=code))
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(rows, styles="", manifest=""):
    """`rows` and `styles` are XML."""
    names = {name: name for name in ("office", "table", "text", "style")} | {"number": "datastyle"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    spaces += ' xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest>{manifest}</manifest>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f'<office:body><office:spreadsheet><table:table table:name="one">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()
