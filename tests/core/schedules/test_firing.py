import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from core.schedules.parse import parse_when
from core.schedules.spec import next_firing

NEW_YORK, LONDON, LORD_HOWE = "America/New_York", "Europe/London", "Australia/Lord_Howe"
SAO_PAULO, SANTIAGO, HAVANA = "America/Sao_Paulo", "America/Santiago", "America/Havana"
MINUTE = timedelta(minutes=1)

# What is asked, where and when, and the firings that follow.
FIRINGS = f"""
daily at 9 | Asia/Shanghai | 2026-01-01 | 01 09:00+0800, 02 09:00+0800
0 9 * * 5-7 | UTC | 2026-01-01 | 02 09:00+0000, 03 09:00+0000, 04 09:00+0000, 09 09:00+0000
0 9 * * sat-sun | UTC | 2026-01-01 | 03 09:00+0000, 04 09:00+0000, 10 09:00+0000
0 9 6 * 1 | UTC | 2026-01-01 | 05 09:00+0000, 06 09:00+0000, 12 09:00+0000
0 9 */2 * 1 | UTC | 2026-01-01 | 05 09:00+0000, 19 09:00+0000
last day of every month | UTC | 2028-01-01 | 31 09:00+0000, 29 09:00+0000, 31 09:00+0000, 30 09:00+0000
daily at 9:00 and 17:30 | UTC | 2026-01-01 | 01 09:00+0000, 01 17:30+0000, 02 09:00+0000
30 1 * * * | {NEW_YORK} | 2026-11-01 | 01 01:30-0400, 02 01:30-0500
30 2 * * * | {NEW_YORK} | 2026-03-08 | 08 03:00-0400, 09 02:30-0400
30 * * * * | {NEW_YORK} | 2026-11-01 01:00 | 01 01:30-0400, 01 01:30-0500, 01 02:30-0500
30 * * * * | {NEW_YORK} | 2026-03-08 01:00 | 08 01:30-0500, 08 03:30-0400
every 2 hours | {NEW_YORK} | 2026-11-01 | 01 01:00-0500, 01 03:00-0500
in 2 hours | {NEW_YORK} | 2026-03-08 01:00 | 08 04:00-0400
in 1 day | {NEW_YORK} | 2026-03-07 12:00 | 08 12:00-0400
every 2 days at 02:30 | {NEW_YORK} | 2026-03-06 | 06 02:30-0500, 08 03:00-0400, 10 02:30-0400
30 1 * * * | {LONDON} | 2026-03-29 | 29 02:00+0100, 30 01:30+0100
30 1 * * * | {LONDON} | 2026-10-25 | 25 01:30+0100, 26 01:30+0000
15 2 * * * | {LORD_HOWE} | 2026-10-04 | 04 02:30+1100, 05 02:15+1100
45 1 * * * | {LORD_HOWE} | 2026-04-05 | 05 01:45+1100, 06 01:45+1030
@daily | {SAO_PAULO} | 2018-11-03 12:00 | 04 01:00-0200, 05 00:00-0200
30 23 * * * | {SANTIAGO} | 2024-04-06 | 06 23:30-0300, 07 23:30-0400
"""
CHANGES = [
    *((NEW_YORK, day) for day in ("2026-03-08", "2026-11-01")),
    *((LONDON, day) for day in ("2026-03-29", "2026-10-25")),
    *((LORD_HOWE, day) for day in ("2026-04-05", "2026-10-04")),
    *((SAO_PAULO, day) for day in ("2018-02-18", "2018-11-04")),
    *((SANTIAGO, day) for day in ("2024-04-07", "2024-09-08")),
    (HAVANA, "2024-11-03"),
    ("America/St_Johns", "2010-11-07"),  # back across midnight
    ("Asia/Shanghai", "2028-03-01"),
]


@pytest.mark.parametrize("case", FIRINGS.strip().splitlines())
def test_firings(case):
    text, zone, start, firings = case.split(" | ")
    at = datetime.fromisoformat(start).replace(tzinfo=ZoneInfo(zone))
    spec = parse_when(text, at)
    for expected in firings.split(", "):
        at = next_firing(spec, zone, at)
        assert f"{at:%d %H:%M%z}" == expected


def test_a_delay_counts_from_the_second_pass_of_a_repeated_hour():
    now = datetime(2026, 11, 1, 1, 30, tzinfo=ZoneInfo(NEW_YORK), fold=1)
    assert parse_when("in 10 minutes", now) == "at 2026-11-01T06:40:00Z"


def test_intervals_keep_their_beat_after_a_long_pause():
    after = datetime(2030, 1, 1, 0, 0, 1, tzinfo=UTC)
    assert next_firing("every 60 from 2026-01-01T00:00:30Z", "UTC", after) == after.replace(second=30)
    assert next_firing("days 2 from 2026-01-01T09:00:00", "UTC", after) == datetime(2030, 1, 2, 9, tzinfo=UTC)


def random_field(rng, low, high, likely):
    """A field and the values it stands for, made together so that the oracle parses nothing."""
    first, step = rng.choice(likely), rng.randint(1, 7)
    last = rng.randint(first, high)
    return rng.choice(
        [
            *[("*", range(low, high + 1))] * 2,
            (f"*/{step}", range(low, high + 1, step)),
            (f"{first}", [first]),
            (f"{last},{first}", [first, last]),
            (f"{first}-{last}", range(first, last + 1)),
            (f"{first}-{last}/{step}", range(first, last + 1, step)),
        ]
    )


def cron_daemon(fields, ticks):
    """Wakes each minute. A job at a fixed time runs for each clock reading not reached before; others for this one."""
    (minute, minutes), (hour, hours), (day, days), (_, months), (weekday, weekdays) = fields

    def due(wall):
        if wall.minute not in minutes or wall.hour not in hours or wall.month not in months:
            return False
        dated, named = wall.day in days, any(n % 7 == wall.isoweekday() % 7 for n in weekdays)
        return dated and named if day.startswith("*") or weekday.startswith("*") else dated or named

    latest = ticks[0][1]
    for instant, wall in ticks[1:]:
        fresh = []
        while latest < wall:
            fresh.append(latest := latest + MINUTE)
        if any(map(due, [wall] if minute.startswith("*") or hour.startswith("*") else fresh)):
            yield instant


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_crontabs_agree_with_a_daemon(zone, change):
    rng, middle = random.Random(change), datetime.fromisoformat(change).replace(tzinfo=ZoneInfo(zone))
    instants = [middle.astimezone(UTC) + n * MINUTE for n in range(-2000, 2000)]
    ticks = [(at, at.astimezone(middle.tzinfo).replace(tzinfo=None)) for at in instants]
    for _ in range(30):
        fields = [
            random_field(rng, 0, 59, [0, 15, 30, 45]),
            random_field(rng, 0, 23, [0, 1, 2, 23]),
            random_field(rng, 1, 31, [1, middle.day]),
            random_field(rng, 1, 12, [middle.month]),
            random_field(rng, 0, 7, [0, 1, 6, 7]),
        ]
        spec = "cron " + " ".join(text for text, _ in fields)
        firings = list(cron_daemon(fields, ticks))
        for after in [instants[0], *rng.sample(instants[1900:2250], 8), *rng.sample(firings, min(4, len(firings)))]:
            after += timedelta(seconds=rng.choice([0, 59]))
            found = next_firing(spec, zone, after.astimezone(middle.tzinfo))
            found = found.astimezone(UTC) if found and found <= instants[-1] else None
            assert found == next((at for at in firings if at > after), None), (spec, after)
