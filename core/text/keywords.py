"""The words of a text, each weighed by how much it says about the topic: 1 unless vocabulary.txt gives less."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from core.text.words import MAX_TEXT, WORD

MAX_KEYWORDS = 150
STRADDLING = 0.5  # for each character of a Chinese pair that belongs to a listed word beside it
FROM_REQUEST = 0.8  # against 1 for a word of the lesson itself

NUMBER = re.compile(r"\d+(?:st|nd|rd|th|am|pm)?|[零一二两三四五六七八九十百千万亿]+|百分")
PLURAL = re.compile(r"(?<=\w\w[^s])s$")
TENSE = re.compile(r"(\w*[aeiouy]\w*?)(?:(?<!e)ed|ing)")
SHORT = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")  # such a stem needs its final e: "plan" is not "plane"
ENDING = re.compile(r"(?<=\w{4})(?:ation|ate|at|(?<=[st])ion|ment)$|(?<=\w\w)e$")
DOUBLED = re.compile(r"(?<=\w\w)([^aeiousf])\1$")


def keywords(text: str) -> dict[str, float]:
    """English stems and Chinese pairs, the most telling first."""
    found: dict[str, float] = {}
    for chinese, word in WORD.findall(unicodedata.normalize("NFKC", text[:MAX_TEXT]).lower()[:MAX_TEXT]):
        for term, weight in _pairs(chinese) if chinese else _word(word[:40]):
            if weight > found.get(term, 0) and not NUMBER.fullmatch(term):
                found[term] = weight
    return dict(sorted(found.items(), key=lambda entry: -entry[1])[:MAX_KEYWORDS])


def lesson_entries(text: str, about: str | None) -> str:
    """For the index, in JSON: the term, whether it is the lesson's own, its weight, and its share of its text."""
    entries = []
    for own, found in ((True, keywords(text)), (False, keywords(about or ""))):
        total = sum(found.values())
        entries += [(term, own, weight * (own or FROM_REQUEST), weight / total) for term, weight in found.items()]
    return json.dumps(entries, ensure_ascii=False)


def _word(word: str) -> Iterator[tuple[str, float]]:
    if len(word) > 1:
        listed, singular = _vocabulary(), PLURAL.sub("", word)
        # One ending at a time: "takings" is no form of "take".
        forms = (word, singular, re.sub("ie[sd]$", "y", word), word.removesuffix("es"), _present(word))
        yield _stem(singular), next((listed[form] for form in forms if form in listed), 1)


def _present(word: str) -> str:
    if not (inflected := TENSE.fullmatch(word)):
        return word
    root = inflected[1]
    if SHORT.fullmatch(root):
        return root + "e"
    return next((form for form in (root, root + "e", DOUBLED.sub(r"\1", root)) if form in _vocabulary()), root)


def _stem(singular: str) -> str:
    word = _present(singular)
    if not SHORT.fullmatch(word.removesuffix("e")):
        word = re.sub("us$", "u", ENDING.sub("", word))  # "statuses" must end up as "status" does
    return re.sub("y$", "i", DOUBLED.sub(r"\1", word))


def _pairs(run: str) -> Iterator[tuple[str, float]]:
    """Chinese has no spaces. A pair that cuts into a known word, or holds a particle, is likely an accident."""
    listed = _vocabulary()
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    for before, pair, after in zip(["", *pairs], pairs, [*pairs[1:], ""], strict=False):
        cuts = (before in listed) + (after in listed)
        yield pair, listed.get(pair, listed.get(pair[0], 1) * listed.get(pair[1], 1) * STRADDLING**cuts)


@cache
def _vocabulary() -> dict[str, float]:
    text = re.sub("#.*", "", files("core.text").joinpath("vocabulary.txt").read_text(encoding="utf-8"))
    groups = (group.split() for group in text.split("=")[1:])
    return {word: float(weight) for weight, *words in groups for word in words}
