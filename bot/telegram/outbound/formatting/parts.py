"""StyledText text, divided into messages that Telegram accepts."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bot.telegram.outbound.formatting.break_points import best_cut
from bot.telegram.outbound.formatting.styled import Mark, StyledText
from bot.views.chat_message import utf16_length

MAX_UNITS = 4096
MAX_ENTITIES = 100
MAX_ENTITY_BYTES = 6000  # of addresses and languages; Telegram refuses at about 9500, overhead included

_BLANK = re.compile(r"[\s\u200b-\u200f\u202e\u2800\ufeff]*")  # Telegram counts these invisible characters as empty
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class MessagePart:
    text: str
    entities: tuple[dict[str, Any], ...]  # Bot API MessageEntity objects, with UTF-16 offsets


def split(styled: StyledText) -> list[MessagePart]:
    text = styled.text.rstrip()
    visible = (mark for mark in styled.marks if not _SPACE.fullmatch(styled.text, mark.start, mark.end))
    marks = deque(sorted(visible, key=lambda mark: (mark.start, -mark.end)))
    parts = []
    start = 0
    # Parts are trimmed here, as Telegram would trim them, so that offsets need no mending there.
    while (start := _after_space(text, start)) < len(text):
        limit = _entity_limit(marks, start, _length_limit(text, start))
        end = limit if limit == len(text) else best_cut(text, start, limit)
        inside = []
        while marks and marks[0].start < end:
            inside.append(marks.popleft())
        if not _BLANK.fullmatch(text, start, end):
            parts.append(_part(text[start:end].rstrip(), start, inside))
        start = _after_space(text, end)
        marks.extendleft(mark for mark in reversed(inside) if mark.end > start)
    return parts


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _length_limit(text: str, start: int) -> int:
    fitting = text[start : start + MAX_UNITS].encode("utf-16-le")[: 2 * MAX_UNITS]
    return start + len(fitting.decode("utf-16-le", "ignore"))  # ignoring half a surrogate pair at the end


def _entity_limit(marks: Iterable[Mark], start: int, limit: int) -> int:
    """Return `limit`, or the start of the first mark that would exceed Telegram's limits on entities."""
    size = 0
    for count, mark in enumerate(marks, 1):
        size += sum(len(detail.encode()) for detail in mark.details.values())
        if mark.start >= limit:
            break
        if mark.start > start and (count > MAX_ENTITIES or size > MAX_ENTITY_BYTES):
            return mark.start
    return limit


def _part(text: str, origin: int, marks: list[Mark]) -> MessagePart:
    entities = []
    for mark in marks:
        start, end = max(mark.start - origin, 0), max(mark.end - origin, 0)
        if covered := text[start:end]:
            offset, length = utf16_length(text[:start]), utf16_length(covered)
            entities.append({"type": mark.kind, "offset": offset, "length": length, **mark.details})
    return MessagePart(text, tuple(entities))
