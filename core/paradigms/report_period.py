"""Reads from a request which period a report is to cover, as the `report` tool's `period` argument."""

import re
from datetime import date, timedelta

from core.routing.instruction import read
from core.routing.patterns import any_of

WEEK = any_of(r"week(?:ly|s)?|wow|[周週]|星期|礼拜|禮拜")
MONTH = any_of(r"month(?:ly)?|mom|月[报報度]|[本上个個这這当當]月")
DAY = any_of(r"daily|today|日[报報]|今[天日]")
PREVIOUS = any_of(r"(?:last|previous) (?:week|month)|上[个個]?(?:[周週月]|星期|礼拜|禮拜)")
COMPARED = any_of(r"compar\w+|against|versus|vs|over|than|比")
RECENT = re.compile(r"(?:past|last|近|过去) ?(\d{1,3}|two|three|four|[两三四]) ?个?(day|week|天|周|星期)")
SMALL_NUMBERS = {"two": 2, "three": 3, "four": 4, "两": 2, "三": 3, "四": 4}
DATES = any_of(r"""\d+(?:st|nd|rd|th)?|q[1-4]|jan(?:uary)?|feb(?:ruary)?|march|april|(?:in|for|of) may|june|july
    aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|[一二三四五六七八九十](?:月|季度)""")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def period_named(text: str, table_dates: str, today: date) -> str:
    """Return "week", "month", two dates, or "" if the request names no period. `table_dates` holds the data's range."""
    request = read(text)
    kinds = {"week": request.position(WEEK), "month": request.position(MONTH), "day": request.position(DAY)}
    kind = min(kinds, key=kinds.__getitem__) if request.has(WEEK, MONTH, DAY) else ""
    data_ends = max(map(date.fromisoformat, ISO_DATE.findall(table_dates)), default=None)
    if data_ends is None:
        return "" if kind == "day" else kind

    if recent := RECENT.search(request.ask):
        count = SMALL_NUMBERS.get(recent[1]) or max(int(recent[1]), 1)
        days = count if recent[2] in ("day", "天") else count * 7
        return f"{data_ends - timedelta(days - 1)} to {data_ends}"
    if kind == "day":
        return f"{data_ends} to {data_ends}"
    # If the data ends before this week or month began, its latest one is the "last" that is meant.
    if request.has(PREVIOUS) and not request.has(COMPARED) and data_ends >= _start_of(kind, today):
        last_day = _start_of(kind, today) - timedelta(1)
        return f"{_start_of(kind, last_day)} to {last_day}"
    return kind


def default_period(table_dates: str) -> str:
    """Return "week" for a table of one week, so that it is compared with earlier uploads, and otherwise "all"."""
    mondays = {_start_of("week", date.fromisoformat(day)) for day in ISO_DATE.findall(table_dates)}
    return "week" if len(mondays) == 1 else "all"


def _start_of(kind: str, day: date) -> date:
    return day.replace(day=1) if kind == "month" else day - timedelta(day.weekday())


def names_dates(text: str) -> bool:
    """Whether it names days, a month or a quarter, which the model has to turn into dates."""
    request = read(text)
    return request.has(DATES) and not request.has(RECENT)
