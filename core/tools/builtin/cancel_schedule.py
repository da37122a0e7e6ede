"""Deleting one of the schedules that the user has in this chat."""

from core.domain.errors import ToolError
from core.tools.builtin.list_schedules import CUE, is_about_schedules, listing, own_schedules, summary
from core.tools.builtin.schedule import may_schedule
from core.tools.decorator import ToolContext, builtin


@builtin(order=162, available=may_schedule, relevant=is_about_schedules, cue=CUE, trusted_output=True, lasting=True)
async def cancel_schedule(context: ToolContext, number: int) -> str:
    """Cancel a reminder or scheduled task. Get its number from list_schedules first."""
    own = await own_schedules(context)
    # Numbers are never reused, so a call that is repeated after a crash cancels nothing else.
    chosen = next((one for one in own if one.id == number), None)
    if chosen is None:
        rest = listing(own, context.request)
        raise ToolError(f"The user has no schedule {number} here; it may be cancelled already.\n{rest}")
    await context.store.schedules.delete(chosen.id)
    return f"Cancelled. {summary(chosen, context.request.language)}"
