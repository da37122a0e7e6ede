"""Keeping a prompt inside the model's window without losing the task or parting a call from its result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.domain.messages import Message, Purpose
from core.models.tokens import estimate, estimate_prompt

SMALLEST_EXCERPT = 100  # tokens
SHORT_RESULT = 2000  # tokens
DIGITS = "0123456789.,"
SOURCE_MARK = " left out (source "
OVERLAP = 100  # characters; a message may have a label before its source's text, so the offset errs early
MAX_SOURCES_NAMED = 6


def excerpt(text: str, tokens: int, source: str = "") -> str:
    """Return the start and the end of a text, with a mark that says what is left out and where it can be read."""
    if estimate(text) <= tokens:
        return text
    mark_bytes = 45 + (len(source) + 26 if source else 0)
    data, kept = text.encode("utf-8", "replace"), max(tokens * 3 - mark_bytes, 40)
    # Never cut inside a number, which would read as a different one.
    head = data[: kept * 3 // 4].decode("utf-8", "ignore").rstrip(DIGITS)
    tail = data[-(kept // 4) :].decode("utf-8", "ignore").lstrip(DIGITS)
    gap = f"{SOURCE_MARK}{source}, offset {max(len(head) - OVERLAP, 0)})" if source else " left out"
    return f"{head}\n[… {len(text) - len(head) - len(tail)} characters{gap} …]\n{tail}"


def has_gaps(messages: Iterable[Message]) -> bool:
    """Whether text is left out that `read_more` can fetch."""
    return any(SOURCE_MARK in message.text for message in messages)


def fit(messages: Sequence[Message], tokens: int, *, small_model: bool = False) -> list[Message]:
    """Fit the messages into `tokens`, and mark what is left out.

    These give way in turn: all turns of the conversation but the last, the middle of the longest texts, the examples,
    the last turn, and the model's own oldest steps.
    """
    one_result = min(tokens // 4, SHORT_RESULT) if small_model else tokens // 3
    one_result, allowance = max(one_result, SMALLEST_EXCERPT), tokens
    turns, steps = _exchanges(messages, "history"), _exchanges(messages, "work")
    examples = [index for index, message in enumerate(messages) if message.purpose == "example"]
    dropped: set[int] = set()
    shortened = _shortened(messages, one_result, allowance)
    while estimate_prompt(kept := _without(shortened, dropped)) > tokens:
        if len(turns) > 1:
            dropped.update(turns.pop(0))
        elif allowance > SMALLEST_EXCERPT:
            allowance = max(allowance * 3 // 4, SMALLEST_EXCERPT)
            shortened = _shortened(messages, min(one_result, allowance), allowance)
        elif not dropped.issuperset(examples):
            dropped.update(examples)
        elif turns:
            dropped.update(turns.pop())
        elif len(steps) > 1:
            dropped.update(steps.pop(0))
        else:
            break  # little but the task is left; the estimate errs high, so the endpoint has the last word
    return kept


def _shortened(messages: Sequence[Message], result: int, other: int) -> list[Message]:
    limits = {"result": result, "material": other, "lessons": other, "history": other}
    shortened = []
    for message in messages:
        if message.purpose in limits and estimate(message.text) > limits[message.purpose]:
            shortened.append(replace(message, text=excerpt(message.text, limits[message.purpose], message.source)))
        else:
            shortened.append(message)
    return shortened


def _exchanges(messages: Sequence[Message], purpose: Purpose) -> list[list[int]]:
    """Return the positions of what is dropped together: a request with its answer, or a step with its results."""
    exchanges: list[list[int]] = []
    for index, message in enumerate(messages):
        if exchanges and exchanges[-1][-1] == index - 1 and _continues(message, purpose):
            exchanges[-1].append(index)
        elif message.purpose == purpose:
            exchanges.append([index])
    return exchanges


def _continues(message: Message, purpose: Purpose) -> bool:
    if purpose == "history":
        return message.purpose == "history" and message.role == "assistant"
    return message.purpose == "result"


def _without(messages: Sequence[Message], dropped: set[int]) -> list[Message]:
    """Return the other messages, with one mark in place of the dropped turns and one in place of the dropped steps."""
    marks = {}
    for name, purposes in (("turns", ("history",)), ("steps", ("work", "result"))):
        positions = [index for index in sorted(dropped) if messages[index].purpose in purposes]
        if positions:
            marks[positions[0]] = _mark(name, [messages[index] for index in positions])
    return [marks.get(index, one) for index, one in enumerate(messages) if index in marks or index not in dropped]


def _mark(name: str, dropped: Sequence[Message]) -> Message:
    # An answer's source gives its request too.
    sources = [one.source for one in dropped if one.source and (one.role, one.purpose) != ("user", "history")]
    gap = f"{SOURCE_MARK}{', '.join(sources[-MAX_SOURCES_NAMED:])})" if sources else " left out"
    return Message("user", f"[… earlier {name}{gap} …]")
