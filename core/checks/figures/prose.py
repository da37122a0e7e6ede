"""Holds a figure that comes from prose, such as a search result, against the words beside it there."""

import re
from collections.abc import Iterator, Sequence
from math import isclose
from typing import NamedTuple

from core.checks.figures.clauses import SIGNS, Clause, Token
from core.checks.figures.not_figures import figures
from core.checks.figures.stated import unit_of
from core.checks.figures.texts import Source
from core.checks.figures.vocabulary import listed, roles_in, topics
from core.checks.figures.wording import direction_word
from core.text.language import has_chinese

MAX_CHARACTERS = 3000  # of a source. In a longer one a number may well stand in several places
MAX_QUOTE = 60
_SENTENCE_END = re.compile(r"[。\n]|\. ")
_SIGN = re.compile(r"(?<![\d%])([-−+↑▲↓▼])(?=[\d.]+%)")
_PART_END = re.compile(r"[，；;、]|, | (?:and|while|but|or) ")


class Mention(NamedTuple):
    """A number in prose."""

    value: float  # a percentage as a fraction
    unit: str
    source: Source
    sentence: int  # its place in the source
    text: str  # the part of the sentence that holds it
    lead: str  # the part that opens the sentence
    is_alone: bool  # its part has no other number of its unit

    @property
    def words(self) -> frozenset[str]:
        return _words(self.text) | _words(self.lead)


def mentions(sources: Sequence[Source]) -> Iterator[Mention]:
    for source in sources:
        for place, sentence in enumerate(_SENTENCE_END.split(source.text[:MAX_CHARACTERS])):
            parts = _PART_END.split(sentence)
            lead = re.split(r"[:：]", sentence)[0] if re.search(r"\D[:：]", parts[0]) else ""
            for part in parts:
                numbers = [readings[0] for readings, _ in figures(part) if readings[0].value.is_finite()]
                units = [unit_of(part, number) for number in numbers]
                for number, unit in zip(numbers, units, strict=True):
                    value = float(number.value * (number.unit.size if unit == "ratio" else 1))
                    yield Mention(value, unit, source, place, part, lead, units.count(unit) == 1)


def contradiction(token: Token, clause: Clause, known: Sequence[Mention]) -> tuple[str, str]:
    """Return the fault and the source's words, if the source has the figure only under other words."""
    places = [each for each in known if _is_stated_by(token, each)]
    if not places or clause.roles & {"unsure", "advice"}:
        return "", ""
    if not all(each.is_alone and each.source.is_result and len(each.source.text) <= MAX_CHARACTERS for each in places):
        return "", ""
    quote = places[0].text.strip()[:MAX_QUOTE]
    word = direction_word(token, clause)
    way = SIGNS[word.role] if word and word.role in ("rise", "fall") else token.figure and token.figure.sign
    if way and all(_ways(each.text) == {-way} for each in places) and (word or token.is_percent):
        return "direction", quote
    if all(any(_is_named_instead(token, clause, own, rival) for rival in known) for own in places):
        return "label", quote
    return "", ""


def _ways(text: str) -> set[int]:
    signs = {1 if mark in "+↑▲" else -1 for mark in _SIGN.findall(text)}
    return signs | {SIGNS[role] for role in roles_in(text) & {"rise", "fall"}}


def _is_named_instead(token: Token, clause: Clause, own: Mention, rival: Mention) -> bool:
    """Whether the figure stands by words that only another number has, and by none of its own."""
    if rival.source is not own.source or rival.unit != own.unit or rival.value == own.value or not rival.is_alone:
        return False
    near = clause.words_by(token)
    if clause.before and not clause.before[0].figures and clause.tokens[0].role in ("open", "colon"):
        near = clause.before[0].text + near
    leads = [each.text for each in clause.before if not each.figures]
    wider = " | ".join([near, clause.header, *leads, *(each.text for each in clause.sentence.headings[:1])])
    theirs, ours = rival.words - own.words, own.words - rival.words
    if not ours or ours & _words(wider) or len(theirs & _words(near)) * 3 < max(1, len(theirs)):
        return False
    if has_chinese(own.text) != has_chinese(near):
        return False
    # If the rival's number is there too and under its own words, this figure is something else.
    for holder in clause.sentence.clauses:
        for other in holder.figures:
            if _is_stated_by(other, rival) and not ours & _words(holder.words_by(other)):
                return False
    return True


def _is_stated_by(token: Token, mention: Mention) -> bool:
    return bool(token.figure) and token.is_percent == (mention.unit == "ratio") and isclose(token.value, mention.value)


def _words(text: str) -> frozenset[str]:
    return topics(text) - topics(" ".join(listed("filler").values()))
