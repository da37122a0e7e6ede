"""Reads the numbers and dates in a table that was written as text, and keeps the way they were written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from core.text.numbers import WITH_THOUSANDS

UNITS = "%|pp|[KkMB]|bn|kg|km|[€£]|USD|EUR|GBP|CNY|RMB|[万亿]?(?:元|美元)|[万亿件个笔单人次台]"
NUMBER = re.compile(
    r"(?P<sign>[-+−(]?)(?P<currency>(?:[A-Z]{0,2}\$|[€£¥￥₹₩]) ?)?(?P<late_sign>[-−]?)"
    rf"(?P<whole>0|[1-9]\d*|{WITH_THOUSANDS})(?P<fraction>\.\d+)?(?P<unit> ?(?:{UNITS}))?(?P<close>\)?)",
    re.ASCII,
)
# A spreadsheet would drop the leading zeros, the last digits, or the plus of a phone number.
ID = re.compile(r"0\d+|\d{16,}|\+\d{10,}")
DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?")


@dataclass(frozen=True)
class WrittenNumber:
    text: str
    value: Decimal  # 12% is 0.12
    format: str  # Excel's, to show the value as it was written
    unit: str


def typed_column(cells: Sequence[str]) -> list[object]:
    """Return each cell as a WrittenNumber, a date, text, or None if it is empty."""
    if any(ID.fullmatch(cell.strip()) for cell in cells):  # then 120 is as much an id as 007
        return [cell or None for cell in cells]
    values = [_value(cell) for cell in cells]
    units = {value.unit for value in values if isinstance(value, WrittenNumber)} - {"%"}
    if len(units) > 1:  # 1.2M and 900K must not add up to 901.2
        return [value.text if isinstance(value, WrittenNumber) and value.unit else value for value in values]
    return values


def is_numeric_column(cells: Sequence[str]) -> bool:
    """Whether at least half of the cells that are not empty are numbers, and none is an id."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    numbers = [cell for cell in filled if NUMBER.fullmatch(cell)]
    return bool(numbers) and 2 * len(numbers) >= len(filled) and not any(map(ID.fullmatch, filled))


def _value(cell: str) -> object:
    bare = cell.strip()
    if number := _number(bare):
        return number
    if found := DATE.fullmatch(bare):
        with suppress(ValueError):
            return datetime.fromisoformat(bare) if found[1] else date.fromisoformat(bare)
    return cell or None


def _number(text: str) -> WrittenNumber | None:
    found = NUMBER.fullmatch(text)
    if not found:
        return None
    parts = found.groupdict("")
    sign, unit = parts["sign"] + parts["late_sign"], parts["unit"].strip()
    if len(sign) > 1 or (sign == "(") != bool(parts["close"]):
        return None
    value = Decimal(parts["whole"].replace(",", "") + parts["fraction"])
    if unit == "%":
        value = value.scaleb(-2)
    if sign not in ("", "+"):
        value = -value
    return WrittenNumber(text, value, _format(parts, sign), unit)


def _format(parts: dict[str, str], sign: str) -> str:
    is_grouped = "," in parts["whole"] or parts["currency"]
    digits = ("#,##0" if is_grouped else "0") + re.sub(r"\d", "0", parts["fraction"])
    unit = "%" if parts["unit"].strip() == "%" else _literal(parts["unit"])
    shown = _literal(parts["currency"]) + digits + unit
    if sign == "(":
        return f"{shown};({shown})"
    return f"+{shown};-{shown};{shown}" if sign == "+" else shown


def _literal(text: str) -> str:
    return f'"{text}"' if text else ""
