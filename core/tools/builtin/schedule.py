"""Having a task done later, once or again and again."""

from dataclasses import replace
from datetime import datetime
from zlib import crc32
from zoneinfo import ZoneInfo

from core.domain.errors import ToolError
from core.domain.step_keys import StepKey
from core.routing.patterns import LATER
from core.schedules.create import create, upcoming
from core.schedules.limits import ScheduleError
from core.schedules.parse import parse_when
from core.tools.decorator import ToolContext, builtin

FORMS = 'Give "when" as a crontab line, or as in "every Monday 9:00", "tomorrow 15:00" or "in 20 minutes".'


@builtin(
    order=160,
    available=lambda request: request.attended and not request.schedule,
    cue=f"{LATER.pattern}|remind|schedule|every (morning|week|[a-z]*day)|定时|每周[一二三四五六日]",
    trusted_output=True,
    lasting=True,
)
async def schedule(context: ToolContext, when: str, task: str) -> str:
    """Have a task done later or regularly. when: a crontab line, or words such as "every Monday 9:00"."""
    if not task.strip():
        raise ToolError("Give the task, as a request that can stand alone.")
    request = context.request
    schedules = context.store.schedules
    first_run = request.retry_of or context.run
    number = StepKey(context.key).attempt
    attempt = f"{first_run}:{context.run}:{StepKey.for_attempt(number) if number else ''}:"
    origin = f"{attempt}{crc32(ascii((when, task)).encode())}" if first_run else None
    try:
        spec = parse_when(when, datetime.now(ZoneInfo(request.zone)))
        # A later attempt, a retry or an edit words the task anew, and replaces the schedule of the earlier one.
        for existing in await schedules.of(request.chat):
            made_by = existing.request.origin or ""
            is_earlier = origin and made_by.startswith(f"{first_run}:") and not made_by.startswith(attempt)
            if is_earlier and (existing.spec == spec or existing.wording == when.strip()):
                await schedules.delete(existing.id)
                break
        made = await create(schedules, when, replace(request, text=task.strip(), quote="", origin=origin))
    except ScheduleError as bad:
        raise ToolError(f"Not scheduled: {bad.code.replace('_', ' ')}. {FORMS}") from None
    times = "; ".join(f"{time:%A %Y-%m-%d %H:%M}" for time in upcoming(made, request.zone, 3))
    return f"Schedule {made.id} is set. Next: {times} ({request.zone}). The user can change it with /schedules."
