"""Compares a figure with values that may be in another unit or on another scale."""

from math import isclose
from typing import NamedTuple

from core.checks.figures.answer.stated import Stated
from core.text.numbers import BARE, UNITS, Unit

FLOAT_ERROR = 1e-11
NEAR = 2.5  # a value within this factor of a figure may be the one that was meant

# The units that a result may be in, if it names none.
_USUAL_UNITS = {"length": ("m",), "mass": ("g", "kg"), "volume": ("ml",)}

Span = tuple[float, float]


class Notation(NamedTuple):
    """How some values may be written."""

    to_percent: tuple[float, ...] = ()  # what they may be multiplied by to give a percentage
    is_plain: bool = True  # they may stand without a percent sign
    scale: float = 1  # that of their column, whose digits an answer may copy as they are
    unit: Unit = BARE


AMOUNT = Notation()
RATIO = Notation(to_percent=(100,))
PERCENTAGE = Notation(to_percent=(100,), is_plain=False)


class Spans(NamedTuple):
    """The sizes that would be written as a figure, and the wider range of those that are near it."""

    exact: list[Span]
    low: float
    high: float
    sizes: list[float]  # the figure's own, on each scale that it may be on

    def are_near(self, value: float) -> bool:
        return self.low <= abs(value) <= self.high

    def equal(self, value: float) -> bool:
        """Whether the figure gives a value with no rounding."""
        return any(isclose(abs(value), size) for size in self.sizes)

    def hold(self, value: float) -> bool:
        return any(low <= abs(value) <= high for low, high in self.exact)


def spans_of(figure: Stated, notation: Notation, may_be_percent: bool) -> Spans:
    """`may_be_percent` is for a figure whose percent sign stands in a table's header."""
    exact, sizes = [], []
    for number, (low, high) in zip(figure.readings, figure.ranges, strict=True):
        for factor in _factors(figure, number.unit, notation, may_be_percent):
            exact.append((float(low) * factor * (1 - FLOAT_ERROR), float(high) * factor * (1 + FLOAT_ERROR)))
            sizes.append(float(number.value) * factor)
    if not exact:
        return Spans([], low=1, high=0, sizes=[])  # no value is near
    return Spans(exact, min(low for low, _ in exact) / NEAR, max(high for _, high in exact) * NEAR, sizes)


def _factors(figure: Stated, unit: Unit, notation: Notation, may_be_percent: bool) -> set[float]:
    """Return what a figure in some unit may be multiplied by to give a value in the notation."""
    if unit.kind == "ratio":
        return {float(unit.size) * 100 / each for each in notation.to_percent}
    factors = {1 / each for each in notation.to_percent} if may_be_percent else set()
    if notation.is_plain or figure.is_multiple:
        factors |= _plain_factors(figure, unit, notation)
    return factors


def _plain_factors(figure: Stated, unit: Unit, notation: Notation) -> set[float]:
    factors = {10.0**power for power in (0, *figure.scales)}
    if unit.kind and unit.kind == notation.unit.kind:
        factors |= {float(unit.size / notation.unit.size) * each for each in (1, notation.scale)}  # _m may be metres
    elif notation.unit is BARE and unit.kind in _USUAL_UNITS:
        factors |= {float(unit.size / UNITS[name].size) for name in _USUAL_UNITS[unit.kind]}
    elif unit.kind == "money":  # cents
        factors.add(float(unit.size))
    # A sum of money names its scale, so "1,234 元" is not a cell of 1,234 万元.
    if unit.kind != "money" and not figure.readings[0].scale:
        factors.add(notation.scale)
    return factors
