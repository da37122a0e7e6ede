"""Recognises labels and column names that are periods, with their order in time and the ways to write them."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from core.checks.figures.vocabulary import Phrase, Phrases, listed, phrase_of, section, split, words_of

_DATE = re.compile(r"(\d{4})[-/年](\d\d?)(?:[-/月](\d\d?)日?|月)?(?: 00:00:00\S*)?")
_PACKED_MONTH = re.compile(r"(20\d\d)(0[1-9]|1[0-2])")
_NAMED_MONTH = re.compile(r"([A-Za-z]{3,9})[ -](20\d\d)")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])|Q([1-4])[- ]?(\d{4})", re.IGNORECASE)
_WEEK = re.compile(r"(?:(\d{4})-?)?(?:w|wk|week|第)[ _]?(\d\d?)周?", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:fy|y)?((?:19|20)\d\d|(?<=fy)\d\d)(?!\d)年?", re.IGNORECASE)
_TWO_YEARS = re.compile(r"(20\d\d)[-/–](?:20)?[2-9]\d")
_CHINESE_DIGITS = "一二三四五六七八九十"
_ROUND = re.compile(
    rf"(?:第|(?:sprint|round|wave|term|day) )(\d{{1,3}}|[{_CHINESE_DIGITS}])[期轮批场次周天]?", re.IGNORECASE
)
_SEASONS = {"spring": 1, "summer": 2, "autumn": 3, "fall": 3, "winter": 4, "春": 1, "夏": 2, "秋": 3, "冬": 4}
_SEASON = re.compile(rf"({'|'.join(_SEASONS)}) (20\d\d)|(20\d\d)[ 年]?({'|'.join(_SEASONS)})季?", re.IGNORECASE)
_HOUR_WORDS = ("hour", "小时", "时段")
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
_FRIDAY = 5
# Lines of the vocabulary, and how far each sorts before "last month". The negated number takes the place of the year.
_STEPS_BACK = {"before_last": 1, "year_ago": 2, "year_before_last": 3}
_NUMBERED = {"month": "{}月", "月": "{}月", "quarter": "Q{}", "季度": "Q{}", "week": "W{}", "wk": "W{}", "周": "W{}"}


class Period(NamedTuple):
    order: tuple[int, ...]  # sorts it among periods of its kind
    names: tuple[str, ...]  # the ways to write it
    is_relative: bool = False  # such as "last week"
    cycle: int = 0  # for a month, a quarter or a season with no year: how many a year has

    def is_year_before(self, other: "Period") -> bool:
        if self.is_relative:
            return self.order[0] <= -_STEPS_BACK["year_ago"] and self.order < other.order
        return self.order == (other.order[0] - 1, *other.order[1:])


def period_of(label: str, column: str = "", is_monthly: bool = False) -> Period | None:
    """Read a label. The column's name tells month 3 from week 3. With `is_monthly`, a date stands for its month."""
    if is_small_number(label) and any(word in column.lower() for word in _HOUR_WORDS):
        return _hour(int(label))
    label = _standard_form(label, column)
    if period := _date(label, is_monthly):
        return period
    for read in (_quarter, _week, _year, _two_years, _round, _season, _small_number):
        if period := read(label):
            return period
    return _named().get(phrase_of(label)) or _before_or_after(label)


def split_period(column: str) -> tuple[str, str]:
    """Return the period in a column's name and the rest of the name: `q1_sales` gives q1 and sales."""
    if period_of(column):
        return column, ""
    words = words_of(column)
    named = _named().find([word.stem for word in words])
    spans = [(words[at].start, words[at + len(phrase) - 1].end) for at, phrase in named]
    spans += [found.span() for pattern in (_YEAR, _WEEK) for found in pattern.finditer(column)]
    spans = list(dict.fromkeys(spans))
    if len(spans) != 1:
        return "", column
    start, end = spans[0]
    return column[start:end], re.sub("[ _]+", "_", f"{column[:start]} {column[end:]}").strip("_")


def runs_into_next_cycle(periods: Sequence[Period], may_skip: bool) -> bool:
    """Whether periods with no year are in order across its end, as "Nov, Dec, Jan" is.

    With `may_skip` they may be up to half a year apart, as in "autumn, spring".
    """
    if not periods or not all(each.cycle for each in periods):
        return False
    cycle = periods[0].cycle
    steps = [(later.order[-1] - earlier.order[-1]) % cycle for earlier, later in pairwise(periods)]
    longest = cycle / 2 if may_skip else 1
    return sum(steps) < cycle and all(step <= longest for step in steps)


def is_small_number(label: str) -> bool:
    return label.isdecimal() and len(label) <= 2


def _standard_form(label: str, column: str) -> str:
    """Write 3 in a column of weeks as W3, "Mar 2024" as 2024-3, and 202403 as 2024-03."""
    if is_small_number(label):
        name = "month" if column.lower() in ("m", "mo", "mon") else column.lower()
        form = next((form for word, form in _NUMBERED.items() if word in name), "{}")
        return form.format(int(label))
    if found := _NAMED_MONTH.fullmatch(label):
        for number, names in enumerate(section("periods")["months"], 1):
            if found[1].lower() in split(names):
                return f"{found[2]}-{number}"
    if found := _PACKED_MONTH.fullmatch(label):
        return f"{found[1]}-{found[2]}"
    return label


