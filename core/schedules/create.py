"""Making a schedule, for the command and the tool alike."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.ports import Schedules
from core.domain.records import Request, Schedule
from core.schedules.limits import ScheduleError, require
from core.schedules.spec import firings, next_firing

MAX_SCHEDULES = 20  # in one chat
MAX_TASK = 2000  # characters


def check_task(task: Request) -> None:
    require(len(task.text + task.quote) <= MAX_TASK, "long_task")


async def create(schedules: Schedules, when: str, spec: str, task: Request) -> Schedule:
    """Store a schedule, unless one with the request's origin exists. Raises ScheduleError."""
    check_task(task)
    first = next_firing(spec, task.zone, datetime.now(ZoneInfo(task.zone)))
    if first is None:
        raise ScheduleError("past")
    bare = replace(task, topic=max(task.topic, 0), files=(), message=None, retry_of=None, unread_attachment=False)
    if schedule := await schedules.add(bare, when.strip(), spec, first.timestamp(), MAX_SCHEDULES):
        return schedule
    raise ScheduleError("too_many")


def upcoming(schedule: Schedule, zone: str, count: int) -> list[datetime]:
    if not schedule.due:
        return []
    due = datetime.fromtimestamp(schedule.due, ZoneInfo(zone))
    return [due, *firings(schedule.spec, zone, due, count - 1)]
