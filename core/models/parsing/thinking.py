"""Separates what a model says from the thinking that some servers leave in its text."""

import re
from collections.abc import Sequence

_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_CLOSING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_SPELLINGS = ("<think>", "<thinking>", "</think>", "</thinking>")
_CODE_OR_TAG = re.compile(
    r"""
      (?:^|(?<=think>)|(?<=thinking>)) [ \t]*+ (?P<fence>`{3,}+|~{3,}+) (?s:.*?) (?:(?P=fence)|(?P<open_fence>\Z))
    | (?<!`) (?P<ticks>`{1,3}+) (?!`) (?: .*? (?<!`)(?P=ticks)(?!`) | (?P<open_span>(?=.*\Z)) )
    | (?P<opening><think(?:ing)?>)
    | (?P<closing></think(?:ing)?>)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def visible(text: str, *, partial: bool = False) -> str:
    """Return the text without its thinking. If `partial`, also hold back an ending that could become a tag."""
    shown, _ = _scan(text, partial)
    return shown


def has_lone_closing_tag(text: str) -> bool:
    """True when a chat template opened the thinking, so that the model wrote only its end."""
    _, lone = _scan(text, partial=False)
    return lone


def without_start_of(text: str, *markers: str) -> str:
    """Drop an ending that more text could turn into one of the markers."""
    for size in range(min(len(text), max(map(len, markers), default=0)), 0, -1):
        ending = text[-size:].lower()
        if any(len(marker) > size and marker.lower().startswith(ending) for marker in markers):
            return text[:-size]
    return text


def before_stop(text: str, stops: Sequence[str]) -> str:
    """Return the text up to the first stop sequence, or all of it."""
    return text[: min((text.index(stop) for stop in stops if stop in text), default=None)]


def _scan(text: str, partial: bool) -> tuple[str, bool]:
    """Return the visible text, and whether a closing tag came with no opening one."""
    if "<" not in text:
        return text, False
    kept: list[str] = []
    start = position = 0
    end = len(text)
    lone = False
    while found := _CODE_OR_TAG.search(text, position):
        position = found.end()
        if found["opening"]:
            kept.append(text[start : found.start()])
            start = position = _end_of_block(text, position)
        elif found["closing"]:
            lone = lone or start == 0
            kept, start = [], position
        elif found["open_span"] is not None and partial:
            # Whether a tag here is only mentioned depends on a backtick that has not arrived.
            end = tag.start() if (tag := _TAG.search(text, position)) else end
            break
        elif found["open_fence"] is not None and (tag := _TAG.search(text, found.start())) and tag[1]:
            # Thinking can leave a fence open, which must not disguise its closing tag.
            if partial:
                end = tag.start()
                break
            position = tag.start()
    rest = text[start:end]
    shown = "".join(kept) + (without_start_of(rest, *_SPELLINGS) if partial else rest)
    thought_first = start > 0 and not (kept and kept[0].strip())
    return shown.lstrip() if thought_first else shown, lone


def _end_of_block(text: str, start: int) -> int:
    """Return where the thinking ends. Its markup is often unbalanced, so only a tag in inline code is skipped."""
    for tag in _CLOSING.finditer(text, start):
        line = max(start, text.rfind("\n", start, tag.start()))
        if not (text.startswith("`", tag.end()) and text.count("`", line, tag.start()) % 2):
            return tag.end()
        start = tag.end() + 1
    return len(text)
