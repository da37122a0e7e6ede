"""Keeping a prompt inside the model's window without losing the task or parting a call from its result."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.messages import Message, Purpose
from core.models.tokens import estimate, estimate_prompt

SMALLEST_EXCERPT = 100  # tokens
SHORT_RESULT = 2000  # tokens
DIGITS = "0123456789.,"


def excerpt(text: str, tokens: int) -> str:
    """Return the start and the end of a text, with a note of what is left out."""
    if estimate(text) <= tokens:
        return text
    data, kept = text.encode("utf-8", "replace"), max(tokens * 3 - 45, 40)
    # Never cut inside a number, which would read as a different one.
    head = data[: kept * 3 // 4].decode("utf-8", "ignore").rstrip(DIGITS)
    tail = data[-(kept // 4) :].decode("utf-8", "ignore").lstrip(DIGITS)
    return f"{head}\n[… {len(text) - len(head) - len(tail)} characters left out …]\n{tail}"


def fit(messages: Sequence[Message], tokens: int, *, small_model: bool = False) -> list[Message]:
    """Fit the messages by dropping, in turn: old conversation, the middle of long texts, examples, the oldest steps."""
    one_result = min(tokens // 4, SHORT_RESULT) if small_model else tokens // 3
    one_result, allowance = max(one_result, SMALLEST_EXCERPT), tokens
    kept = _shortened(messages, one_result, allowance)
    while estimate_prompt(kept) > tokens:
        if shorter := _without_oldest(kept, "history"):
            kept = shorter
        elif allowance > SMALLEST_EXCERPT:
            allowance = max(allowance * 3 // 4, SMALLEST_EXCERPT)
            recent = [message for message in messages if message.purpose != "history"]
            kept = _shortened(recent, min(one_result, allowance), allowance)
        elif any(message.purpose == "example" for message in kept):
            kept = [message for message in kept if message.purpose != "example"]
        elif sum(message.purpose == "work" for message in kept) > 1:
            kept = _without_oldest(kept, "work")
        else:
            break  # little but the task is left; the estimate errs high, so the endpoint has the last word
    return kept


def _shortened(messages: Sequence[Message], result: int, material: int) -> list[Message]:
    limits = {"result": result, "material": material, "lessons": material}
    texts = (excerpt(one.text, limits[one.purpose]) if one.purpose in limits else one.text for one in messages)
    return [one if text is one.text else replace(one, text=text) for one, text in zip(messages, texts, strict=True)]


def _without_oldest(messages: list[Message], purpose: Purpose) -> list[Message]:
    """Drop the oldest exchange whole: a request with its answer, or a step with its results."""
    start = next((index for index, message in enumerate(messages) if message.purpose == purpose), None)
    if start is None:
        return []
    end = start + 1
    while end < len(messages) and _continues(messages[end], purpose):
        end += 1
    return messages[:start] + messages[end:]


def _continues(message: Message, purpose: Purpose) -> bool:
    if purpose == "history":
        return message.purpose == "history" and message.role == "assistant"
    return message.purpose == "result"
