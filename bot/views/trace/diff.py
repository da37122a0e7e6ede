"""Diffs between two drafts or two plans."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from core.text.language import HAN

Change = tuple[Literal["same", "del", "ins"], str]

# Matching is worse than quadratic, so beyond these limits a passage is shown as replaced whole.
MAX_SENTENCES = 1000
MAX_WORD_PAIRS = 1_000_000

_SENTENCE = re.compile(r".+?(?:[\n。！？]|[.!?](?= )|\Z)", re.DOTALL)
_WORD = re.compile(rf" ?(?:[^\W{HAN}]+(?:[.,]\d+)*|.)", re.DOTALL)  # a figure is one word, and so is each 字


def text_changes(old: str, new: str) -> list[Change]:
    """Return a word-level diff. Sentences are matched first, which leaves few words to compare."""
    before, after = _SENTENCE.findall(old), _SENTENCE.findall(new)
    changes: list[Change] = []
    pairs_left = MAX_WORD_PAIRS
    for removed, added in _aligned(before, after) if max(len(before), len(after)) <= MAX_SENTENCES else [(old, new)]:
        words = (_WORD.findall(removed), _WORD.findall(added)) if removed != added else ([], [])
        if 0 < (pairs := len(words[0]) * len(words[1])) <= pairs_left:
            pairs_left -= pairs
            changes += piece_changes(*words)
        else:
            changes += _changed(removed, added)
    return changes


def piece_changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    return [change for removed, added in _aligned(old, new) for change in _changed(removed, added)]


def _aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[start:end]), "".join(new[new_start:new_end])


def _changed(removed: str, added: str) -> list[Change]:
    same = removed if removed == added else " " if removed[:1] == added[:1] == " " else ""
    changes: list[Change] = [("same", same), ("del", removed[len(same) :]), ("ins", added[len(same) :])]
    return [(kind, text) for kind, text in changes if text]
