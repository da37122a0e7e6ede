"""Finds the fractions in words that set a bound, as in "over half" and 不到三分之二."""

import re
from collections.abc import Iterator
from decimal import Decimal

from core.checks.figures.answer.hedges import hedge_of
from core.support.lazy import lazy_pattern
from core.text.numbers import PERCENT, Number, parse_number

_DENOMINATORS = {"third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_PERCENTAGES = {"half": 50, "halfway": 50, "一半": 50, "半数": 50}
_DIGIT = "[一二三四五六七八九十]"
_FRACTION = lazy_pattern(
    rf"\b(?P<count>a|one|two|three|four|nine)[ -](?P<part>{'|'.join(_DENOMINATORS)})s?\b"
    r"(?:(?<!quarter)(?<!quarters)|(?= of\b))"  # "over two quarters" is a time
    rf"|(?P<below>{_DIGIT})分之(?P<above>{_DIGIT})"
    rf"|(?<![a-z])(?:{'|'.join(_PERCENTAGES)})(?![a-z]| an? )",  # "half an hour" is a time
    re.IGNORECASE | re.ASCII,
)
_ROUGHLY = lazy_pattern("nearly|almost|近", re.IGNORECASE)  # which may be on either side of a fraction


def fraction_bounds(answer: str) -> Iterator[Number]:
    """Yield each as a percentage."""
    for found in _FRACTION.finditer(answer):
        hedge = hedge_of(answer, *found.span())
        if hedge.is_over != hedge.is_under and not _ROUGHLY.search(answer, hedge.span.start, found.start()):
            yield Number(*found.span(), _percentage(found), PERCENT, 0)


def _percentage(found: re.Match[str]) -> Decimal:
    if found["part"]:
        count = Decimal(1) if found["count"].lower() == "a" else parse_number(found["count"])
        return round(100 * count / _DENOMINATORS[found["part"].lower()], 2)
    if found["below"]:
        return round(100 * parse_number(found["above"]) / parse_number(found["below"]), 2)
    return Decimal(_PERCENTAGES[found[0].lower()])
