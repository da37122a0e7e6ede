"""Looks for a figure in the text of the sources, with no regard to labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property

from core.checks.figures.answer.stated import Stated
from core.checks.figures.results.evidence import Evidence
from core.domain.events import Query
from core.text.numbers import BARE, Number, Unit

CONTEXT_BEFORE, CONTEXT_AFTER = 200, 50  # characters around a figure
MIN_SCALED = 1000  # the smallest number that may be written with a scale


@dataclass(frozen=True)
class Source:
    """A text that a figure may come from."""

    label: str
    text: str
    arguments: str = ""  # of the call that gave the text: what merely repeats them proves nothing
    is_result: bool = True  # of a tool. Only a result's tables bind figures to labels
    queries: tuple[Query, ...] = ()  # that a report ran


class Texts:
    def __init__(self, answer: str, sources: Sequence[Source]) -> None:
        self.answer, self.sources = answer, sources
        self._index = cache(lambda source: Evidence(source.text, source.arguments))

    @cached_property
    def evidence(self) -> list[Evidence]:
        """The evidence of each source. A calculation takes on the scale that its operands have elsewhere."""
        indexed = [self._index(source) for source in self.sources]
        if calculations := [each for each in indexed if each.operands and not each.is_crowded]:
            known = {value for each in indexed for value in _large_values(each)}
            for each in calculations:
                each.inherit_scales(known)
        return indexed

    def is_backed_by(self, figure: Stated, source: Source) -> bool:
        """Whether one source has a number that rounds to a figure, in a fitting unit and not as an echo of its call."""
        return _holds(self._index(source), figure, _context(self.answer, figure.start, figure.end), is_exact=False)

    def backers(self, figure: Stated) -> Iterator[Source]:
        """Yield the sources that have a figure: as it is written, then in other ways, and then unrounded."""
        written = self.answer[figure.start : figure.end]
        if figure.readings[0].value.is_nan():  # a list without spaces, or a miscopy such as 700,665,2
            for source, evidence in zip(self.sources, self.evidence, strict=True):
                if written in evidence.text and written not in evidence.arguments:
                    yield source
            return
        context = _context(self.answer, figure.start, figure.end)
        for source in self.sources:  # this mostly saves indexing the others
            if written in source.text and _holds(self._index(source), figure, context, is_exact=True):
                yield source
        for is_exact in (True, False):
            for source, evidence in zip(self.sources, self.evidence, strict=True):
                if _holds(evidence, figure, context, is_exact):
                    yield source


def _large_values(evidence: Evidence) -> Iterator[Decimal]:
    for numbers in evidence.by_unit.values():
        yield from (number.value for number in numbers if number.value >= MIN_SCALED)


def _holds(evidence: Evidence, figure: Stated, context: str, is_exact: bool) -> bool:
    """Whether a source has the figure or, unless `is_exact`, a number that rounds to it."""
    for number, (low, high) in zip(figure.readings, figure.ranges, strict=True):
        for unit, factor in _conversions(number, figure.scales, evidence):
            if is_exact and not evidence.holds(unit, number.value * factor, number.value * factor):
                continue
            # A whole percentage would be found in any column of row numbers.
            is_sure = is_exact and not (number.unit.kind == "ratio" and unit is BARE and number.value % 1 == 0)
            if is_sure or evidence.holds(unit, low * factor, high * factor, context):
                return True
    return False


def _context(answer: str, start: int, end: int) -> str:
    """Return the words that may say what a figure is of: those near it on its line, and a heading above."""
    *above, before = answer[max(0, start - CONTEXT_BEFORE) : start].split("\n")
    headings = [line for line in above if line.startswith("#") or not re.search(r"\d[.,]?\d\d|\d%", line)]
    return " ".join([*headings, before, answer[end : end + CONTEXT_AFTER].partition("\n")[0]])


def _conversions(number: Number, scales: set[int], evidence: Evidence) -> Iterator[tuple[Unit, Decimal]]:
    """Yield the units of a source that a figure may have come from, and what to multiply the figure by."""
    for unit in evidence.by_unit:
        factors = _factors(number.unit, unit)
        yield from ((unit, factor) for factor in factors)
        if factors and "ratio" not in (unit.kind, number.unit.kind):
            shifts = {ours - theirs for ours in {0, *scales} for theirs in {0, *evidence.scales}} - {0}
            yield from ((unit, factors[0].scaleb(shift)) for shift in shifts)


def _factors(ours: Unit, theirs: Unit) -> list[Decimal]:
    """Return what a figure in our unit may be multiplied by to give a number in theirs."""
    if ours.kind == theirs.kind:
        return [ours.size / theirs.size]
    if BARE not in (ours, theirs):
        return []
    if {ours.kind, theirs.kind} & {"ratio", "money"} and ours.size != theirs.size:
        return [Decimal(1), ours.size / theirs.size]
    return [Decimal(1)]
