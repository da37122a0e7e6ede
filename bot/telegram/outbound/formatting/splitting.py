"""Splits styled text into messages that are short enough for Telegram."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bot.telegram.outbound.formatting.styled import STRUCTURE, Mark, StyledText
from bot.views.chat_message import utf16_length

MAX_UNITS = 4096
MAX_ENTITIES = 100
MAX_ENTITY_BYTES = 6000  # of addresses and languages; Telegram refuses at about 9500, overhead included

_BLANK = re.compile(r"[\s\u200b-\u200f\u202e\u2800\ufeff]*")  # Telegram counts these invisible characters as empty
_SPACE = re.compile(r"\s*")

# Best first. An unindented line beats an indented one, whose indentation Telegram would trim.
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n\n(?=\S)", r"\n(?=\S)", r"\n", r"[.!?] |[。！？]+[”’」）]?", r"[ ，；、]")
]
_JOINER = "\u200d"
_MODIFIER = re.compile("[\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")  # joiner, skin tones, flag tags
_FLAG_LETTERS = re.compile("[\U0001f1e6-\U0001f1ff]*")
_LONGEST_CLUSTER = 32


@dataclass(frozen=True)
class MessagePart:
    text: str
    entities: tuple[dict[str, Any], ...]  # Bot API MessageEntity objects, with UTF-16 offsets


def split(styled: StyledText) -> list[MessagePart]:
    text = styled.text.rstrip()
    entities = (mark for mark in styled.marks if mark.kind not in STRUCTURE)
    visible = (mark for mark in entities if not _SPACE.fullmatch(styled.text, mark.start, mark.end))
    marks = deque(sorted(visible, key=lambda mark: (mark.start, -mark.end)))
    parts = []
    start = 0
    # Parts are trimmed here, as Telegram would trim them, so that offsets need no mending there.
    while (start := _after_space(text, start)) < len(text):
        limit = _entity_limit(marks, start, _length_limit(text, start))
        end = limit if limit == len(text) else _best_cut(text, start, limit)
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


def _best_cut(text: str, start: int, limit: int) -> int:
    """Return a position after `start` and at most `limit`, in the later half so that parts stay large."""
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, (start + limit) // 2, limit)]
        if ends:
            return ends[-1]
    nearby = range(limit, max(start, limit - _LONGEST_CLUSTER), -1)
    return next((cut for cut in nearby if not _inside_cluster(text, start, cut)), limit)


def _inside_cluster(text: str, start: int, cut: int) -> bool:
    """Whether the characters on both sides of the cut are drawn as one."""
    if text[cut - 1] == _JOINER or _MODIFIER.match(text, cut) or unicodedata.category(text[cut]).startswith("M"):
        return True
    flag_letters = _FLAG_LETTERS.findall(text[start : cut + 1][::-1])[0]
    return len(flag_letters) > 0 and len(flag_letters) % 2 == 0  # a flag is a pair of letters