def _date(label: str, is_monthly: bool) -> Period | None:
    if not (found := _DATE.fullmatch(label)):
        return None
    year, month = int(found[1]), int(found[2])
    day = 0 if is_monthly else int(found[3] or 0)
    try:
        weekday = date(year, month, day or 1).isoweekday()
    except ValueError:
        return None
    return _day(year, month, day, weekday) if day else _part_of_year(year, month, "months")


def _quarter(label: str) -> Period | None:
    if not (found := _QUARTER.fullmatch(label)):
        return None
    return _part_of_year(int(found[1] or found[4]), int(found[2] or found[3]), "quarters")


def _week(label: str) -> Period | None:
    if not (found := _WEEK.fullmatch(label)):
        return None
    year, week = int(found[1] or 0), int(found[2])
    in_words = [f"第{_CHINESE_DIGITS[week - 1]}周"] if 1 <= week <= len(_CHINESE_DIGITS) else []
    return Period((year, week), (f"week {week}", f"w{week}", f"wk {week}", f"第{week}周", *in_words))


def _year(label: str) -> Period | None:
    if not (found := _YEAR.fullmatch(label)):
        return None
    digits = found[1]
    in_full = digits if len(digits) == 4 else f"20{digits}"
    return Period((int(in_full),), (in_full, "fy" + digits[-2:]))


def _two_years(label: str) -> Period | None:
    found = _TWO_YEARS.fullmatch(label)
    return Period((int(found[1]),), (label,)) if found else None


def _round(label: str) -> Period | None:
    if not (found := _ROUND.fullmatch(label)):
        return None
    number = int(found[1]) if found[1].isdecimal() else _CHINESE_DIGITS.index(found[1]) + 1
    return Period((number,), (label,))


def _season(label: str) -> Period | None:
    if not (found := _SEASON.fullmatch(label)):
        return None
    year, season = found[2] or found[3], found[1] or found[4]
    names = (f"{season} {year}", f"{year}{season}", f"{year}年{season}")
    return Period((int(year), _SEASONS[season.lower()]), names)


def _small_number(label: str) -> Period | None:
    """Read a chapter, an age or a number of stars, which are in order too."""
    if not is_small_number(label):
        return None
    names = [form.format(int(label)) for form in split(section("columns")["numbered"])]
    return Period((int(label),), tuple(names))


def _before_or_after(label: str) -> Period | None:
    if len(label) > 2 and label[-1] in "前后" and not any(map(str.isdigit, label)):  # 涨价前, 涨价后
        return Period(("前后".index(label[-1]),), (label,))
    words = phrase_of(label)
    if {"before", "after"}.isdisjoint(words[:1] + words[-1:]):
        return None
    return Period((1,), (label, "after")) if "after" in words else Period((0,), (label, "before"))


def _day(year: int, month: int, day: int, weekday: int) -> Period:
    ordinal = str(day) + _ORDINAL_ENDINGS.get(day, "th")
    names = [f"{month}/{day}", f"{month}-{day}", f"{day}日", f"{day}号"]
    names += _own_names("weekdays", weekday) + _wider_names("weekdays", weekday)
    for name in filter(str.isascii, _own_names("months", month)):
        names += [f"{name} {day}", f"{day} {name}", f"{name} {ordinal}", f"{ordinal} {name}"]
    names += [f"{month}月{day}日", f"{month}月{day}号", f"the {ordinal}"]
    return Period((year, month, day), tuple(names))


def _hour(hour: int) -> Period:
    on_clock = hour % 12 or 12
    half = "am" if hour < 12 else "pm"
    return Period((hour,), (f"{hour}点", f"{hour}时", f"{hour}:00", f"{on_clock}{half}"))


def _part_of_year(year: int, number: int, kind: str) -> Period:
    names = _own_names(kind, number)
    dated = [form for name in names for form in (f"{name} {year}", f"{year}年{name}", f"{year} {name}")]
    return Period((year, number), (*names, *dated, *_wider_names(kind, number)))


def _own_names(kind: str, number: int) -> list[str]:
    return split(section("periods")[kind][number - 1])


def _wider_names(kind: str, number: int) -> list[str]:
    """Return the names of the longer periods that hold a month, a quarter or a day of the week."""
    if kind == "weekdays":
        return split(section("columns")["weekend" if number > _FRIDAY else "workdays"])
    if kind == "months":
        return _own_names("quarters", ceil(number / 3)) + _own_names("halves", ceil(number / 6))
    return _own_names("halves", ceil(number / 2)) if kind == "quarters" else []


@cache
def _named() -> Phrases[Period]:
    """Return the periods that the vocabulary names. They have no year."""
    found: dict[Phrase, Period] = {}
    for kind, lines in section("periods").items():
        cycle = 0 if kind in ("relative", "weekdays") else len(lines)
        for number, line in enumerate(lines, 1):
            period = Period((0, number), (*split(line), *_wider_names(kind, number)), kind == "relative", cycle)
            found |= dict.fromkeys(map(phrase_of, split(line)), period)
    for name, steps_back in _STEPS_BACK.items():
        for phrase in listed(name):
            found[phrase] = found[phrase]._replace(order=(-steps_back, 1))
    return Phrases(found)
