"""Having a task done later, once or again and again."""

from dataclasses import replace
from zlib import crc32

from core.schedules import create, upcoming
from core.tools.base import ChatTool, ToolError, Workspace
from core.when import BadWhen

FORMS = 'Give "when" as a crontab line, or as in "every Monday 9:00", "tomorrow 15:00" or "in 20 minutes".'


@ChatTool
async def schedule(workspace: Workspace, when: str, task: str) -> str:
    """Have a task done later or regularly. when: a crontab line, or words such as "every Monday 9:00"."""
    if not task.strip():
        raise ToolError("Give the task, as a request that can stand alone.")
    request = workspace.request
    # A later attempt or a retry that asks for the same gets the schedule that there is.
    family = request.retry_of or workspace.run
    origin = f"run:{family}:{crc32(ascii((when, task)).encode())}" if family else None
    try:
        made = await create(workspace.store.schedules, when, replace(request, text=task.strip(), origin=origin))
    except BadWhen as bad:
        raise ToolError(f"Not scheduled: {bad.code.replace('_', ' ')}. {FORMS}") from None
    times = "; ".join(f"{time:%A %Y-%m-%d %H:%M}" for time in upcoming(made, request.zone, 3))
    return f"Schedule {made.id} is set. Next: {times} ({request.zone}). The user can change it with /schedules."
