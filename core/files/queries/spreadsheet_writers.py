"""Rows as CSV or as a workbook, in which text never becomes a formula."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain

from core.domain.errors import ToolError
from core.files.queries.result_text import Number, Rows, is_number, plain
from core.text.language import display_width

FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b-\u200f\u2060\ufeff]*[-=+@＝＋－＠﹦﹢﹣﹫]")
EXCEL_DIGITS = 15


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
        bold = book.add_format({"bold": True, "bottom": 1})
        day, moment, whole = (book.add_format({"num_format": f}) for f in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0"))
        for y, row in enumerate(chain([columns], rows)):
            for x, cell in enumerate(row):
                if cell is None:
                    continue
                if isinstance(cell, bool):
                    failed = sheet.write_boolean(y, x, cell)
                elif isinstance(cell, Number) and _fits(cell):  # from 12 digits on, Excel would show an exponent
                    failed = sheet.write_number(
                        y, x, cell, whole if abs(float(cell)) >= 1e11 and not cell % 1 else None
                    )
                elif isinstance(cell, date) and cell.year > 1900:
                    timed = isinstance(cell, datetime) and cell.time() != time.min
                    failed = sheet.write_datetime(y, x, cell, moment if timed else day)
                elif (text := plain(cell)).startswith("<r>") and text.endswith("</r>"):
                    # xlsxwriter takes such a string for its own markup, unless it comes in parts.
                    failed = sheet.write_rich_string(y, x, text[:1], text[1:2], text[2:])
                else:
                    failed = sheet.write_string(y, x, text, None if y else bold)
                if failed:
                    raise ToolError("Excel holds 32767 characters in a cell and 16384 columns. Use .csv.")
        for x, name in enumerate(columns):
            widest = max(_width(cell) for cell in [name, *(row[x] for row in rows[:: len(rows) // 500 + 1])])
            sheet.set_column(x, x, min(max(widest + 3, 9), 60))
        sheet.freeze_panes(1, 0)
    return file.getvalue()


def _fits(number: Number) -> bool:
    """Whether Excel keeps it whole: a longer id would lose its last digits."""
    return Decimal(number).is_finite() and (isinstance(number, float) or abs(number) < 10**EXCEL_DIGITS)


def _width(cell: object) -> int:
    return display_width(plain(cell)[:60])
