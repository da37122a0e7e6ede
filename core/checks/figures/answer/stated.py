"""The figures that an answer states, each with its sign and the range of values that it may be a rounding of."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from core.checks.figures.answer.fractions import fraction_bounds
from core.checks.figures.answer.hedges import hedge_of, lead_of
from core.checks.figures.answer.not_figures import figures
from core.checks.figures.results.evidence import declared_scales
from core.checks.figures.vocabulary import topics
from core.text.numbers import BARE, MONEY, PERCENT, UNITS, Number

PRECISE_MARGIN = 0.011  # a figure with three good digits has a smaller margin
LEAST_YEAR = 100  # a doubtful figure below this is a small count
MAX_WHOLE_FLOAT = 1e15  # beyond this, a float is too coarse to tell whether it is whole
WHOLE_TOLERANCE = 1e-6
MAX_UNIT_DISTANCE = 40  # characters between a number and the one whose unit it shares

_PREFIX_SCALES = {3, 6, -3}
_MEASURE_WORDS = "人个件台名家笔单次条份位辆套张本户箱只分杯"
_BASES = {"per_hundred": -2, "per_thousand": -3, "per_ten_thousand": -4}
_POINTS = re.compile(r"[ *-]*(?:points?\b|pts?\b|个点)")
# After a number, p stands for pence.
_LETTER_UNITS = {"h": UNITS["hour"], "s": UNITS["second"], "t": UNITS["tonne"], "p": UNITS["cent"]}
_LETTER_UNIT = re.compile(rf" ?([{''.join(_LETTER_UNITS)}])\b")
_TIMES = re.compile(r"[ *]*(?:倍|[x×](?! ?\w)|times (?:as|the|that|what|more|higher)\b)")
_PREFIXED_UNIT = re.compile(r"[ *]*(?:[kMGT](?:Wh?|B)\b|tonnes|吨|兆瓦)")  # the column may be in a smaller unit
_SIGN = re.compile(r"(?:(?<![\d%万亿A-Za-z-])(?<![\d%] )([-−+])|([↑▲↓▼]) ?)[$€£¥*]*\Z")


@dataclass(frozen=True)
class Stated:
    """A figure as the answer writes it."""

    start: int
    end: int
    readings: list[Number]
    ranges: list[tuple[Decimal, Decimal]]  # one for each reading
    scales: set[int]  # powers of ten that the answer may have left unsaid
    sign: int  # 0 if none is written
    hedged: range  # where it stands, together with words such as "more than"
    bound: int  # 1 for "over 500" and -1 for "under 500", which may be thresholds and no roundings
    is_denied: bool  # its bound, as in "no more than 500"
    is_points: bool  # it is in percentage points, or may be
    is_multiple: bool  # "3 times as much"
    unit: str  # see `unit_of`
    is_doubtful: bool  # a small count or what looks like a year, which is a figure only in a cell's place
    is_fraction: bool = False  # as in "over half", which is too rough to be judged as more than a bound

    @property
    def is_bound(self) -> bool:
        return bool(self.bound)

    @cached_property
    def value(self) -> float:
        return float(self.readings[0].value)

    @cached_property
    def size(self) -> float:
        """Its value, with a percentage as a fraction."""
        if self.is_percent:
            return self.value * float(self.readings[0].unit.size)
        return self.value

    @cached_property
    def form(self) -> str:
        """The way in which it is written."""
        number = self.readings[0]
        if self.is_points:
            return "points"
        if self.is_multiple:
            return "multiple"
        if self.is_percent:
            return "percent"
        if self.is_doubtful:
            return "small count" if self.value < LEAST_YEAR else "year"
        if number.unit.kind in ("money", "time"):
            return number.unit.kind
        if number.scale:
            return "large"
        return "decimal" if self.value % 1 else "whole"

    def roundness(self, value: float) -> str:
        """Return a feature that says whether a value could be written like this figure with no rounding."""
        step = self.size * self.margin
        steps = abs(value) / (step or 1)
        is_exact = steps < MAX_WHOLE_FLOAT and abs(steps - round(steps)) < WHOLE_TOLERANCE
        rounding = "exact" if is_exact else "rounded"
        if len(self.hedged) > self.end - self.start:
            return f"{rounding} hedged {self.form}"
        return f"{rounding} {self.form}"

    @cached_property
    def is_percent(self) -> bool:
        return self.readings[0].unit.kind == "ratio"

    @property
    def is_precise(self) -> bool:
        """Whether it has three good digits, and so seldom equals another number by chance."""
        return self.margin < PRECISE_MARGIN

    @property
    def is_round(self) -> bool:
        """Whether it is like 3, 25, 400 or 1,200."""
        digits = self.readings[0].value.normalize().as_tuple().digits
        return len(digits) == 1 or (len(digits) == 2 and (digits[1] == 5 or self.value >= 100))

    @cached_property
    def margin(self) -> float:
        """The width of its range, as a part of its value."""
        low, high = self.ranges[0]
        return float(high - low) / self.value if self.value else 1


def stated_figures(answer: str, sources: Iterable[str]) -> list[Stated]:
    """Return the answer's figures in order. The sources help to tell dates from figures."""
    found = list(figures(answer, sources))
    declared = declared_scales(answer)
    declared |= {_BASES[topic] for topic in topics(answer.replace(",000", "000")) if topic in _BASES}
    # "By 3.03 million (24.87 against 21.84)" leaves the scale out of two of its figures.
    scales = {MONEY: declared, BARE: declared | {readings[0].scale for readings, _ in found}}
    stated: list[Stated] = []
    for readings, is_sure in found:
        number = readings[0]
        if stated and number.unit is BARE and _shares_unit(answer, stated[-1], number):
            readings.append(number._replace(unit=stated[-1].readings[-1].unit))
        unsaid = set() if number.scale else scales.get(number.unit, declared)
        stated.append(_stated(answer, readings, unsaid, not is_sure))
    return _with_fractions(answer, stated)


