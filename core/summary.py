"""The conversation as a run sees it. When it grows long, its older turns are folded into a summary."""

from collections.abc import Sequence
from dataclasses import replace

from core.events import PastTurn
from core.journal import Journal
from core.messages import Message
from core.model_steps import ModelSteps
from core.models.tokens import estimate
from core.models.window import excerpt
from core.ports import Conversation
from core.prompts import wording

FOLD_AT, KEPT_TURNS = 12, 6  # so that one request in seven pays for a summary
MAX_TURNS = 100
TURN_TOKENS = 1500
SUMMARY_TOKENS = 600


async def conversation(journal: Journal) -> Conversation:
    services = journal.services
    window = services.models.profile("executor").window
    stored = await services.store.conversations.before(journal.trajectory.record, MAX_TURNS)
    turns = [_cut(turn, TURN_TOKENS) for turn in stored.turns]
    if len(turns) <= 1 or (len(turns) <= FOLD_AT and _size(turns) <= window // 2):
        return replace(stored, turns=tuple(turns))
    kept = turns[-KEPT_TURNS:]
    while len(kept) > 1 and _size(kept) > window // 4:
        del kept[0]
    older, since = turns[: -len(kept)], stored.since or turns[0].run
    room = min(SUMMARY_TOKENS, window // 8)
    if summary := await _summarise(journal, stored.summary, older, window):
        await services.store.conversations.summarise(since, older[-1].run, summary := excerpt(summary, room))
    else:  # the next request tries again
        summary = excerpt("\n".join([stored.summary, *(_said(_cut(turn, 40)) for turn in older)]).strip(), 2 * room)
    return Conversation(summary, since, tuple(kept))


async def _summarise(journal: Journal, earlier: str, turns: Sequence[PastTurn], window: int) -> str:
    messages = [
        Message("system", wording("summariser", "system")),
        *([Message("user", wording("summariser", "earlier", summary=earlier))] if earlier else []),
        *(Message("user", _said(_cut(turn, window // 4 // len(turns))), "material") for turn in turns),
        Message("user", wording("summariser", "now")),
    ]
    called = await ModelSteps(journal, journal.services.policy.limits).call(
        "summary", "summariser", messages, (), False
    )
    return called.reply.text.strip() if called.reply else ""


def _cut(turn: PastTurn, tokens: int) -> PastTurn:
    request, answer, quote = (excerpt(text, tokens) for text in (turn.request, turn.answer, turn.quote))
    return replace(turn, request=request, answer=answer, quote=quote)


def _size(turns: Sequence[PastTurn]) -> int:
    return sum(estimate(turn.request + turn.answer) for turn in turns)


def _said(turn: PastTurn) -> str:
    return f"User: {turn.request}\nAssistant: {turn.answer}"
