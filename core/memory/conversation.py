"""The conversation as a run sees it. When it grows long, a summary takes the place of its older turns."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from core.domain.events import PastTurn
from core.domain.messages import Message
from core.domain.ports import Conversations
from core.domain.records import Conversation, RunRecord
from core.models.tokens import estimate
from core.models.window import excerpt
from core.prompts import prompt_text

SUMMARISE_AT, KEPT_TURNS = 12, 6  # so that one request in seven pays for a summary
MAX_TURNS = 100
TURN_TOKENS = 1500
SUMMARY_TOKENS = 600
CLIPPED_TURN_TOKENS = 40

AskSummariser = Callable[[Sequence[Message]], Awaitable[str]]  # returns "" if the model fails


async def load_conversation(store: Conversations, run: RunRecord, window: int, ask: AskSummariser) -> Conversation:
    """Return the turns before this run, and summarise the older ones if they are too many or too long."""
    stored = await store.before(run, MAX_TURNS)
    turns = [_clipped(turn, TURN_TOKENS) for turn in stored.turns]
    fits = len(turns) <= SUMMARISE_AT and _size(turns) <= window // 2
    if fits or len(turns) <= 1:
        return replace(stored, turns=tuple(turns))

    kept = turns[-KEPT_TURNS:]
    while len(kept) > 1 and _size(kept) > window // 4:
        del kept[0]
    older = turns[: -len(kept)]
    since = stored.since or turns[0].run
    room = min(SUMMARY_TOKENS, window // 8)
    summary = excerpt(await ask(_summary_prompt(stored.summary, older, window)), room)
    if summary:
        await store.summarise(since, older[-1].run, summary)
    else:  # nothing is stored, so the next request tries again
        clipped = [_as_text(_clipped(turn, CLIPPED_TURN_TOKENS)) for turn in older]
        summary = excerpt("\n".join([stored.summary, *clipped]).strip(), 2 * room)
    return Conversation(summary, since, tuple(kept))


def _summary_prompt(earlier: str, turns: Sequence[PastTurn], window: int) -> list[Message]:
    messages = [Message("system", prompt_text("summariser", "system"))]
    if earlier:
        messages.append(Message("user", prompt_text("summariser", "earlier", summary=earlier)))
    tokens_each = window // 4 // len(turns)
    messages += [Message("user", _as_text(_clipped(turn, tokens_each)), "material") for turn in turns]
    return [*messages, Message("user", prompt_text("summariser", "now"))]


def _clipped(turn: PastTurn, tokens: int) -> PastTurn:
    request, answer, quote = (excerpt(text, tokens) for text in (turn.request, turn.answer, turn.quote))
    return replace(turn, request=request, answer=answer, quote=quote)


def _size(turns: Sequence[PastTurn]) -> int:
    return sum(estimate(turn.request + turn.answer) for turn in turns)


def _as_text(turn: PastTurn) -> str:
    return f"User: {turn.request}\nAssistant: {turn.answer}"
