"""Token counts without a tokenizer, which no endpoint shares."""

import json
from collections.abc import Iterable

from core.domain.messages import Message, ToolSpec

MESSAGE_OVERHEAD = 5
PICTURE_TOKENS = 1000


def estimate(text: str) -> int:
    """Errs high for most tokenizers: three UTF-8 bytes a token, so one a Chinese character."""
    return -(-len(text.encode("utf-8", "replace")) // 3)


def estimate_prompt(messages: Iterable[Message], tools: Iterable[ToolSpec] = ()) -> int:
    total = sum(estimate(f"{spec.name}{spec.description}{json.dumps(spec.parameters)}") for spec in tools)
    for message in messages:
        total += MESSAGE_OVERHEAD + estimate(message.text) + PICTURE_TOKENS * len(message.pictures)
        total += sum(estimate(f"{call.name}{call.arguments}") for call in message.calls)
    return total