def _with_fractions(answer: str, stated: list[Stated]) -> list[Stated]:
    """Add the fractions that set a bound. One replaces the figure that it starts with, as in "over two thirds"."""
    by_start = {figure.start: figure for figure in stated}
    for number in fraction_bounds(answer):
        figure = _stated(answer, [number], set(), is_doubtful=True)
        by_start[number.start] = replace(figure, is_fraction=True)
    return [by_start[start] for start in sorted(by_start)]


def _shares_unit(answer: str, last: Stated, number: Number) -> bool:
    """Whether a bare number may be in the unit of the one before it, as in "6.1 days instead of 8.8"."""
    return (
        last.readings[-1].unit.kind in ("time", "length", "mass", "volume")
        and number.start - last.end < MAX_UNIT_DISTANCE
        and "\n" not in answer[last.end : number.start]
    )


def _stated(answer: str, readings: list[Number], scales: set[int], is_doubtful: bool) -> Stated:
    number = readings[0]
    start, end = number.start, number.end
    is_before_points = bool(_POINTS.match(answer, end))
    is_multiple = bool(_TIMES.match(answer, end))
    if is_before_points:
        readings = [*readings, number._replace(unit=PERCENT)]
    if letter := _LETTER_UNIT.match(answer, end):
        readings = [*readings, number._replace(unit=_LETTER_UNITS[letter[1]])]
    if is_multiple:
        scales = set()
    elif _PREFIXED_UNIT.match(answer, end):
        scales = scales | _PREFIX_SCALES
    hedge = hedge_of(answer, start, end)
    return Stated(
        start=start,
        end=end,
        readings=readings,
        ranges=[hedge.range_of(each.value) for each in readings],
        scales=scales,
        sign=_sign(lead_of(answer, start)),
        hedged=hedge.span,
        bound=int(hedge.is_over) - int(hedge.is_under),
        is_denied=hedge.is_denied,
        is_points=is_before_points or answer[start:end].endswith(("点", "point", "points", "pp")),
        is_multiple=is_multiple,
        unit=unit_of(answer, number),
        is_doubtful=is_doubtful and not (is_before_points or is_multiple),
    )


def _sign(lead: str) -> int:
    found = _SIGN.search(lead)
    if not found:
        return 0
    mark = found[1] or found[2]
    return 1 if mark in "+↑▲" else -1


def unit_of(text: str, number: Number) -> str:
    """Return the kind of a number's unit, or the Chinese measure word after it, or nothing."""
    if number.unit.kind:
        return number.unit.kind
    following = text[number.end : number.end + 4].lstrip(" *")[:1]
    return following if following in _MEASURE_WORDS else ""
