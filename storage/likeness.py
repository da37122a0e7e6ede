"""Whether two lessons are one. Merging two that differ would lose one of them, so any doubt keeps both."""

import re
from difflib import SequenceMatcher

from storage.terms import words

# Too common to search by, and yet each turns a rule into another.
DECISIVE = re.compile(
    r"\d+(?:\.\d+)?|\b(?:no|not|never|avoid|without|before|after|above|under|over|more|only)\b|n['’]t\b|[不别没勿未非免]"
)
REWORDED, EXTENDED = 0.7, 0.85  # the share of words in common


def says_the_same(one: str, other: str, *, strictly: bool) -> bool:
    """Strictly, one may only add words to the other: a single changed word can be a different office or customer."""
    first, second = words(one), words(other)
    if not (first and second) or DECISIVE.findall(one.lower()) != DECISIVE.findall(other.lower()):
        return one.casefold() == other.casefold()
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    changes = {change for change, *_ in matcher.get_opcodes()} - {"equal"}
    if strictly:
        return changes in (set(), {"insert"}, {"delete"}) and matcher.ratio() >= EXTENDED
    return matcher.ratio() >= REWORDED
