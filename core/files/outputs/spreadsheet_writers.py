"""Writes rows as CSV or as a workbook, in which text never becomes a formula."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import Any

from core.domain.errors import ToolError
from core.files.outputs.cell_values import WrittenNumber
from core.files.outputs.document import ACCENT, SHADE
from core.files.queries.result_text import Number, Rows, is_number, plain
from core.text.language import display_width

FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b-\u200f\u2060\ufeff]*[-=+@＝＋－＠﹦﹢﹣﹫]")
EXCEL_DIGITS = 15
MAX_WIDTH, PORTRAIT_WIDTH = 60, 100  # characters, of a column and of a printed page
A4_PAPER = 9
LINE_HEIGHT, TALLEST_ROW = 15, 409  # points


def as_csv(columns: Sequence[str], rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in chain([columns], rows))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese


def _csv_cell(cell: object) -> str:
    if isinstance(cell, WrittenNumber) and cell.text.strip("+-0123456789,.") == "":
        cell = cell.value
    text = "" if cell is None else _shown(cell)
    return f"'{text}" if FORMULA.match(text) and not (is_number(cell) and text[-1].isdigit()) else text


def as_xlsx(columns: Sequence[str], rows: Rows) -> bytes:
    book = Workbook()
    book.add_table(None, columns, rows)
    return book.close()


class Workbook:
    def __init__(self) -> None:
        import xlsxwriter

        self._file = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"in_memory": True, "remove_timezone": True})
        self.format = cache(lambda **properties: self._book.add_format(properties))

    def close(self) -> bytes:
        self._book.close()
        return self._file.getvalue()

    def add_sheet(self, name: str | None) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.set_paper(A4_PAPER)
        sheet.set_footer("&R&P / &N")
        return sheet

    def add_table(self, name: str | None, columns: Sequence[str], rows: Rows, right: Sequence[bool] = ()) -> None:
        """Add a sheet. `right` says which columns are aligned to the right; without it, those of numbers are."""
        sheet, sample = self.add_sheet(name), rows[:: len(rows) // 500 + 1]
        right = right or [any(is_number(row[x]) for row in sample) for x in range(len(columns))]
        aligns = ["right" if is_right else "left" for is_right in right]
        widths = []
        for x, column in enumerate(columns):
            widest = max(display_width(_shown(cell)[:MAX_WIDTH]) for cell in [column, *(row[x] for row in sample)])
            widths.append(min(max(widest + 3, 11), MAX_WIDTH))
            sheet.set_column(x, x, widths[x])
            style = self.format(bold=True, bottom=1, bg_color=SHADE, font_color=ACCENT, align=aligns[x])
            self.write_text(sheet, 0, x, column, style)
        for y, row in enumerate(rows, 1):
            self._write_row(sheet, y, row, aligns)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        if sum(widths) > PORTRAIT_WIDTH:
            sheet.set_landscape()
        if sum(widths) <= 2 * PORTRAIT_WIDTH:  # a wider table would be printed too small to read
            sheet.fit_to_pages(1, 0)

    def write_text(self, sheet: Any, y: int, x: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter takes it for markup, unless it is in parts
            failed = sheet.write_rich_string(y, x, text[:1], text[1:2], text[2:], style)
        else:
            failed = sheet.write_string(y, x, text, style)
        if failed:
            raise ToolError("Excel holds 32767 characters in a cell and 16384 columns. Use .csv.")

    def _write_row(self, sheet: Any, y: int, row: Sequence[object], aligns: Sequence[str]) -> None:
        for x, cell in enumerate(row):
            if cell is not None:
                self._write_cell(sheet, y, x, cell, aligns[x])
        if long_texts := [cell for cell in row if isinstance(cell, str) and _wraps(cell)]:
            sheet.set_row(y, max(row_height(text, MAX_WIDTH) for text in long_texts))

    def _write_cell(self, sheet: Any, y: int, x: int, cell: object, align: str) -> None:
        if isinstance(cell, bool):
            sheet.write_boolean(y, x, cell)
        elif isinstance(cell, WrittenNumber) and len(cell.value.as_tuple().digits) <= EXCEL_DIGITS:
            sheet.write_number(y, x, cell.value, self.format(num_format=cell.format))
        elif isinstance(cell, Number) and _fits(cell):
            long_integer = abs(float(cell)) >= 1e11 and not cell % 1  # Excel would show it with an exponent
            sheet.write_number(y, x, cell, self.format(num_format="0") if long_integer else None)
        elif isinstance(cell, date) and cell.year > 1900:
            has_time = isinstance(cell, datetime) and cell.time() != time.min
            shown = "yyyy-mm-dd hh:mm:ss" if has_time else "yyyy-mm-dd"
            sheet.write_datetime(y, x, cell, self.format(num_format=shown, align=align))
        else:
            text = _shown(cell)
            self.write_text(sheet, y, x, text, self.format(align=align, text_wrap=_wraps(text)))


def row_height(text: str, width: float) -> int:
    """Return the points that a text needs in a column this wide. Not every program fits a row to its text."""
    lines = sum(int(display_width(line) / (0.95 * width)) + 1 for line in text.split("\n"))
    return min(lines * LINE_HEIGHT, TALLEST_ROW)


def _wraps(text: str) -> bool:
    return "\n" in text or (2 * len(text) > MAX_WIDTH and display_width(text) > MAX_WIDTH)


def _shown(cell: object) -> str:
    return cell.text if isinstance(cell, WrittenNumber) else plain(cell)


def _fits(number: Number) -> bool:
    """Whether Excel keeps all its digits, which it does not for a long id."""
    return Decimal(number).is_finite() and (isinstance(number, float) or abs(number) < 10**EXCEL_DIGITS)
