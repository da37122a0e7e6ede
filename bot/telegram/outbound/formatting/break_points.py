"""Finds where to split a text that is too long for one message."""

import re
import unicodedata

# Best first. An unindented line beats an indented one, whose indentation Telegram would trim.
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n\n(?=\S)", r"\n(?=\S)", r"\n", r"[.!?] |[。！？]+[”’」）]?", r"[ ，；、]")
]
_JOINER = "\u200d"
_MODIFIER = re.compile("[\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")  # joiner, skin tones, flag tags
_FLAG_LETTERS = re.compile("[\U0001f1e6-\U0001f1ff]*")
_LONGEST_CLUSTER = 32


def best_cut(text: str, start: int, limit: int) -> int:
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
