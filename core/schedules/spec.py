"""The stored form of a schedule. Databases keep these for ever: add forms, but never change what one means.

cron 0 9 * * 1; 30 17 * * 1             numeric crontab lines, on the zone's clock; see Crontab
at 2027-01-05T01:00:00Z                 once
every 7200 from 2027-01-05T01:00:00Z    then, and again after each so many seconds
days 14 from 2027-01-05T09:00:00        then, and again after each so many days, on the zone's clock
"""

from datetime import UTC, datetime, timedelta, tzinfo
from itertools import count
from zoneinfo import ZoneInfo

from core.schedules.crontab import Crontab, first_instant
from core.schedules.limits import ScheduleError


def format_utc(instant: datetime) -> str:
    return f"{instant.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def next_firing(spec: str, zone: str, after: datetime) -> datetime | None:
    """Return the first firing strictly after that instant, in the zone, or None if there is no more."""
    found = next_firing_utc(spec, ZoneInfo(zone), after.astimezone(UTC))
    return found.astimezone(ZoneInfo(zone)) if found else None


def firings(spec: str, zone: str, after: datetime, most: int) -> list[datetime]:
    """Return the next firings, in the zone."""
    times: list[datetime] = []
    while len(times) < most and (later := next_firing(spec, zone, after)):
        times.append(later)
        after = later
    return times


def next_firing_utc(spec: str, zone: tzinfo, after: datetime) -> datetime | None:
    match spec.split():
        case ["cron", *_]:
            lines = spec.removeprefix("cron").split(";")
            return min(filter(None, (Crontab(line).next_firing(after, zone) for line in lines)), default=None)
        case ["at", instant]:
            return once if (once := datetime.fromisoformat(instant)) > after else None
        case ["every", seconds, "from", instant]:
            first, gap = datetime.fromisoformat(instant), timedelta(seconds=int(seconds))
            return first + gap * max(0, (after - first) // gap + 1)
        case ["days", days, "from", wall]:
            first, gap = datetime.fromisoformat(wall), timedelta(int(days))
            done = max(0, (after.astimezone(zone).replace(tzinfo=None) - first) // gap)
            return next(firing for n in count(done) if (firing := first_instant(first + gap * n, zone)) > after)
    raise ScheduleError("unreadable")
