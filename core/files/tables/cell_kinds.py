"""Tells whether a single cell is empty, a number, a date or text."""

import re
from collections.abc import Sequence
from typing import Literal

from core.files.tables.cell_formats import date_format, number
from core.text.numbers import full_width

Kind = Literal["empty", "number", "date", "text"]

LONGEST_VALUE = 60
NARROW = "0123456789.,-+%()/:"
WIDE = full_width(NARROW)
TO_SHAPE = str.maketrans(WIDE + "012345678", NARROW.translate(str.maketrans("012345678", "9" * 9)) + "9" * 9)
# These patterns are for both Python and DuckDB.
ERROR = r"#(n/a|name\?|(div/[09]|value|ref|num|null|spill|calc|field|blocked|connect|busy|unknown|error)!)|err:\d{3}"
NOTHING = (
    r"(?i)[$¥￥€£]? *[-–—－]* *€?|[/?.…]|\.\.\.?|n\.?/?a\.?|null|none|nil|nan|nat|\\N|无|暂无|空|缺失"
    rf"|{ERROR}"
)
THOUSANDS = re.compile(r"\(?([^\d\s.,]{1,3} ?['’]?|['’])000\)?")  # a unit such as $000 or £'000, and no amount
KEY_NAME = re.compile(
    r"(?i:(\b|_)(id|no|nr|code|zip|postcode|phone|tel|mobile|sku|ip|version)\.?$|^(year|month|period)$)"
    r"|[a-z](ID|Id|No|Code)$|[号码]$|电话|手机|邮编|版本|^(年份|年度|月份|年月|期间)$"
)


def kind(cell: str) -> Kind:
    cell = cell.strip()
    if re.fullmatch(NOTHING, cell):
        return "empty"
    if len(cell) > LONGEST_VALUE or "9" not in (shape := cell.translate(TO_SHAPE)):
        return "text"
    if number(shape):
        return "text" if THOUSANDS.fullmatch(cell) else "number"
    return "date" if date_format(shape) else "text"


def is_value(cell: str) -> bool:
    return kind(cell) in ("number", "date")


def is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))


def are_labels(cells: Sequence[str]) -> bool:
    """Whether the cells could be column names: text, several years, or several different dates."""
    texts = [cell for cell in cells if cell]
    values = [cell for cell in texts if kind(cell) != "text"]
    if len(values) > 1 and all(map(is_year, values)):
        return True
    dates = len(values) > 2 and all(kind(cell) == "date" for cell in values) and len(set(values)) == len(values)
    return bool(texts) and (not values or dates)
