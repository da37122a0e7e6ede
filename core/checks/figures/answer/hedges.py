"""Words such as "about" and "more than" around a figure, and the range of values that it may be a rounding of."""

import re
from decimal import Decimal
from typing import NamedTuple

from core.checks.figures.results.evidence import last_place

MAX_LEAD = 20  # characters before a figure that are read
MIN_HEDGED_STEPS = 4  # a hedged value is at least so many of the units that it was rounded to
LEAST_ROUNDED = 1000  # below this, the final zeros of an unhedged value are taken to be exact

_HEDGE = re.compile(
    r"(?:(?P<denied>\bnot? |不[得能可应]?(?=[超高多大低少小]))?"
    r"(?:(?P<over>over|above|more than|at least|exceed(?:s|ed|ing)?|超过?了?|逾|突破了?|高于|多于|大于|>)"
    r"|(?P<under>under|below|less than|fewer than|nearly|almost|shy of|近|不到|不足|低于|少于|小于|<))"
    r"|about|close to|around|roughly|approx(?:imately|\.)?|some|circa|[~～≈]|(?:约|大概)[为是有合达]?)[ *$€£¥￥-]*\Z",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    r"(?P<over>个?[多余半]|\+(?! ?\d)|.{0,2}以上)|(?P<under>.{0,2}以下)|.{0,2}(?:左右|上下)| or so"
)


class Hedge(NamedTuple):
    span: range  # of the figure together with its hedging words
    is_hedged: bool
    is_over: bool
    is_under: bool
    is_denied: bool  # as in "no more than 500", which is under

    def range_of(self, value: Decimal) -> tuple[Decimal, Decimal]:
        """Return the lowest and the highest value that may be written so."""
        step = _step(value, self.is_hedged)
        below = step if self.is_under else step / 2
        above = step if self.is_over else step / 2
        return value - below, value + above


def lead_of(answer: str, start: int) -> str:
    """Return the text just before a figure, where its hedge or its sign may stand."""
    return answer[max(0, start - MAX_LEAD) : start]


def hedge_of(answer: str, start: int, end: int) -> Hedge:
    is_over = bool(re.search("[多余]", answer[start:end]))  # 三十多万
    is_under = False
    before = _HEDGE.search(lead_of(answer, start))
    after = _HEDGE_AFTER.match(answer, end)
    for words in filter(None, (before, after)):
        is_over |= bool(words["over"])
        is_under |= bool(words["under"])
    is_denied = bool(before and before["denied"])
    if is_denied:
        is_over, is_under = is_under, is_over
    if before:
        start -= len(before[0])
    if after:
        end = after.end()
    return Hedge(range(start, end), bool(before or after or is_over), is_over, is_under, is_denied)


def _step(value: Decimal, is_hedged: bool) -> Decimal:
    """Return the unit that a value may have been rounded to. Unhedged, 700,000 is taken to have two good digits."""
    if value.is_nan():
        return value
    last_written = last_place(value)
    last_nonzero = last_place(value.normalize())
    if is_hedged:
        return max(last_written, min(last_nonzero, value / MIN_HEDGED_STEPS))
    if value >= LEAST_ROUNDED:
        second_digit = Decimal(1).scaleb(value.adjusted() - 1)
        return max(last_written, min(last_nonzero, second_digit))
    return last_written
