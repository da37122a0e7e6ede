"""Tools that turn to a person. They only signal: the run does the waiting."""

from core.domain.errors import ToolError
from core.tools.decorator import tool

MAX_OPTIONS = 8


class Question(Exception):
    def __init__(self, text: str, options: tuple[str, ...]) -> None:
        super().__init__(text)
        self.text = text
        self.options = options


class HandOver(Exception):
    def __init__(self, summary: str) -> None:
        super().__init__(summary)
        self.summary = summary


@tool
async def ask_user(question: str, options: tuple[str, ...] = ()) -> str:
    """Ask the user for something that only they know; options become buttons."""
    if not question.strip() or len(options) > MAX_OPTIONS:
        raise ToolError(f"Give a question, and at most {MAX_OPTIONS} options.")
    raise Question(question, tuple(option for option in options if option.strip()))


@tool
async def hand_over(summary: str) -> str:
    """Pass the request to the human owner when you cannot or may not settle it."""
    raise HandOver(summary)
