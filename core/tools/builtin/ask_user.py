"""Asking the user a question. The tool only raises it: the run waits for the answer."""

from core.domain.errors import AskUser, ToolError
from core.tools.decorator import builtin

MAX_OPTIONS = 8


@builtin(
    order=130,
    available=lambda request: request.attended,
    small_models="with_owner_tools",
    trusted_output=True,
    asks_user=True,
)
async def ask_user(question: str, options: tuple[str, ...] = ()) -> str:
    """Ask the user for something that only they know; options become buttons."""
    if not question.strip() or len(options) > MAX_OPTIONS:
        raise ToolError(f"Give a question, and at most {MAX_OPTIONS} options.")
    raise AskUser(question, tuple(option for option in options if option.strip()))
