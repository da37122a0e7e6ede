"""Looks for the value that a figure should have been.

A figure that just misses what its words call for is probably a slip, so a far-fetched way to reach it does not count.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from math import isfinite
from typing import Literal

from core.checks.figures.arithmetic import Arithmetic
from core.checks.figures.costs import PLAIN, Costs
from core.checks.figures.facts import Fact, Facts, ranges_for
from core.checks.figures.stated import Stated
from core.checks.figures.texts import Texts

NO_SLIP = 4.0  # the cost, in bits, from which a nearby value is no evidence
MISTYPED = 3.0  # what it is worth that the figure has nearly the same digits
SWAPPED = 5.0  # up to this cost, a value that has two of its digits swapped is evidence
NEAR, FAR, ANY_SIZE = 0.5, 2.0, 50.0  # as a part of the smaller value
MAX_PRICED = 1500  # facts in one search
MAX_OTHERS = 24  # figures around it, whose values it cannot have been meant for


class Slips:
    def __init__(self, costs: Costs, facts: Sequence[Facts], fits: Callable[[Fact], bool]) -> None:
        """`fits` tells whether a fact has the names that the figure stands by."""
        self.costs, self.figure, self.facts, self.fits = costs, costs.figure, facts, fits
        others = sorted(costs.sentence.all_figures, key=lambda each: abs(each.start - costs.token.start))
        self.stated = [costs.token, *(each for each in others[:MAX_OTHERS] if each.source)]

    def cheapest(self, arithmetic: Arithmetic, texts: Texts) -> float:
        """Return the cost of the likeliest value that the figure just misses, and that the answer does not state."""
        found = self._unstated(self.figure, NEAR, NO_SLIP)
        taken = [span for each in self.stated if each.figure for span in ranges_for(each.figure, None, each.is_percent)]
        ways = arithmetic.matching(SWAPPED, NEAR)
        ways = [way for way in ways if not any(low <= way.value <= high for low, high in taken)]
        found += [(way.cost + 1.5, way.value) for way in ways if way.cost <= NO_SLIP]
        wider = [*self._unstated(self.figure, FAR, SWAPPED), *((each.cost, each.value) for each in ways)]
        found += [(0, value) for _, value in wider if _changed_digits(self.figure, value) == "swapped"]
        is_restated = self.costs.clause.is_aside
        for power in (
            (-3, -1, 1, 3) if self.figure.bits > 3 and not is_restated else ()
        ):  # the right digits on the wrong scale
            ranges = [(low.scaleb(power), high.scaleb(power)) for low, high in self.figure.ranges]
            readings = [each._replace(value=each.value.scaleb(power)) for each in self.figure.readings]
            moved = replace(self.figure, ranges=ranges, readings=readings)
            if self._unstated(moved, 0, 1.5) or (not self.facts and any(texts.backers(moved))):
                found.append((PLAIN - 1, self.figure.value))
        return min([NO_SLIP, *(cost - MISTYPED * bool(_changed_digits(self.figure, value)) for cost, value in found)])

    def is_any_expected(self) -> bool:
        """Whether the words plainly call for a fact that the answer does not state, even if it is well off."""
        return bool(self._unstated(self.figure, FAR, 1) or self._unstated(self.figure, ANY_SIZE, 0))

    def _unstated(self, figure: Stated, slack: float, most: float) -> list[tuple[float, float]]:
        taken = {id(fact.cell or fact) for each in self.stated for fact in each.matches}
        near = islice((fact for facts in self.facts[::-1] for fact in facts.matching(figure, slack)), MAX_PRICED)
        priced = ((self.costs.of(fact, most), fact) for fact in near if id(fact.cell or fact) not in taken)
        return [(cost, fact.value) for cost, fact in priced if cost <= most and self.fits(fact)]


def _changed_digits(figure: Stated, value: float) -> Literal["one", "swapped", ""]:
    """Tell whether a precise figure is a value with one digit changed, or with two digits swapped."""
    digits = "".join(map(str, figure.readings[0].value.normalize().as_tuple().digits))
    if len(digits) < 3 or not isfinite(value):
        return ""
    theirs = f"{abs(value):.{len(digits) - 1}e}".partition("e")[0].replace(".", "")
    changed = sum(first != second for first, second in zip(digits, theirs, strict=True))
    if changed == 2 and sorted(digits) == sorted(theirs):
        return "swapped"
    return "one" if changed <= 1 else ""
