"""The numbers of prose, such as a search result or the request, and the words that stand beside each there."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from core.checks.figures.answer.not_figures import figures
from core.checks.figures.answer.notation import AMOUNT, PERCENTAGE, Notation
from core.checks.figures.answer.stated import unit_of
from core.checks.figures.answer.tokens import SIGNS
from core.checks.figures.results.evidence import echoes
from core.checks.figures.results.facts import Worked
from core.checks.figures.results.texts import Source
from core.checks.figures.vocabulary import Phrase, phrase_of, roles_in, telling_words
from core.text.numbers import Unit

MAX_CHARACTERS = 3000  # of a source. In a longer one a number may well stand in several places
MAX_NUMBERS = 200
MAX_LEAD = 40  # characters that open a sentence
MAX_BESIDE = 40  # characters on either side of a number
MAX_VALUE = 1e30
RECENT_YEARS = range(2001, 2040)
ADJACENT_WORDS = 3  # on either side of a number

_SENTENCE_END = re.compile(r"[。；\n]|\. ")
_SIGN = re.compile(r"(?<![\d%])([-−+↑▲↓▼])(?=[\d.]+%)")
_PART_END = re.compile(r"[，；;、]|, | (?:and|while|but|or) ")
_BREAK = re.compile(r"[\d\n，。；,.;]")
_CALCULATED = Notation(to_percent=(1, 100))
_BARE_RESULT = re.compile(r"\s*-?[\d.]+\s*")
_SUBTRACTION = re.compile(r"[\d)] ?- ?[\d(]")
_FALL_OR_MARGIN = re.compile(r"\(([\d.]+) ?- ?[\d.]+\) ?/ ?\1(?![\d.])")  # (a - b) / a
_GROWTH = re.compile(r"- ?([\d.]+)\) ?/ ?\1(?![\d.])|/ ?[\d.]+ ?- ?1(?![\d.])")  # (new - old) / old
_MINUS = re.compile(r"(?:(?<![\d%℃])[-−]|零下)\Z")


class Surroundings(NamedTuple):
    """The words on either side of a number, as far as another number or a punctuation mark."""

    before: Phrase  # the nearest few
    after: Phrase
    words: frozenset[str]  # those that may say what it is of
    roles: tuple[str, ...]  # of the words before it that make it a baseline, or the end of a change


class ProseNumber(NamedTuple):
    value: float  # a percentage as a fraction
    unit: str  # its kind, such as "length"
    exact_unit: Unit  # which tells mm from km
    source: Source
    place: int  # among the numbers of the source
    sentence: int  # its place in the source
    text: str  # the part of the sentence that holds it
    words: frozenset[str]  # of that part
    lead_words: frozenset[str]  # that open its sentence, if that part does not
    around: Surroundings

    @property
    def fact(self) -> Worked:
        return Worked(self.value, self.source.label, quote=self.text.strip())

    @property
    def is_calculated(self) -> bool:
        """Whether it is the whole of a result, as the calculator's is."""
        return self.source.is_result and bool(_BARE_RESULT.fullmatch(self.source.text))

    @property
    def may_be_year(self) -> bool:
        return self.value in RECENT_YEARS and not self.unit and str(int(self.value)) in self.text

    @property
    def kind_of_source(self) -> str:
        if self.is_calculated:
            return "a calculation"
        return "a document" if self.source.is_result else "the request"

    @property
    def notation(self) -> Notation:
        if self.is_calculated:
            return _CALCULATED
        return PERCENTAGE if self.unit == "ratio" else AMOUNT

    def is_like(self, other: "ProseNumber") -> bool:
        """Whether the two are in one unit."""
        return (self.unit, self.exact_unit) == (other.unit, other.exact_unit)

    @property
    def is_whole_source_read(self) -> bool:
        return len(self.source.text) <= MAX_CHARACTERS

    @property
    def origin(self) -> str:
        """What its `way` is read from, in the words of a feature."""
        if not self.is_calculated:
            return "words"
        return "a growth" if _GROWTH.search(self.source.arguments) else "a sign"

    @property
    def way(self) -> int:
        """1 if its words or its sign say that something rose, -1 if that it fell, and otherwise 0."""
        if self.is_calculated:
            if self.value < 0:
                return -1
            call = self.source.arguments
            return 1 if _SUBTRACTION.search(call) and not _FALL_OR_MARGIN.search(call) else 0
        ways = {1 if mark in "+↑▲" else -1 for mark in _SIGN.findall(self.text)}
        ways |= {SIGNS[role] for role in roles_in(self.text) & {"rise", "fall"}}
        return sum(ways)


def prose_numbers(sources: Sequence[Source]) -> list[ProseNumber]:
    """Return the numbers of the request, and then those of the results."""
    given = [each for each in sources if each.is_result or each.label == "request"]
    by_text: dict[str, Source] = {}  # a repeated result counts once
    for source in sorted(given, key=lambda each: each.is_result):
        by_text.setdefault(source.text, source)
    return list(islice((number for source in by_text.values() for number in _numbers(source)), MAX_NUMBERS))


def best_named_numbers(numbers: Sequence[ProseNumber], said: frozenset[str]) -> list[ProseNumber]:
    """Return the numbers that share the most words with a text. A word right beside one counts twice."""
    shared = [len(each.words & said) + len(each.around.words & said) for each in numbers]
    most = max(shared, default=0)
    return [each for each, score in zip(numbers, shared, strict=True) if most and score == most]


def _numbers(source: Source) -> Iterator[ProseNumber]:
    repeated = echoes(source.arguments)
    places = count()
    for sentence_place, sentence in enumerate(_SENTENCE_END.split(source.text[:MAX_CHARACTERS])):
        lead = telling_words(re.split(r"[:：]|\d", sentence)[0][:MAX_LEAD])
        for part in _PART_END.split(sentence):
            values = list(_values(part, repeated))
            words = telling_words(part) if values else frozenset()
            for value, unit, exact_unit, around in values:
                yield ProseNumber(
                    value, unit, exact_unit, source, next(places), sentence_place, part, words, lead - words, around
                )


def _values(text: str, repeated: set[float]) -> Iterator[tuple[float, str, Unit, Surroundings]]:
    """Yield the value, the units and the surroundings of each number that is not `repeated` from the call."""
    for readings, _ in figures(text):
        number = readings[0]
        if not number.value.is_finite() or float(number.value) in repeated:
            continue
        unit = unit_of(text, number)
        if unit == "ratio":
            value = float(number.value * number.unit.size)
        elif _MINUS.search(text[: number.start]):
            value = -float(number.value)
        else:
            value = float(number.value)
        if abs(value) < MAX_VALUE:
            yield value, unit, number.unit, surroundings(text, number.start, number.end)


def surroundings(text: str, start: int, end: int) -> Surroundings:
    """Return the words around the number that stands between two offsets."""
    before = _BREAK.split(text[max(0, start - MAX_BESIDE) : start])[-1]
    after = _BREAK.split(text[end : end + MAX_BESIDE])[0]
    nearest_before = phrase_of(before.rstrip("$€£¥"))[-ADJACENT_WORDS:]
    roles = roles_in(" ".join(nearest_before)) & {"baseline", "to", "period"}
    words = telling_words(f"{before} | {after}")
    return Surroundings(nearest_before, phrase_of(after)[:ADJACENT_WORDS], words, tuple(sorted(roles)))
