"""Crontab lines as Vixie cron reads them. APScheduler differs on weekdays, on day OR weekday and on clock changes."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from core.schedules.limits import ScheduleError, require

_RANGE = re.compile(r"(?:\*|(\d+)(?:-(\d+))?)(?:/(0*[1-9]\d*))?", re.ASCII)
_SPECIAL_DAY = re.compile(r"L|L-[1-9]|LW|FW|(?:29|30)L")
_NTH_WEEKDAY = re.compile(r"[0-6](?:#[1-5]|L)")
_LONGEST_WAIT = 41 * 366  # days between two Sundays that are 29 February
_CLOCK_CHANGE = timedelta(hours=3)  # none is larger


def instants(wall: datetime, zone: tzinfo) -> list[datetime]:
    """Return the UTC instants at which the zone's clocks show this time: one, two or none."""
    first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return sorted({first, second}) if first <= second else []


def first_instant(wall: datetime, zone: tzinfo) -> datetime:
    """Return the instant at which the zone's clocks first show this time or jump past it."""
    while not (found := instants(wall, zone)):
        wall = wall.replace(second=0) + timedelta(minutes=1)
    return found[0]


def _values(field: str, low: int, high: int) -> list[int]:
    values: set[int] = set()
    for part in field.split(","):
        if not (found := _RANGE.fullmatch(part)):
            raise ScheduleError("unreadable")
        first = int(found[1] or low)
        is_single = found[1] and not (found[2] or found[3])
        last = first if is_single else int(found[2] or high)
        if high == 7 and last == 0 < first:  # sat-sun
            last = 7
        require(low <= first <= last <= high)
        values.update(range(first, last + 1, int(found[3] or 1)))
    return sorted(values)


def _split(field: str, special: re.Pattern[str], low: int, high: int) -> tuple[list[int], list[str]]:
    """Return a field's numbers, and its entries of the special form."""
    entries = field.split(",")
    numbers = {n for entry in entries if not special.fullmatch(entry) for n in _values(entry, low, high)}
    return sorted(numbers), [entry for entry in entries if special.fullmatch(entry)]


def _day_of_month(entry: str, year: int, month: int) -> int:
    """Return the day that a special entry means in this month."""
    starts_on, length = monthrange(year, month)
    if entry.endswith("W"):
        working = [day for day in range(1, length + 1) if (starts_on + day - 1) % 7 < 5]
        return working[0] if entry == "FW" else working[-1]
    if entry.startswith("L"):
        return length + int(entry[1:] or 0)
    return min(int(entry[:-1]), length)


def _nth_weekday_names(day: date) -> set[str]:
    weekday = day.isoweekday() % 7
    names = {f"{weekday}#{(day.day + 6) // 7}"}
    if (day + timedelta(7)).month != day.month:
        names.add(f"{weekday}L")
    return names


class Crontab:
    """Five numeric fields, with these additions.

    Days of the month: L is the last, L-1 the one before, FW and LW the first and last of Monday to Friday, and 30L the
    30th or the last day of a shorter month. Weekdays: 1#2 is the month's second Monday, and 5L its last Friday.
    """

    def __init__(self, line: str) -> None:
        minute, hour, day, month, weekday = line.split()
        self.times = [time(h, m) for h in _values(hour, 0, 23) for m in _values(minute, 0, 59)]
        self.monthdays, self.special_days = _split(day, _SPECIAL_DAY, 1, 31)
        self.months = _values(month, 1, 12)
        weekdays, self.nth_weekdays = _split(weekday, _NTH_WEEKDAY, 0, 7)
        self.weekdays = {n % 7 for n in weekdays}
        self.combine = all if "*" in (day[0], weekday[0]) else any
        self.keeps_real_time = "*" in (minute[0], hour[0])

    def days(self, start: date) -> Iterator[date]:
        for day in map(date.fromordinal, range(start.toordinal(), start.toordinal() + _LONGEST_WAIT)):
            if day.month in self.months and self.combine((self._has_monthday(day), self._has_weekday(day))):
                yield day

    def _has_monthday(self, day: date) -> bool:
        special = (_day_of_month(entry, day.year, day.month) for entry in self.special_days)
        return day.day in self.monthdays or day.day in special

    def _has_weekday(self, day: date) -> bool:
        if day.isoweekday() % 7 in self.weekdays:
            return True
        return any(entry in _nth_weekday_names(day) for entry in self.nth_weekdays)

    def next_firing(self, after: datetime, zone: tzinfo) -> datetime | None:
        # Where clocks go back, an earlier clock time can be a later instant, so look a little to either side.
        start, end = after.astimezone(zone).replace(tzinfo=None) - _CLOCK_CHANGE, datetime.max
        firings: list[datetime] = []
        for wall in (datetime.combine(day, at) for day in self.days(start.date()) for at in self.times):
            if wall > end:
                break
            if wall >= start:
                found = instants(wall, zone) if self.keeps_real_time else [first_instant(wall, zone)]
                firings += [instant for instant in found if instant > after]
                end = min(end, wall + _CLOCK_CHANGE) if firings else end
        return min(firings, default=None)
