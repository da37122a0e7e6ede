"""Tracing each figure of an answer to where it came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext

from core.checks.evidence import Evidence, declared_scales, last_place
from core.checks.prose import figures
from core.text.numbers import BARE, MONEY, Number, Unit

MAX_CHARACTERS = 2_000_000  # of all sources; beyond it the longest are read only in part
CONTEXT = 200  # characters
PRECISION = 2100  # digits, enough for whatever the calculator gives

_HEDGE = re.compile(
    r"(?:(?P<over>over|above|more than|at least|exceed(?:s|ed|ing)?|超过?了?|逾|突破了?|高于|>)"
    r"|(?P<under>under|below|less than|nearly|almost|close to|近|不到|不足|低于|<)"
    r"|about|around|roughly|approx(?:imately|\.)?|some|circa|[~～≈]|(?:约|大概)[为是有合达]?)[ *$€£¥￥-]*\Z",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(r"(?P<over>[多余]|\+(?! ?\d)|.{0,2}以上)|.{0,2}(?:左右|上下)| or so")


@dataclass(frozen=True)
class Source:
    label: str
    text: str
    arguments: str = ""  # of the call that gave the text: what merely repeats them proves nothing


def trace(answer: str, sources: Sequence[Source]) -> list[tuple[str, str]]:
    """Each distinct figure as written, with the label of its source, or "" if it has none."""
    with localcontext(prec=PRECISION, Emax=MAX_EMAX, Emin=MIN_EMIN):
        stated = list(figures(answer, (text for each in sources for text in (each.text, each.arguments))))
        if not stated:
            return []
        evidence = list(zip((source.label for source in sources), _indexed(sources), strict=True))
        declared = declared_scales(answer)
        # "By 3.03 million (24.87 against 21.84)" leaves the scale out of two of its figures.
        scales = {MONEY: declared, BARE: declared | {readings[0].scale for readings in stated}}
        labels: dict[str, str] = {}
        for readings in stated:
            written = answer[readings[0].start : readings[0].end]
            if not labels.get(written):
                implied = set() if readings[0].scale else scales.get(readings[0].unit, declared)
                labels[written] = next(_backers(answer, readings, implied, evidence), "")
        return list(labels.items())


def _indexed(sources: Sequence[Source]) -> list[Evidence]:
    room = longest = MAX_CHARACTERS
    for done, length in enumerate(sorted(len(source.text) for source in sources)):
        longest = room // (len(sources) - done)
        if length > longest:
            break
        room -= length
    indexed = [Evidence(source.text[:longest], source.arguments) for source in sources]
    if sums := [each for each in indexed if each.operands and not each.is_crowded]:
        known = {n.value for each in indexed for same in each.by_unit.values() for n in same if n.value >= 1000}
        for each in sums:
            each.inherit_scales(known)
    return indexed


def _backers(
    answer: str, readings: list[Number], scales: set[int], evidence: list[tuple[str, Evidence]]
) -> Iterator[str]:
    """Labels of the sources that back a figure: exact matches, then roundings."""
    start, end = readings[0].start, readings[0].end
    if readings[0].value.is_nan():  # a list without spaces, or a miscopy such as 700,665,2
        written = answer[start:end]
        yield from (label for label, each in evidence if written in each.text and written not in each.arguments)
        return
    context = _context(answer, start, end)
    ranges = [(number, *_rounded_from(number, answer)) for number in readings]
    for is_exact in (True, False):
        for label, each in evidence:
            for number, low, high in ranges:
                for unit, factor in _conversions(number, scales, each):
                    if is_exact and not each.holds(unit, number.value * factor, number.value * factor):
                        continue
                    # A whole percentage would be found in any column of row numbers.
                    is_sure = is_exact and not (number.unit.kind == "ratio" and unit is BARE and number.value % 1 == 0)
                    if is_sure or each.holds(unit, low * factor, high * factor, context):
                        yield label


def _context(answer: str, start: int, end: int) -> str:
    """The words that may say what a figure is of: those near it on its line, and a heading above."""
    *above, before = answer[max(0, start - CONTEXT) : start].split("\n")
    headings = [line for line in above if line.startswith("#") or not re.search(r"\d[.,]?\d\d|\d%", line)]
    return " ".join([*headings, before, answer[end : end + CONTEXT // 4].partition("\n")[0]])


def _conversions(number: Number, scales: set[int], evidence: Evidence) -> Iterator[tuple[Unit, Decimal]]:
    """The units of a source that a figure may have come from, and what to multiply the figure by."""
    for unit in evidence.by_unit:
        factors = []
        if unit.kind == number.unit.kind:
            factors = [number.unit.size / unit.size]
        elif BARE in (unit, number.unit):
            factors = [Decimal(1)]
            if {unit.kind, number.unit.kind} & {"ratio", "money"} and unit.size != number.unit.size:
                factors.append(number.unit.size / unit.size)
        yield from ((unit, factor) for factor in factors)
        if factors and "ratio" not in (unit.kind, number.unit.kind):
            shifts = {ours - theirs for ours in {0, *scales} for theirs in {0, *evidence.scales}} - {0}
            yield from ((unit, factors[0].scaleb(shift)) for shift in shifts)


def _rounded_from(number: Number, answer: str) -> tuple[Decimal, Decimal]:
    """The range of values that could fairly be written this way."""
    value, start, end = number.value, number.start, number.end
    before, after = _HEDGE.search(answer[max(0, start - 20) : start]), _HEDGE_AFTER.match(answer, end)
    is_over = (before and before["over"]) or (after and after["over"]) or re.search("[多余]", answer[start:end])
    step, zeros = last_place(value), last_place(value.normalize())
    if before or after or is_over:
        step = max(step, min(zeros, value / 4))
    elif value >= 1000:  # unhedged, 700,000 is taken to have two good digits
        step = max(step, min(zeros, Decimal(1).scaleb(value.adjusted() - 1)))
    return value - (step if before and before["under"] else step / 2), value + (step if is_over else step / 2)
