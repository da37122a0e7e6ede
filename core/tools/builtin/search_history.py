"""Searching what was asked and answered earlier in this chat."""

from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.events import PastTurn
from core.domain.records import Request
from core.domain.trajectory import Trajectory
from core.memory.speakers import name_speakers, with_speaker
from core.models.window import excerpt
from core.routing.instruction import read
from core.routing.recall import EARLIER_TALK
from core.tools.decorator import ToolContext, builtin
from core.tools.invoke import call_text

MAX_TURNS, MAX_SMALL_MODEL_TURNS = 5, 3
TEXT_TOKENS, SMALL_MODEL_TEXT_TOKENS = 400, 120  # of a request, of its answer, and of its calls
NO_MATCH = "Nothing earlier in this chat matches. Try other words, or an empty query for the latest turns."


def _may_help(request: Request, small_model: bool, plans: bool) -> bool:
    return request.conversation or read(request.text).has(EARLIER_TALK)


@builtin(
    order=125,
    available=lambda request: request.sees_earlier_runs,
    relevant=_may_help,
    cue=f"(?a){EARLIER_TALK.pattern}",
    reads_context=True,
)
async def search_history(context: ToolContext, query: str) -> str:
    """Find what was said earlier in this chat, in past conversations too, by key words."""
    limit = MAX_SMALL_MODEL_TURNS if context.small_model else MAX_TURNS
    turns = await context.store.conversations.search(context.request, query, limit)
    _, in_order = name_speakers(context.request, sorted(turns, key=lambda turn: turn.run))
    return "\n\n".join([await _described(context, turn) for turn in in_order]) or NO_MATCH


async def _described(context: ToolContext, turn: PastTurn) -> str:
    record, request = await context.store.runs.get(turn.run), context.request
    if record is None:  # erased meanwhile
        return ""
    tokens = SMALL_MODEL_TEXT_TOKENS if context.small_model else TEXT_TOKENS
    sent = datetime.fromtimestamp(record.created, ZoneInfo(request.zone))
    place = "" if record.request.topic == request.topic else ", in another topic"
    asked = with_speaker(turn.speaker, excerpt(turn.request, tokens, f"request{turn.run}"))
    lines = [
        f"Run #{turn.run}, {sent:%A %Y-%m-%d %H:%M}{place}",
        f"User: {asked}",
        f"Assistant: {excerpt(turn.answer, tokens, f'run{turn.run}')}",
    ]
    if turn.used_tools and not context.small_model:
        uses = Trajectory(record, await context.store.runs.events(turn.run)).tool_uses()
        calls = [call_text(use.started) for use in uses if use.finished and use.finished.outcome == "ok"]
        lines.append(f"Calls: {excerpt('; '.join(calls), tokens)}")
    return "\n".join(lines)
