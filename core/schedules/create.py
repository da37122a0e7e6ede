"""Making a schedule, for the command and the tool alike."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.ports import Schedules
from core.domain.records import Request, Schedule
from core.schedules.limits import ScheduleError
from core.schedules.parse import parse_when
from core.schedules.spec import next_firing

MAX_SCHEDULES = 20  # in one chat
MAX_TASK = 2000  # characters


async def create(schedules: Schedules, when: str, task: Request) -> Schedule:
    """Store a schedule, unless one with the request's origin exists. Raises ScheduleError."""
    if len(task.text + task.quote) > MAX_TASK:
        raise ScheduleError("long_task")
    now = datetime.now(ZoneInfo(task.zone))
    spec = parse_when(when, now)
    first = next_firing(spec, task.zone, now)
    if first is None:
        raise ScheduleError("past")
    bare = replace(task, topic=max(task.topic, 0), files=(), message=None, retry_of=None, unread_attachment=False)
    if schedule := await schedules.add(bare, when.strip(), spec, first.timestamp(), MAX_SCHEDULES):
        return schedule
    raise ScheduleError("too_many")


def upcoming(schedule: Schedule, zone: str, count: int) -> list[datetime]:
    times = [datetime.fromtimestamp(schedule.due, ZoneInfo(zone))] if schedule.due else []
    while 0 < len(times) < count and (later := next_firing(schedule.spec, zone, times[-1])):
        times.append(later)
    return times
