"""Splits plain wording into its parts. Nothing is skipped: a word that fits no part refuses the whole."""

import re

from core.schedules.limits import ScheduleError, require
from core.schedules.normalize import MONTHS, WEEKDAYS, normalize

# The hours that each part of the day spans, past 24 where it runs into the next date, and its usual hour.
_PERIODS = {
    "morning": (0, 11, 9),
    "forenoon": (0, 12, 9),
    "midday": (10, 15, 12),
    "afternoon": (12, 19, 15),
    "evening": (16, 27, 20),
    "night": (18, 29, 21),
}
_SPAN = r"(?: (?:and )?\d+(?:\.\d+)? (?:sec|min|hour|day|week|month|year))+"
_DAY = f"(?:{'|'.join(WEEKDAYS)}|weekday|weekend)"
_TO = " ?(?:-|to|through|thru) ?"
_MONTH = f"(?:{'|'.join(MONTHS)})"
_NTH = r"(?:\d\d?(?:st|nd|rd|th)|last day)"
_PART = re.compile(
    rf"""(?:(?P<gap>every(?:{_SPAN}| sec| min))|(?P<delay>(?:in|after){_SPAN})
|(?P<cycle>hourly|daily|weekly|monthly|yearly)|(?P<relative>today(?:\+\d)?|this week|next (?:week|month|year))
|(?P<weekdays>(?:from (?={_DAY}{_TO})|next |this )?{_DAY}(?:(?:{_TO}| ?/ ?| (?:and )?(?:every |weekly )?){_DAY})*)
|(?P<date>\d{{4}}[-/]\d\d?[-/]\d\d?
|(?:{_MONTH} (?:the )?\d\d?(?:st|nd|rd|th)?(?! [ap]m)|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH})(?: \d{{4}})?)
|(?P<monthdays>{_NTH}(?: (?:and )?(?:the )?{_NTH})*)
|(?P<time>\d\d?(?:[:.][0-5]\d)? [ap]m|\d\d?:[0-5]\d(?::00)?|midnight)
|(?:in the )?(?P<period>{"|".join(_PERIODS)})s?|(?P<every>every)|on|at|the|of|and)(?: |$)""".replace("\n", ""),
    re.ASCII,
)


def read_parts(text: str) -> tuple[dict[str, str], list[int]]:
    """Return the phrases about days, by kind, and the times of day in minutes after midnight."""
    rest = normalize(text)
    parts: dict[str, str] = {}
    times: list[str] = []
    periods: list[str] = []
    period_first = False
    while rest:
        found = _PART.match(rest)
        if not found:
            raise ScheduleError("unreadable")
        rest = rest[found.end() :]
        kind = found.lastgroup
        if kind == "time":
            times.append(found[kind])
        elif kind == "period":
            periods.append(found[kind])
            period_first = not times
        elif kind:
            require(kind not in parts)
            parts[kind] = found[kind]
    if not times:
        return parts, [_PERIODS[period][2] * 60 for period in periods]
    if not periods:
        return parts, _times_without_period(times, repeats(parts))
    if len(periods) == 1 and period_first:  # as in "evening 6:00 and 8:00"
        periods *= len(times)
    require(len(periods) == len(times))
    return parts, list(map(_minutes, times, periods))


def _times_without_period(times: list[str], repeating: bool) -> list[int]:
    # In "3 and 5pm" the first could be either.
    unmarked = any(re.fullmatch(r"(?:[1-9]|1[0-2]):\d\d", time) for time in times)
    require(not (unmarked and any(time.endswith("pm") for time in times)))
    # Midnight ends a single day, but starts a repeating one as it does in a crontab.
    return [_minutes(time, "night" if time == "midnight" and not repeating else "") for time in times]


def repeats(parts: dict[str, str]) -> bool:
    return bool(parts.keys() & {"every", "cycle", "gap"}) or len(weekday_numbers(parts.get("weekdays", ""))) > 1


def _minutes(time: str, period: str) -> int:
    time = time.replace("midnight", "12 am")
    hour, minute, *_ = [*map(int, re.findall(r"\d+", time)), 0]
    if marked := time.endswith("m"):
        require(1 <= hour <= 12)
        hour = hour % 12 + 12 * time.endswith("pm")
    low, high, _usual = _PERIODS.get(period, (0, 24, 0))
    shifts = (0, 12, 24, -12) if period and not marked and 1 <= hour <= 12 else (0, 24)
    fitting = [hour + shift for shift in shifts if low <= hour + shift <= high]
    require(fitting)
    return fitting[0] * 60 + minute


def weekday_numbers(words: str) -> list[int]:
    """Return the weekdays named, counted from Sunday, as in a crontab."""
    words = words.replace("weekday", "mon-fri").replace("weekend", "sat-sun")
    days: set[int] = set()
    require(not re.search(f"{_TO}{_DAY}{_TO}", words))
    for first, last in re.findall(rf"\b({_DAY})(?:{_TO}({_DAY}))?", words):
        start, end = WEEKDAYS.index(first), WEEKDAYS.index(last or first)
        days.update((start + n) % 7 for n in range((end - start) % 7 + 1))
    return sorted(days)


def date_numbers(words: str) -> tuple[int | None, int, int]:
    """Return the year if it is given, the month and the day."""
    numbers = [int(digits) for digits in re.findall(r"\d+", words)]
    if name := re.search(_MONTH, words):
        return numbers[1] if numbers[1:] else None, MONTHS.index(name[0]) + 1, numbers[0]
    return numbers[0], numbers[1], numbers[2]


def duration(words: str) -> tuple[float, float, float]:
    """Return months, days and seconds, kept apart because the first two follow the calendar."""
    total = dict.fromkeys(("sec", "min", "hour", "day", "week", "month", "year"), 0.0)
    for amount, unit in re.findall(rf"([\d.]*) ({'|'.join(total)})", words):
        total[unit] += float(amount or 1)
    seconds = total["hour"] * 3600 + total["min"] * 60 + total["sec"]
    return total["year"] * 12 + total["month"], total["week"] * 7 + total["day"], seconds
