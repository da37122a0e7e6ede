"""What a spreadsheet's number format says about a cell: its currency or unit, a percentage, a duration, or zeros."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from core.files.tables.cell_formats import POWERS, UNITS, number

# Formats that a workbook may use by their number alone.
BUILT_IN = {5: "$0", 6: "$0", 7: "$0", 8: "$0", 9: "0%", 10: "0%", 42: "$0", 44: "$0", 46: "[h]:mm:ss"}
# Countries that share the sign $ or ¥ with another, by Windows' number for the locale and by name.
DOLLARS_AND_YEN = {
    "JP¥": ("411", "JP"),
    "A$": ("C09", "AU"),
    "C$": ("1009", "C0C", "CA"),
    "S$": ("1004", "4809", "SG"),
    "HK$": ("C04", "3C09", "HK"),
    "NT$": ("404", "TW"),
    "NZD": ("1409", "NZ"),
    "MXN": ("80A", "MX"),
}
TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*!].|General|.', re.S | re.I)
DATE_LETTERS = "ymdhsYMDHSE"
ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.I)
ZEROS = re.compile(r"(0{3,20})(;@)?")  # 00 is as likely on hours, which must stay numbers
SCALE = re.compile(rf"^({'|'.join(sorted(POWERS, key=len, reverse=True))})|(?<![A-Z])(k|K|m|M|B|bn)$")
SHORTENED = re.compile(r'[0#?],(?![0#?])|[0#](\\\.|!\.|"\.")[0#]')  # as 0.0,"K" and 0\.0000"万" do


@dataclass(frozen=True, eq=False)  # each is made once, and is quicker to hash by identity
class CellFormat:
    digits: int = 0  # shown, with leading zeros
    unit: str = ""  # shown beside the number, such as "€" or "万元"
    is_percent: bool = False  # the cell holds the fraction
    is_duration: bool = False
    is_shortened: bool = False  # shown in thousands or the like, while the cell holds the whole amount
    unknown: str = ""  # text shown beside the number that is no known unit
    error: str = ""  # what a cell with a failed formula shows

    def written(self, plain: str) -> str:
        """Return a number as it would be typed into a CSV file, with none of its digits rounded away."""
        if self.is_percent:
            return f"{Decimal(plain).scaleb(2):f}%"
        if not self.unit:
            return plain.zfill(self.digits) if plain.isdigit() else plain
        if self.unit[-1] in "$€£¥￥":
            return self.unit + plain
        return f"{plain} {self.unit}"


@cache
def error_cell(text: str) -> CellFormat:
    return CellFormat(error=text)


@cache
def read_format(code: str) -> CellFormat | None:
    """Return what an Excel format code says, or None if it only sets how the digits look."""
    if zeros := ZEROS.fullmatch(code):
        return CellFormat(digits=len(zeros[1]))
    tokens = TOKEN.findall(code)
    if ";" in tokens:  # the later sections are for negative numbers, zero and text
        tokens = tokens[: tokens.index(";")]
    if any(map(ELAPSED.fullmatch, tokens)):
        return CellFormat(is_duration=True)
    if "%" in tokens:
        return CellFormat(is_percent=True)
    if any(token in DATE_LETTERS for token in tokens):  # a date, a time, or scientific notation
        return None
    return _read_unit(tokens)


def _read_unit(tokens: list[str]) -> CellFormat | None:
    unit = re.sub(r"[\s()+-]", "", "".join(map(_literal, tokens)))
    is_shortened = bool(SHORTENED.search("".join(tokens)))
    if is_shortened:
        unit = SCALE.sub("", unit)
    if unit in UNITS or unit == "%" or (unit.isalpha() and number(f"9 {unit}")):
        return CellFormat(unit=unit, is_shortened=is_shortened)
    unknown = unit if any(map(str.isalpha, unit)) or "[$" in "".join(tokens) else ""
    return CellFormat(unknown=unknown, is_shortened=is_shortened) if unknown or is_shortened else None


def _literal(token: str) -> str:
    """Return the text that a part of a format code shows beside the digits."""
    if token.startswith("[$"):
        sign, _, locale = token[2:-1].partition("-")
        country = locale.rpartition("-")[2].upper().lstrip("0")
        if sign in ("$", "¥", "￥"):
            return next((name for name, codes in DOLLARS_AND_YEN.items() if country in codes), sign)
        return sign
    if token[0] in "[_*" or token in "0#?.,@" or token.lower() == "general":
        return ""
    text = token[1:] if token[0] in "\\!" else token.strip('"')
    return "" if text == "." else text
