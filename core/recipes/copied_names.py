"""Finds the names that a model read in one result and wrote into a later call, such as the best region."""

import re

from core.domain.events import Prepared
from core.domain.trajectory import ToolUse, Trajectory
from core.recipes.binding import sql_of
from core.recipes.calls import DATE, saved_call

TEXT = r"'(?:[^']|'')*'"
# The values that a condition picks. Those that it leaves out are statuses, which stay the same from week to week.
PICKED = re.compile(rf"(?:(?<![!<>])=|(?<!not )\b(?:in\s*\(|i?like))\s*({TEXT}(?:\s*,\s*{TEXT})*)", re.IGNORECASE)
LISTS_VALUES = re.compile(r"\s*select\s+(distinct\b|\*\s+from\s+\S+\s+limit\b)", re.IGNORECASE)


def copied_names(use: ToolUse, trajectory: Trajectory, request: str) -> list[str]:
    """Return the call's names that the user did not give, and that an earlier result or the last answer holds."""
    uses = trajectory.tool_uses()
    earlier = [other for other in uses[: uses.index(use)] if not LISTS_VALUES.match(sql_of(saved_call(other)))]
    read = [other.finished.output for other in earlier if other.finished and other.finished.outcome == "ok"]
    read += [turn.answer for context in trajectory.all(Prepared) for turn in context.history[-1:]]
    given = "\n".join([request, *(lesson.text for lesson in trajectory.lessons)])
    names = [name for name in _names(use) if name and not DATE.match(name)]
    return [name for name in names if _holds("\n".join(read), name) and not _holds(given, name)]


def _names(use: ToolUse) -> list[str]:
    call = saved_call(use)
    if sql := sql_of(call) or (call.tool == "report" and call.arguments.get("where")):
        texts = [text for listed in PICKED.findall(sql) for text in re.findall(TEXT, listed)]
        return [text[1:-1].replace("''", "'").strip("%") for text in texts]
    if call.tool == "report":
        return []
    return [value for value in call.arguments.values() if isinstance(value, str)]


def _holds(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text, re.IGNORECASE))
