"""Keeping what the user says should hold from now on."""

from core.domain.errors import ToolError
from core.domain.records import MAX_LESSON, NewLesson
from core.memory.lesson_merging import add_lesson
from core.routing.patterns import REMEMBER
from core.tools.decorator import ToolContext, builtin


@builtin(
    order=150,
    available=lambda request: request.attended and request.memory and request.learn,
    cue=f"(?a){REMEMBER.pattern}|remember|记住",
    trusted_output=True,
    lasting=True,
)
async def remember(context: ToolContext, text: str) -> str:
    """Keep a rule or fact that the user wants remembered in later conversations, as one whole sentence."""
    if not 0 < len(text := text.strip()) <= MAX_LESSON:
        raise ToolError(f"Give a text of 1 to {MAX_LESSON} characters.")
    request = context.request
    lesson = NewLesson(request.chat, request.user, "told", text, run=context.run, speaker=request.name)
    if await add_lesson(context.store.lessons, lesson) is None:
        raise ToolError("This chat holds too many lessons. The user can delete some with /forget.")
    return "Remembered."
