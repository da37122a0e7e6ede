"""Parses what someone typed into a spec. Each kind of schedule names the parts it uses and refuses any other."""

import re
import unicodedata
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from core.schedules.crontab import Crontab, first_instant
from core.schedules.limits import MAX_AHEAD, MAX_LENGTH, MIN_GAP, ScheduleError, require
from core.schedules.normalize import MONTHS, WEEKDAYS
from core.schedules.phrases import date_numbers, duration, read_phrase, repeats, time_readings, weekday_numbers
from core.schedules.repeating import DEFAULT_TIME, calendar_spec, day_fields
from core.schedules.spec import format_utc, next_firing_utc

_NICKNAMES = {"@hourly": "0 * * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_NICKNAMES |= dict.fromkeys(("@daily", "@midnight"), "0 0 * * *") | dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *")
_CRONTAB = re.compile(r"(?:[\d*][\d*/,-]* ){2}[\d*l][\d*l/,-]* \S+ \S+")


def parse_when(text: str, now: datetime) -> str:
    """Return the spec for a text that has one meaning. Raises ScheduleError."""
    first, *others = readings(text, now)
    require(not others, "ambiguous")
    return first


def readings(text: str, now: datetime) -> list[str]:
    """Return the specs that a crontab line or a phrase can mean, at `now` and in its zone. Raises ScheduleError.

    There are two if an hour may be in the morning or the afternoon, and both are possible.
    """
    require(len(text) <= MAX_LENGTH, "too_long")
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split()).strip("`\"'“” ")
    text = _NICKNAMES.get(text, text)
    if _CRONTAB.fullmatch(text):
        return [checked(_crontab_spec(text), now)]
    phrase = read_phrase(text)
    specs, errors = [], []
    for times in time_readings(phrase, now.hour * 60 + now.minute):
        try:
            specs.append(checked(_phrase_spec(dict(phrase.parts), times, now.replace(microsecond=0)), now))
        except ScheduleError as error:
            errors.append(error)
    if not specs:
        raise errors[0]
    return specs


def checked(spec: str, now: datetime) -> str:
    """Return the spec if it will fire, and soon enough. Raises ScheduleError."""
    if not (first := next_firing_utc(spec, now.tzinfo or UTC, now.astimezone(UTC))):
        raise ScheduleError("past" if spec.startswith("at") else "never")
    require((first - now).total_seconds() <= MAX_AHEAD, "too_far")
    return spec


def _crontab_spec(line: str) -> str:
    minute, hour, day, month, weekday = line.split()
    month = re.sub(rf"\b({'|'.join(MONTHS)})\b", lambda name: str(MONTHS.index(name[0]) + 1), month)
    weekday = re.sub(rf"\b({'|'.join(WEEKDAYS)})\b", lambda name: str(WEEKDAYS.index(name[0])), weekday)
    require(";" not in line)
    return f"cron {minute} {hour} {day.upper()} {month} {weekday.upper()}"


def _phrase_spec(parts: dict[str, str], times: list[int], now: datetime) -> str:
    zone = now.tzinfo or UTC
    require(parts.keys() - {"every"} or times)
    if "delay" in parts:
        return _delay_spec(parts, times, now, zone)
    if "gap" in parts and "to" not in parts and not _checked_duration(parts["gap"])[0]:
        return _interval_spec(parts, times, now, zone)
    if repeats(parts):
        return calendar_spec(parts, times, now)
    return f"at {format_utc(first_instant(_first_time(parts, times, now, zone), zone))}"


def _datetime_on(day: date, times: list[int]) -> datetime:
    require(len(times) <= 1)
    return datetime.combine(day, time()) + timedelta(minutes=times[0] if times else DEFAULT_TIME)


def _checked_duration(words: str) -> tuple[int, int, int]:
    months, days, seconds = duration(words)
    require((months * 30 + days) * 86400 + seconds <= MAX_AHEAD, "too_far")
    require(months.is_integer())
    return int(months), int(days), round(seconds + days % 1 * 86400)


def _add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _delay_spec(parts: dict[str, str], times: list[int], now: datetime, zone: tzinfo) -> str:
    months, days, seconds = _checked_duration(parts["delay"])
    require(len(parts) == 1 and not (times and seconds))
    day = _add_months(now.date(), months) + timedelta(days)
    wall = _datetime_on(day, times) if times else datetime.combine(day, now.time())
    start = first_instant(wall, zone) if months or days or times else now.astimezone(UTC)
    return f"at {format_utc(start + timedelta(seconds=seconds))}"


def _interval_spec(parts: dict[str, str], times: list[int], now: datetime, zone: tzinfo) -> str:
    _months, days, seconds = _checked_duration(parts.pop("gap"))
    if seconds or not days:
        require(not parts and not times)
        seconds += days * 86400
        require(seconds >= MIN_GAP, "too_often")
        return f"every {seconds} from {format_utc(now.astimezone(UTC) + timedelta(seconds=seconds))}"
    require(not parts or (parts.keys() == {"weekdays"} and days % 7 == 0))
    return f"days {days} from {_first_time(parts, times, now, zone).isoformat()}"


def _date_range(parts: dict[str, str], today: date) -> tuple[date, date] | None:
    """Return the first and last date that the words allow, if they fix any."""
    relative = parts.get("relative", "")
    year = date_numbers(parts["date"])[0] if "date" in parts else None
    if year is not None:
        require(not relative)
        require(year >= today.year, "past")
        require(year <= today.year + 5, "too_far")
    if year or relative == "next year":
        require(not parts.keys() & {"weekdays", "monthdays"})
        return date(year or today.year + 1, 1, 1), date(year or today.year + 1, 12, 31)
    if relative.endswith("month"):
        require(parts.keys() <= {"relative", "monthdays", "nth"})
        first = _add_months(today.replace(day=1), relative.count("next"))
        return first, _add_months(first, 1) - timedelta(1)
    if relative.endswith("week"):
        require(parts.keys() <= {"relative", "weekdays"})
        monday = today + timedelta(7 * relative.count("next") - today.weekday())
        return monday, monday + timedelta(6)
    if relative:
        day = today + timedelta(int(relative.removeprefix("today") or 0))
        return day, day
    return None


def _first_time(parts: dict[str, str], times: list[int], now: datetime, zone: tzinfo) -> datetime:
    # The weekday in "Friday Jan 8" only confirms the date.
    confirming = weekday_numbers(parts.pop("weekdays")) if {"weekdays", "date"} <= parts.keys() else []
    require(not parts.keys() & {"to", "except", "count"})
    require("nth" not in parts or parts.get("relative", "").endswith("month"))  # "last Friday" is in the past
    monthdays, month, weekdays = day_fields(parts)
    require(len(monthdays + weekdays) <= 1)
    calendar = Crontab(f"0 0 {''.join(monthdays) or '*'} {month} {weekdays[0] if weekdays else '*'}")
    if window := _date_range(parts, now.date()):
        days = (day for day in calendar.days(window[0]) if day <= window[1])
    else:
        # From yesterday, whose night may not be over.
        start = now.date() + timedelta(1 if parts.get("weekdays", "").startswith("next") else -1)
        days = (
            day for day in calendar.days(start) if first_instant(_datetime_on(day, times), zone) > now.astimezone(UTC)
        )
    if not (day := next(days, None)):
        raise ScheduleError("never")
    require(confirming in ([], [day.isoweekday() % 7]))
    return _datetime_on(day, times)
