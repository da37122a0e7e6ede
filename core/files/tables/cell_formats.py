"""Recognises how a number or a date is written, from a cell's shape: its text with every digit as 9."""

import re
from dataclasses import dataclass
from functools import cache

from core.text.numbers import SCALES, parse_number

CURRENCIES = {
    "¥": "¥ ￥ 元 块 圆 RMB CNY CN¥ 人民币",
    "$": "$ ＄ US$ USD 美元",
    "€": "€ EUR 欧元",
    "£": "£ ￡ GBP 英镑",
}
MEASURES = "个 件 台 人 次 吨 公斤 kg km pcs".split()
OTHER_CURRENCIES = """JP¥ HK$ NT$ R$ A$ C$ S$ ₹ ₩ ₽ ₺ ₫ ฿ ₱ ₪ ₴ ₦ ₸ 円 日元 港元 港币 zł Kč kr kr. Fr.
Rs Rs. JPY HKD TWD CHF CAD AUD NZD SGD INR KRW RUB BRL MXN SEK NOK DKK PLN CZK ZAR"""
UNITS = {unit: unit for unit in OTHER_CURRENCIES.split() + MEASURES} | {
    name: sign for sign, names in CURRENCIES.items() for name in names.split()
}
POWERS = {"%": -2, "‰": -3}
POWERS |= {name: parse_number(name).adjusted() for name in "千 万 萬 百万 千万 亿 億 万亿".split()}
# Without a currency, 4K and 5m are something else.
MONEY_POWERS = {name: SCALES[name.lower()] for name in "k K m M B bn".split()}
MINUS = "−–-"
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
NUMBER = re.compile(
    rf"(?P<before>'?[(+{MINUS}]? ?(?P<prefix>{_UNIT})? *[(+{MINUS}]?) ?"
    r"(?P<digits>[.,]?9(?:[9.,'’ ]*9)?)(?P<exponent>[eE][-+]?9{1,3})?"
    rf" ?(?P<after>\)?(?P<power>{'|'.join(POWERS | MONEY_POWERS)})? ?(?P<suffix>{_UNIT})? ?[){MINUS}]?)"
)
GROUPED = re.compile(r"9*|9{1,3}([.,'’ ])999(\1(999))*|99?(,99)+,999")  # the last as in India

MONTHS = "january february march april may june july august september october november december".split()
DATE_TIME = re.compile(
    r"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.{6,24}?)"
    r"(?P<time>(?:T|,? +|(?<=日))(?:[上下]午 ?)?99?[:时]99(?:[:分](?:99(?:\.9+)?秒?)?)?(?: ?[ap]m)?)?"
    r"(?(time)(?P<zone> ?(?:Z|UTC|GMT|[-+]99:?(?:99)?))?)",
    re.I,
)
FIELD, CLOCK_FIELD = re.compile("9+|[A-Za-z]{3,}"), re.compile(r"9+(\.9+)?")
# The fields of a day, in the order written. The order of A, B and C is for the column to settle.
DAYS = {
    r"9999([-/.])99?\1(9|99)|9999 ?年 ?99? ?月 ?99? ?[日号]?": "Ymd",
    r"99?([-/.])99?\1(9999)|99?\. 99?\. 9999": "ABY",
    r"99?([-/])99?\1(99)|99\.99\.99": "ABC",
    r"99?(st|nd|rd|th|\.)?[-/ ]?[a-z]{3,9}[.,]?[-/ ]?9999": "dbY",
    r"99?[-/ ]?[a-z]{3,9}[-/ ]?99": "dby",
    r"[a-z]{3,9}\.?[-/ ]99?(st|nd|rd|th)?(, ?|[-/ ])9999": "bdY",
    r"9999[-/ ][a-z]{3,9}[-/ ]99?": "Ybd",
}


@dataclass(frozen=True)
class NumberFormat:
    digits: str  # with the marks between them
    points: str  # the decimal marks under which it is well formed
    negative: bool
    power: int
    unit: str
    scientific: bool


@dataclass(frozen=True)
class DateFormat:
    day: dict[str, slice]  # where each field is
    time: tuple[slice, ...]
    half: str  # "am" or "pm" on a 12-hour clock
    offset: bool


@cache
def number(shape: str) -> NumberFormat | None:
    found = NUMBER.fullmatch(re.sub(r"\s", " ", shape))
    if not found:
        return None
    signs, digits, unit = found["before"] + found["after"], found["digits"], found["prefix"] or found["suffix"]
    points = "".join(point for point in ".," if _well_formed(digits, point))
    if not points or signs.count("(") != signs.count(")") or (found["power"] in MONEY_POWERS and not unit):
        return None
    power = (POWERS | MONEY_POWERS).get(found["power"], 0)
    negative = any(sign in signs for sign in "(" + MINUS)
    return NumberFormat(digits, points, negative, power, UNITS.get(unit, ""), bool(found["exponent"]))


def _well_formed(digits: str, point: str) -> bool:
    whole, _, fraction = digits.partition(point)
    return not fraction.strip("9") and bool(GROUPED.fullmatch(whole))


@cache
def date_format(shape: str) -> DateFormat | None:
    found = DATE_TIME.fullmatch(shape)
    if not found:
        return None
    day, time = found["day"], found["time"] or ""
    order = next((fields for pattern, fields in DAYS.items() if re.fullmatch(pattern, day, re.I)), None)
    names = re.findall("[a-z]{3,}", day.lower())
    if not order or not all(any(month.startswith(name) for month in MONTHS) for name in names):
        return None
    fields = [slice(*field.span()) for field in FIELD.finditer(shape, *found.span("day"))]
    clock = [slice(*field.span()) for field in CLOCK_FIELD.finditer(shape, *found.span("time"))] if time else []
    half = "pm" if re.search("pm|下午", time, re.I) else "am" if re.search("am|上午", time, re.I) else ""
    return DateFormat(dict(zip(order, fields, strict=True)), tuple(clock), half, "9" in (found["zone"] or ""))
