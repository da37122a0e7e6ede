"""Writes rows as CSV or as a workbook, in which text never becomes a formula."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from typing import Any

from core.domain.errors import ToolError
from core.files.queries.result_text import Number, Rows, is_number, plain
from core.text.language import display_width

FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b-\u200f\u2060\ufeff]*[-=+@＝＋－＠﹦﹢﹣﹫]")
EXCEL_DIGITS = 15
FORMATS = {
    "header": {"bold": True, "bottom": 1},
    "date": {"num_format": "yyyy-mm-dd"},
    "datetime": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "integer": {"num_format": "0"},
}


def as_csv(columns: Sequence[str], rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in chain([columns], rows))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese


def _csv_cell(cell: object) -> str:
    text = "" if cell is None else plain(cell)
    return f"'{text}" if FORMULA.match(text) and not (is_number(cell) and text[-1].isdigit()) else text


def as_xlsx(columns: Sequence[str], rows: Rows) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        formats = {name: book.add_format(properties) for name, properties in FORMATS.items()}
        for y, row in enumerate(chain([columns], rows)):
            for x, cell in enumerate(row):
                if cell is not None and _write_cell(sheet, y, x, cell, formats):
                    raise ToolError("Excel holds 32767 characters in a cell and 16384 columns. Use .csv.")
        sample = rows[:: len(rows) // 500 + 1]
        for x, name in enumerate(columns):
            widest = max(display_width(plain(cell)[:60]) for cell in [name, *(row[x] for row in sample)])
            sheet.set_column(x, x, min(max(widest + 3, 9), 60))
        sheet.freeze_panes(1, 0)
    return file.getvalue()


def _write_cell(sheet: Any, y: int, x: int, cell: object, formats: dict[str, Any]) -> Any:
    """Return xlsxwriter's status, which is true if the cell could not be written."""
    if isinstance(cell, bool):
        return sheet.write_boolean(y, x, cell)
    if isinstance(cell, Number) and _fits(cell):
        long_integer = abs(float(cell)) >= 1e11 and not cell % 1  # Excel would show it with an exponent
        return sheet.write_number(y, x, cell, formats["integer"] if long_integer else None)
    if isinstance(cell, date) and cell.year > 1900:
        has_time = isinstance(cell, datetime) and cell.time() != time.min
        return sheet.write_datetime(y, x, cell, formats["datetime" if has_time else "date"])
    text = plain(cell)
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter takes it for markup, unless it comes in parts
        return sheet.write_rich_string(y, x, text[:1], text[1:2], text[2:])
    return sheet.write_string(y, x, text, formats["header"] if y == 0 else None)


def _fits(number: Number) -> bool:
    """Whether Excel keeps all its digits, which it does not for a long id."""
    return Decimal(number).is_finite() and (isinstance(number, float) or abs(number) < 10**EXCEL_DIGITS)
