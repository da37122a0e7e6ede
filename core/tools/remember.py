"""Keeping what the user says should hold from now on."""

from core.ports import MAX_LESSON, NewLesson
from core.tools.base import ChatTool, ToolError, Workspace


@ChatTool
async def remember(workspace: Workspace, text: str) -> str:
    """Keep a rule or fact that the user wants remembered in later conversations, as one whole sentence."""
    if not 0 < len(text := text.strip()) <= MAX_LESSON:
        raise ToolError(f"Give a text of 1 to {MAX_LESSON} characters.")
    request = workspace.request
    if (
        await workspace.store.lessons.add(NewLesson(request.chat, request.user, "told", text, run=workspace.run))
        is None
    ):
        raise ToolError("This chat holds too many lessons. The user can delete some with /forget.")
    return "Remembered."
