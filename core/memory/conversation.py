"""The conversation as a run sees it. When it grows long, a summary takes the place of its older turns."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from core.domain.events import PastTurn
from core.domain.messages import Message
from core.domain.ports import Conversations
from core.domain.records import Conversation, RunRecord
from core.memory.speakers import name_speakers, with_speaker
from core.models.tokens import estimate
from core.models.window import excerpt
from core.prompts import prompt_text

SUMMARISE_AT, KEPT_TURNS = 12, 6  # so that one request in seven pays for a summary
MAX_TURNS = 100
TURN_TOKENS = 1500  # of a request or an answer, or more in a large window
SUMMARY_TOKENS = 600
CLIPPED_TURN_TOKENS = 40

AskSummariser = Callable[[Sequence[Message]], Awaitable[str]]  # returns "" if the model fails


async def load_conversation(store: Conversations, run: RunRecord, window: int, ask: AskSummariser) -> Conversation:
    """Return the turns before this run, and summarise the older ones if they are too many or too long."""
    stored = await store.before(run, MAX_TURNS)
    speaker, named = name_speakers(run.request, stored.turns)
    turns = [_clipped(turn, max(TURN_TOKENS, window // 16), marked=True) for turn in named[:-1]]
    turns += [_clipped(turn, max(TURN_TOKENS, window // 2), marked=True) for turn in named[-1:]]
    fits = len(turns) <= SUMMARISE_AT and _size(turns[:-1]) <= max(window // 2 - _size(turns[-1:]), window // 8)
    if fits or len(turns) <= 1:
        return replace(stored, turns=tuple(turns), speaker=speaker)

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
    return Conversation(summary, since, tuple(kept), speaker)


def _summary_prompt(earlier: str, turns: Sequence[PastTurn], window: int) -> list[Message]:
    messages = [Message("system", prompt_text("summariser", "system"))]
    if earlier:
        messages.append(Message("user", prompt_text("summariser", "earlier", summary=earlier)))
    tokens_each = window // 4 // len(turns)
    messages += [Message("user", _as_text(_clipped(turn, tokens_each)), "material") for turn in turns]
    if any(turn.speaker for turn in turns):
        messages.append(Message("user", prompt_text("summariser", "group")))
    return [*messages, Message("user", prompt_text("summariser", "now"))]


def _clipped(turn: PastTurn, tokens: int, *, marked: bool = False) -> PastTurn:
    """With `marked`, a cut says where `read_more` finds the rest."""
    request = excerpt(turn.request, tokens, f"request{turn.run}" if marked else "")
    answer = excerpt(turn.answer, tokens, f"run{turn.run}" if marked else "")
    return replace(turn, request=request, answer=answer, quote=excerpt(turn.quote, tokens))


def _size(turns: Sequence[PastTurn]) -> int:
    return sum(estimate(turn.request + turn.answer) for turn in turns)


def _as_text(turn: PastTurn) -> str:
    return f"User: {with_speaker(turn.speaker, turn.request)}\nAssistant: {turn.answer}"
