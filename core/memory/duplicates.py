"""Whether two lessons are one. Merging two that differ would lose one of them, so any doubt keeps both."""

import re
import unicodedata
from difflib import SequenceMatcher

from core.text.words import words

FILLER = re.compile(
    r"\b(?:please|always|remember(?: that| to)?|note that|make sure(?: to)?|be sure to|the|an|our|is|are)\b|\ba(?= \w)"
    r"|请|记得|记住|注意|务必|一定要|总是|一律|^以后|我们的?|的"
)
TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[a-z]+|[^\s.,!?;:'\"“”‘’。、]")
# Too common to search by, and yet each turns a rule into another.
DECISIVE = re.compile(
    r"\d+(?:\.\d+)?|\b(?:no|not|never|avoid|without|before|after|above|under|over|more|less|only|on|off|up|down)\b"
    r"|n['’]t\b|[不别没勿未非免]"
)
REWORDED = 0.7  # the share of key words in common


def says_the_same(one: str, other: str, *, strictly: bool) -> bool:
    """Strictly, as for a person's words, only filler may differ: one word or sign can make another office or price."""
    if _bare(one) == _bare(other):
        return True
    if strictly or DECISIVE.findall(one.lower()) != DECISIVE.findall(other.lower()):
        return False
    return bool(words(one)) and SequenceMatcher(None, words(one), words(other), autojunk=False).ratio() >= REWORDED


def _bare(text: str) -> list[str]:
    return TOKEN.findall(FILLER.sub(" ", unicodedata.normalize("NFKC", text).lower()))
