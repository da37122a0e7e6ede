"""Crontab lines as Vixie cron reads them. APScheduler differs on weekdays, on day OR weekday and on clock changes."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from core.schedules.limits import ScheduleError, require

_RANGE = re.compile(r"(?:\*|(\d+)(?:-(\d+))?)(?:/(0*[1-9]\d*))?", re.ASCII)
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


class Crontab:
    """Five numeric fields. L among the days of the month is its last day."""

    def __init__(self, line: str) -> None:
        minute, hour, day, month, weekday = line.split()
        self.times = [time(h, m) for h in _values(hour, 0, 23) for m in _values(minute, 0, 59)]
        self.monthdays = {n for part in day.split(",") for n in ([-1] if part == "L" else _values(part, 1, 31))}
        self.months = _values(month, 1, 12)
        self.weekdays = {n % 7 for n in _values(weekday, 0, 7)}
        self.combine = all if "*" in (day[0], weekday[0]) else any
        self.keeps_real_time = "*" in (minute[0], hour[0])

    def days(self, start: date) -> Iterator[date]:
        for day in map(date.fromordinal, range(start.toordinal(), start.toordinal() + _LONGEST_WAIT)):
            if day.month in self.months:
                dated = day.day in self.monthdays or (-1 in self.monthdays and (day + timedelta(1)).day == 1)
                if self.combine((dated, day.isoweekday() % 7 in self.weekdays)):
                    yield day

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
