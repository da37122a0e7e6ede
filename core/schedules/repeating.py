"""Turns the parts of a phrase that repeats by the calendar into crontab lines."""

import re
from datetime import UTC, datetime

from core.schedules.crontab import Crontab
from core.schedules.limits import MIN_GAP, require
from core.schedules.phrases import date_numbers, duration, monthday_entries, weekday_numbers

DEFAULT_TIME = 9 * 60  # minutes after midnight
_DAY = 24 * 60
_DAY_KINDS = {"date", "monthdays", "weekdays", "nth"}
# The parts that can give each cycle its day, and the day that it has without them.
_CYCLES = {
    "daily": ({"weekdays"}, {}),
    "hourly": ({"weekdays"}, {}),
    "weekly": ({"weekdays"}, {"weekdays": "mon"}),
    "monthly": ({"monthdays", "nth"}, {"monthdays": "1"}),
    "quarterly": ({"monthdays", "nth"}, {"monthdays": "1"}),
    "yearly": ({"date"}, {"date": "jan 1"}),
}
_SHORT_MONTHS = {"29": "29L", "30": "30L", "31": "L"}  # a monthly task is not skipped in February


def calendar_spec(parts: dict[str, str], times: list[int], now: datetime) -> str:
    require("relative" not in parts and not re.search(r"next|this|\d{4}", " ".join(parts.values())))
    if parts.pop("to", ""):
        times = _times_between(parts, times)
    month_gap = _month_gap(parts)
    cycle = parts.get("cycle", "")
    kinds, usual_day = _CYCLES.get(cycle, (_DAY_KINDS, {}))
    require(parts.keys() & _DAY_KINDS <= kinds)
    require(
        cycle or not re.fullmatch(r"#[2-5] [a-z ]+", parts.get("nth", ""))
    )  # "every second Monday" may mean every other
    if not parts.keys() & _DAY_KINDS:
        parts |= usual_day
    monthdays, months, weekdays = day_fields(parts)
    if "monthdays" in parts:
        monthdays = list(dict.fromkeys(_SHORT_MONTHS.get(day, day) for day in monthdays))
    if cycle == "hourly":
        require(not times and "count" not in parts)
        return f"cron 0 * * * {_field(weekdays)}"
    times = times or [DEFAULT_TIME]
    if "count" in parts:  # "twice a day" must go on to say when
        days = 1 if cycle == "daily" else len(monthdays + weekdays)
        require(int(parts["count"]) == days * len(set(times)))
    if cycle == "quarterly":
        months = _quarter_months(parts)
    elif month_gap:
        first = Crontab(_lines(times, monthdays, "*", weekdays)[0]).next_firing(now, now.tzinfo or UTC)
        month = (first or now).astimezone(now.tzinfo).month
        months = ",".join(str(n) for n in range(1, 13) if (n - month) % month_gap == 0)
    return f"cron {'; '.join(_lines(times, monthdays, months, weekdays))}"


def day_fields(parts: dict[str, str]) -> tuple[list[str], str, list[str]]:
    """Return the days of the month, the month and the weekdays, as in a crontab."""
    require(len(parts.keys() & _DAY_KINDS) <= 1)
    weekdays = weekday_numbers(parts.get("weekdays", ""))
    if "except" in parts:
        require(weekdays or parts.get("cycle") in ("daily", "hourly"))
        weekdays = [day for day in weekdays or range(7) if day not in weekday_numbers(parts["except"])]
        require(weekdays, "never")
    if "date" in parts:
        _year, month, day = date_numbers(parts["date"])
        return [str(day)], str(month), []
    if "nth" in parts:
        return _nth_fields(parts["nth"])
    return monthday_entries(parts), "*", list(map(str, weekdays))


def _nth_fields(words: str) -> tuple[list[str], str, list[str]]:
    positions = re.findall(r"#\d|L", words.replace("#last", "L"))
    if words.endswith("weekday"):
        require(set(positions) <= {"#1", "L"})
        return ["LW" if position == "L" else "FW" for position in positions], "*", []
    weekday, *others = weekday_numbers(words)
    require(not others)
    return [], "*", [f"{weekday}{position}" for position in positions]


def _times_between(parts: dict[str, str], ends: list[int]) -> list[int]:
    """Return the times of "every 2 hours from 8:00 to 20:00", and take the interval out of the parts."""
    if parts.get("cycle") == "hourly":
        require("gap" not in parts)
        parts |= {"cycle": "daily", "gap": "every hour"}
    parts.setdefault("cycle", "daily")
    months, days, seconds = duration(parts.pop("gap", ""))
    require(seconds and not (months or days) and len(ends) == 2 and ends[0] < ends[1])
    require(seconds >= MIN_GAP, "too_often")
    require(seconds % 60 == 0)
    return list(range(ends[0], ends[1] + 1, int(seconds) // 60))


def _month_gap(parts: dict[str, str]) -> int:
    """Return the 3 of "every 3 months", which is then read as a monthly cycle, or 0."""
    if "gap" not in parts:
        return 0
    months, days, seconds = duration(parts.pop("gap"))
    require(months in (1, 2, 3, 4, 6, 12) and not (days or seconds) and "cycle" not in parts)
    parts["cycle"] = "monthly"
    return int(months)


def _quarter_months(parts: dict[str, str]) -> str:
    """A quarter's "last" days are in its third month, and other days in its first."""
    words = parts.get("monthdays") or parts["nth"]
    if "last" not in words:
        return "1,4,7,10"
    require(not re.search(r"(?<!-)\d", words))
    return "3,6,9,12"


def _lines(times: list[int], monthdays: list[str], months: str, weekdays: list[str]) -> list[str]:
    hours: dict[tuple[int, str], set[int]] = {}
    for minutes in sorted(times):
        days, named_days = monthdays, weekdays
        if minutes >= _DAY:  # Monday night at 12 is on Tuesday
            days, named_days = _days_after(monthdays, months, weekdays)
        fields = f"{_field(days)} {months} {_field(named_days)}"
        hours.setdefault((minutes % 60, fields), set()).add(minutes // 60 % 24)
    return [f"{minute} {','.join(map(str, sorted(at)))} {fields}" for (minute, fields), at in hours.items()]


def _days_after(monthdays: list[str], months: str, weekdays: list[str]) -> tuple[list[str], list[str]]:
    # The day after a 28th, or after a first Monday, depends on the month.
    require(all((day == "L" and months == "*") or (day.isdecimal() and int(day) < 28) for day in monthdays))
    require(all(day.isdecimal() for day in weekdays))
    later_days = ["1" if day == "L" else str(int(day) + 1) for day in monthdays]
    return later_days, sorted(str((int(day) + 1) % 7) for day in weekdays)


def _field(entries: list[str]) -> str:
    return ",".join(entries) or "*"
