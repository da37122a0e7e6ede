"""Finds a table's caption, and the text around it that may state its unit."""

import re
from collections.abc import Sequence

from core.files.tables.unit_notes import IN_A_SENTENCE, is_unit_note

LONGEST_TITLE = 100
LINES_ABOVE = 4

_CAPTION = re.compile(r"(?:Table|附?表格?) ?[\d一二三四五六七八九十]", re.I)
_CONTINUATION = re.compile(
    r"[(（]?[续續]上?表.{0,8}|(?:Table|表) ?\d.*[(（, ](?:continued|cont['’]d|cont\.|[续續])[)）]?", re.I
)
_NOTE = re.compile(r"注[:：]|notes?:", re.I)
_AMOUNT = re.compile(r"\d ?[余多]?[十百千万亿]+[美欧日港]?元")


def caption_among(above: Sequence[str]) -> str:
    """Return the nearest of the paragraphs above a table that starts like "Table 1", or ""."""
    return next((text for text in reversed(_short_lines(above)) if _CAPTION.match(text)), "")


def says_continued(above: Sequence[str]) -> bool:
    """Whether nothing but a line such as "Table 1 (continued)" or 续表 stands between two tables."""
    return len(above) == 1 and len(above[0]) <= LONGEST_TITLE and bool(_CONTINUATION.fullmatch(above[0]))


def notes_above(above: Sequence[str]) -> list[str]:
    """Return the line right above a table, and those near it that speak of units in so many words."""
    lines = _short_lines(above)
    if lines:
        return [text for text in lines[:-1] if IN_A_SENTENCE.search(text.lower().replace("：", ":"))] + lines[-1:]
    # A long sentence that leads to a table may end with "(in millions):".
    return [found for text in above[-1:] for found in re.findall(r"[(（]([^()（）]{1,60})[)）] ?[:：]$", text)]


def is_note_below(text: str) -> bool:
    """Whether the paragraph after a table states that table's unit. Without "Note:", it may belong to the next."""
    return bool(_NOTE.match(text)) and is_unit_note(_NOTE.sub("", text, count=1))


def without_amounts(text: str) -> str:
    """Remove amounts such as 3.5万元, whose unit is their own and not the table's."""
    return _AMOUNT.sub(" ", text)


def _short_lines(above: Sequence[str]) -> list[str]:
    """Return the last paragraphs, back to the nearest one that is too long for a title."""
    lines: list[str] = []
    for text in above[-LINES_ABOVE:]:
        lines = [*lines, text] if len(text) <= LONGEST_TITLE else []
    return lines
