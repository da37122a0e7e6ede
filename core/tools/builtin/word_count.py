"""Counting words, which models cannot do by eye."""

import re
from dataclasses import dataclass

from core.text.language import CHINESE
from core.tools.decorator import builtin

_BETWEEN_WORDS = re.compile(r"[\s—–…，。、；：！？]+")


@dataclass(frozen=True)
class Counts:
    words: int  # in scripts other than Chinese
    chinese: int
    characters: int


def count_text(text: str) -> Counts:
    rest, chinese = CHINESE.subn(" ", text)
    words = sum(any(map(str.isalnum, piece)) for piece in _BETWEEN_WORDS.split(rest))
    return Counts(words, chinese, len(text))


@builtin(order=60, small_models="never", trusted_output=True)
def word_count(text: str) -> str:
    """Count the words and characters in a text."""
    counts = count_text(text)
    return f"{counts.words} words, {counts.chinese} Chinese characters, {counts.characters} characters in all"
