"""The key words by which lessons are recalled. Each weighs 1, unless vocabulary.txt gives it less.

The stems are stored in the index of lessons, so a change to the stemming rules needs a migration that rebuilds it.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from core.text.numbers import CHINESE_NUMERALS
from core.text.words import MAX_TEXT, WORD, character_pairs, search_form

MAX_KEYWORDS = 150
OVERLAP_FACTOR = 0.5  # for each character of a Chinese pair that belongs to a listed word beside it

NUMBER = re.compile(rf"\d+(?:st|nd|rd|th|am|pm)?|[{CHINESE_NUMERALS}]+|百分")
PLURAL = re.compile(r"(?<=\w\w[^s])s$")
TENSE = re.compile(r"(\w*[aeiouy]\w*?)(?:(?<!e)ed|ing)")
SHORT = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")  # such a stem needs its final e: "plan" is not "plane"
ENDING = re.compile(r"(?<=\w{4})(?:ation|ate|at|(?<=[st])ion|ment)$|(?<=\w\w)e$")
DOUBLED = re.compile(r"(?<=\w\w)([^aeiousf])\1$")


def keywords(text: str) -> dict[str, float]:
    """Return the weights of the text's English stems and pairs of Chinese characters, heaviest first."""
    found: dict[str, float] = {}
    for chinese, word in WORD.findall(search_form(text[:MAX_TEXT])[:MAX_TEXT]):
        for term, weight in _chinese_terms(chinese) if chinese else _english_terms(word[:40]):
            if weight > found.get(term, 0) and not NUMBER.fullmatch(term):
                found[term] = weight
    return dict(sorted(found.items(), key=lambda entry: -entry[1])[:MAX_KEYWORDS])


def _english_terms(word: str) -> Iterator[tuple[str, float]]:
    if len(word) > 1:
        listed, singular = _vocabulary(), PLURAL.sub("", word)
        # One ending at a time: "takings" is no form of "take".
        forms = (word, singular, re.sub("ie[sd]$", "y", word), word.removesuffix("es"), _without_tense(word))
        yield _stem(singular), next((listed[form] for form in forms if form in listed), 1)


def _without_tense(word: str) -> str:
    inflected = TENSE.fullmatch(word)
    if not inflected:
        return word
    root = inflected[1]
    if SHORT.fullmatch(root):
        return root + "e"
    return next((form for form in (root, root + "e", DOUBLED.sub(r"\1", root)) if form in _vocabulary()), root)


def _stem(singular: str) -> str:
    word = _without_tense(singular)
    if not SHORT.fullmatch(word.removesuffix("e")):
        word = re.sub("us$", "u", ENDING.sub("", word))  # "statuses" must end up as "status" does
    return re.sub("y$", "i", DOUBLED.sub(r"\1", word))


def _chinese_terms(run: str) -> Iterator[tuple[str, float]]:
    """Yield each pair with its weight. One that overlaps a listed word or holds a particle is probably no word."""
    listed = _vocabulary()
    pairs = character_pairs(run)
    for before, pair, after in zip(["", *pairs], pairs, [*pairs[1:], ""], strict=False):
        overlaps = (before in listed) + (after in listed)
        yield pair, listed.get(pair, listed.get(pair[0], 1) * listed.get(pair[1], 1) * OVERLAP_FACTOR**overlaps)


@cache
def _vocabulary() -> dict[str, float]:
    text = re.sub("#.*", "", files("core.text").joinpath("vocabulary.txt").read_text(encoding="utf-8"))
    groups = (group.split() for group in text.split("=")[1:])
    return {word: float(weight) for weight, *words in groups for word in words}
