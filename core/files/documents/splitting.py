"""Splits a document's text into passages that are short enough to search and cite."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from core.domain.files import Passage
from core.text.language import HAN_AND_PUNCTUATION

LONGEST = 900
CHINESE_WEIGHT = 2.25  # a character says about as much as this many letters
MAX_HEADING = 200


_IS_CHINESE = re.compile(f"[{HAN_AND_PUNCTUATION}]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_PARAGRAPH = re.compile(r"\n\s*\n|[.!?。！？|] *\n")
_SENTENCE = re.compile(r"""[。！？]+[”’」』）]*|(?<!\n\d)[.!?]["'”’)]*\s(?![a-z])""")
# Where to cut, best first, and the share of a full passage that must come before the cut.
_CUTS = (
    (_PARAGRAPH, 2 / 3),
    (_SENTENCE, 2 / 3),
    (_PARAGRAPH, 1 / 4),
    (_SENTENCE, 1 / 4),
    (re.compile(r"\n"), 1 / 2),
    (re.compile(r"[,;:]\s|[；、]|[，：](?!\d)"), 1 / 2),
    (re.compile(r"(?<!\d)\s|\s(?!\d)"), 1 / 2),
    (re.compile(r"\D(?!\d)"), 1 / 2),
    (re.compile(r"[^\d.,]|,(?!\d{3}\b)"), 0),  # nothing but numbers
)


@dataclass(frozen=True)
class Paragraph:
    text: str
    page: int = 0
    heading: str = ""  # of the section that starts here


def width(text: str) -> float:
    return len(text) + (CHINESE_WEIGHT - 1) * len(_IS_CHINESE.findall(text))


def split(paragraphs: Iterable[Paragraph]) -> list[Passage]:
    return [
        Passage(text, section.page, section.heading)
        for section in _sections(paragraphs)
        for piece in _pieces(_UNPRINTABLE.sub("", section.text))
        if (text := piece.strip())
    ]


def _sections(paragraphs: Iterable[Paragraph]) -> Iterator[Passage]:
    texts: list[str] = []
    page, heading, has_body = 0, "", False
    for paragraph in paragraphs:
        if paragraph.page != page or (paragraph.heading and has_body):  # a heading with nothing under it joins the next
            yield Passage("\n\n".join(texts), page, heading)
            texts, page, has_body = [], paragraph.page, False
        heading = " ".join(_UNPRINTABLE.sub("", paragraph.heading).split())[:MAX_HEADING] or heading
        if text := paragraph.text.strip():
            texts.append(text)
            has_body = has_body or not paragraph.heading
    yield Passage("\n\n".join(texts), page, heading)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while window := text[start : start + LONGEST + 4]:  # the patterns look a little past the cut
        widths = accumulate(CHINESE_WEIGHT if _IS_CHINESE.match(each) else 1 for each in window)
        room = bisect_right(list(widths), LONGEST)
        length = room if room == len(window) else _best_cut(window, room)
        yield window[:length]
        start += length


def _best_cut(window: str, room: int) -> int:
    for pattern, share in _CUTS:
        if ends := [found.end() for found in pattern.finditer(window) if room * share <= found.end() <= room]:
            return ends[-1]
    return room
