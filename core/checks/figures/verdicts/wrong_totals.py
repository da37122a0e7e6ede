"""Notices a row's value that is called the total, and a total under the name of another column.

These are rules, because such gross mistakes are too rare among the fitted examples for the weights to learn them.
"""

from core.checks.figures.answer.claims import Claim
from core.checks.figures.results.facts import Fact
from core.checks.figures.verdicts.label_fits import Fit

BAD_FIT = 0.03  # words rule out a total that has less than this part of the probability of another column's


def total_that_is_meant(claim: Claim, fit: Fit) -> Fact | None:
    """Return the total or the average of all rows, if a cell is plainly called so. The latest period needs no name."""
    own, meant = fit.own, fit.likeliest
    if fit.is_good or not (isinstance(own, Fact) and isinstance(meant, Fact) and claim.figure.is_precise):
        return None
    table = meant.measure.table
    word = "average" if meant.operation.endswith("mean") else "total"
    is_latest = table.time is not None and own.rows <= table.time.rows[table.time.labels[-1]]
    may_name_row = is_latest or claim.row_mentions(table) or claim.unknown_words or "rank" in claim.cues
    is_all_rows = own.measure.table is table and own.rows < meant.rows == table.everything
    return meant if is_all_rows and word in claim.roles and not may_name_row else None


def totals_another_column(fit: Fit) -> bool:
    """Whether a figure is the total or the average of one column, while its words call for that of another."""
    own, meant = fit.own, fit.likeliest
    if not (isinstance(own, Fact) and isinstance(meant, Fact)) or own.operation not in ("column", "mean"):
        return False
    is_same_total = len(own.rows) > 1 and (own.rows, own.operation) == (meant.rows, meant.operation)
    return is_same_total and fit.support < BAD_FIT * fit.chances[meant]
