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
    family, schedules = request.retry_of or context.run, context.store.schedules
    number = StepKey(context.key).attempt
    attempt = f"{family}:{context.run}:{StepKey.for_attempt(number) if number else ''}:"
    origin = f"{attempt}{crc32(ascii((when, task)).encode())}" if family else None
    try:
        # A later attempt, a retry or an edit words the task anew, and takes the place of the earlier one.
        spec = parse_when(when, datetime.now(ZoneInfo(request.zone)))
        earlier = (
            one
            for one in await schedules.of(request.chat)
            if (made_by := one.request.origin or "").startswith(f"{family}:") and not made_by.startswith(attempt)
            if one.spec == spec or one.wording == when.strip()
        )
        if origin and (known := next(earlier, None)):
            await schedules.delete(known.id)
        made = await create(schedules, when, replace(request, text=task.strip(), quote="", origin=origin))
    except ScheduleError as bad:
        raise ToolError(f"Not scheduled: {bad.code.replace('_', ' ')}. {FORMS}") from None
    times = "; ".join(f"{time:%A %Y-%m-%d %H:%M}" for time in upcoming(made, request.zone, 3))
    return f"Schedule {made.id} is set. Next: {times} ({request.zone}). The user can change it with /schedules."
