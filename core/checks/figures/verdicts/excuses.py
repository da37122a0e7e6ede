"""Reasons not to doubt a figure that no cell and no arithmetic gives."""

import re

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.cues import CHANGE_CUES
from core.checks.figures.context import Context

_LIMIT = re.compile(r"(?:top|topped|pass|passed|cross|crossed|break|broke|within|beyond|[过破满])[ $€£*]*\Z")
_PART_OF_NAME = re.compile(r"-[a-z]{3}| ?(?:天|小时|分钟|日|个月|周)[以之]?[内后前]")  # "a 48-hour promise"


def may_be_wording(claim: Claim, has_cells: bool) -> bool:
    """A result also backs what is no cell of it: a number in a label or a condition, or in a row beyond the limit."""
    figure = claim.figure
    if figure.is_bound:
        return True
    is_rough_percent = figure.is_percent and not figure.is_precise
    return not (has_cells or figure.is_doubtful or is_rough_percent)


def is_in_a_name(claim: Claim, context: Context) -> bool:
    """Whether a figure is a label, as the band "20%" is, or stands in a column's name, as 90 does in `sold_90d`."""
    text = claim.token.text
    for table in context.tables:
        if any(text in dimension.rows for dimension in table.dimensions):
            return True
        if any(text in re.findall(r"\d+", column.name) for column in table.columns):
            return True
    return False


def counts_rows(claim: Claim, context: Context) -> bool:
    """Whether a figure is the number of a result's rows or labels, as in "3 regions"."""
    sizes = [len(table.everything) for table in context.tables]
    sizes += [len(dimension.labels) for table in context.tables for dimension in table.dimensions]
    return claim.figure.is_doubtful and claim.figure.value in sizes


def is_limit(claim: Claim) -> bool:
    """Whether a figure is a threshold, as in "topped 40,000"."""
    return claim.figure.is_bound or bool(_LIMIT.search(claim.answer[claim.span[0] : claim.token.start]))


def may_be_no_claim(claim: Claim, context: Context) -> bool:
    """Whether a figure that nothing gives may be a small count, a proposal, a limit or part of a name."""
    figure, token = claim.figure, claim.token
    is_period = figure.unit == "time" and figure.value % 1 == 0
    is_no_change = figure.value == 0 and not CHANGE_CUES.isdisjoint(claim.cues)  # which no reading gives
    if figure.is_doubtful or is_no_change:
        return True
    if not (figure.is_round or is_period):
        return False
    if not context.tables:
        return figure.is_bound and bool(claim.roles & {"unnamed", "total", "unsure"})
    return bool(is_limit(claim) or claim.is_advice or _PART_OF_NAME.match(claim.answer, token.end))
