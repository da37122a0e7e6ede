"""Making a schedule, for the command and the tool alike."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.ports import Schedules
from core.domain.records import Request, Schedule
from core.schedules import BadWhen, following, read_when

MAX_SCHEDULES = 20  # in one chat
MAX_TASK = 2000  # characters


async def create(schedules: Schedules, when: str, task: Request) -> Schedule:
    """The request's origin makes a repeated call add nothing. Raises BadWhen."""
    if len(task.text + task.quote) > MAX_TASK:
        raise BadWhen("long_task")
    now = datetime.now(ZoneInfo(task.zone))
    spec = read_when(when, now)
    if (first := following(spec, task.zone, now)) is None:
        raise BadWhen("past")
    bare = replace(task, topic=max(task.topic, 0), files=(), message=None, retry_of=None, unread_attachment=False)
    if schedule := await schedules.add(bare, when.strip(), spec, first.timestamp(), MAX_SCHEDULES):
        return schedule
    raise BadWhen("too_many")


def upcoming(schedule: Schedule, zone: str, count: int) -> list[datetime]:
    times = [datetime.fromtimestamp(schedule.due, ZoneInfo(zone))] if schedule.due else []
    while 0 < len(times) < count and (later := following(schedule.spec, zone, times[-1])):
        times.append(later)
    return times
