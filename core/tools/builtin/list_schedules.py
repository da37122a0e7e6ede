"""Listing the schedules that the user has in this chat."""

from core.domain.records import Request, Schedule
from core.routing.instruction import read
from core.routing.patterns import CANCEL_THAT, MY_SCHEDULES
from core.schedules.create import upcoming
from core.schedules.describe import Words, describe
from core.tools.builtin.schedule import may_schedule
from core.tools.decorator import ToolContext, builtin

MAX_TASK_SHOWN = 120  # characters
CUE = f"(?a){MY_SCHEDULES.pattern}|{CANCEL_THAT.pattern}"


def is_about_schedules(request: Request, small_model: bool, plans: bool) -> bool:
    return read(request.text).has(MY_SCHEDULES, CANCEL_THAT)


@builtin(order=161, available=may_schedule, relevant=is_about_schedules, cue=CUE, trusted_output=True)
async def list_schedules(context: ToolContext) -> str:
    """List the user's reminders and scheduled tasks, with their numbers."""
    return listing(await own_schedules(context), context.request)


async def own_schedules(context: ToolContext) -> list[Schedule]:
    request = context.request
    return [one for one in await context.store.schedules.of(request.chat) if one.request.user == request.user]


def listing(schedules: list[Schedule], request: Request) -> str:
    lines = []
    for one in schedules:
        times = upcoming(one, request.zone, 1)
        state = f"Next: {Words(request.language).moment(times[0])}" if times else "Paused"
        lines.append(f"{summary(one, request.language)}. {state}")
    return "\n".join(lines) or "The user has no schedules in this chat."


def summary(schedule: Schedule, language: str) -> str:
    task = " ".join(schedule.request.text.split())[:MAX_TASK_SHOWN]
    return f"Schedule {schedule.id}: {task} ({describe(schedule.spec, language)})"
