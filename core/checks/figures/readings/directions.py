"""The readings of a direction, such as "sales rose", "less than South" and the sign of "+3.1"."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.mentions import BASELINE_PLACES, IN_CLAUSE, IN_SENTENCE, Mention
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.answer.tokens import SIGNS
from core.checks.figures.context import Context, View
from core.checks.figures.model import Features, Reading
from core.checks.figures.readings.change_features import change_features, values_named, what_is_compared
from core.checks.figures.readings.figure_changes import (
    Change,
    changes_between_figures,
    changes_between_numbers,
    changes_in_prose,
    profits,
)
from core.checks.figures.readings.row_choices import MAX_COMPARED, Pair
from core.checks.figures.readings.table_readings import compared_values, is_part_of_total, used_measures
from core.checks.figures.readings.unknown import unknown_reading
from core.checks.figures.readings.word_senses import reversal_features, sense_of
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.measure import Measure
from core.checks.figures.vocabulary import roles_in

MAX_RATIOS = 12  # of two columns, which are compared between rows
MAX_SIGNS = 3  # of other figures, that count as features
CHANCE_IF_UNKNOWN = 0.5  # that a direction is true, if the results do not show it


def direction_readings(claim: Claim, context: Context) -> list[Reading]:
    neighbours = context.neighbours(claim)
    sign = claim.figure.sign if claim.token.figure else SIGNS[claim.token.role]
    named = values_named(claim, context, neighbours)
    found = []
    for fact, features in _changes(claim, context, neighbours):
        if not fact.value:
            continue
        features += tuple(change_features(claim, fact, context, neighbours, named))
        found.append(Reading(features, fact.value * sign > 0, fact))
        if reversal := _reversal(claim, fact, context):
            found.append(Reading(features + reversal, fact.value * sign < 0, fact))
    return [*found, unknown_reading(claim, context, neighbours, CHANCE_IF_UNKNOWN)]


def _reversal(claim: Claim, fact: Fact | Worked, context: Context) -> Features:
    """Return the features of reading a direction the other way, if that may be meant.

    "Improved" may mean a lower cost, and "over" may be said of a negative remainder.
    """
    measure = fact.measure if isinstance(fact, Fact) else None
    if measure and what_is_compared(fact) == "a signed cell" and claim.form == "comparison":
        roles = sorted(roles_in(measure.name)) or ["no role"]
        return "reversed cell", *(f"reversed cell, {each}" for each in (*roles, *measure.columns[0].known_topics))
    if sense_of(claim, claim.token) in ("size", "balance"):
        return ()
    return reversal_features(claim, claim.token, context.asked_ends, measure)


def _changes(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Change]:
    for view in context.views(claim, neighbours):
        used = used_measures(view, neighbours)
        yield from _within_rows(claim, view, used, neighbours)
        yield from _between_rows(claim, view, used)
    yield from changes_between_figures(claim, neighbours)
    yield from changes_between_numbers(claim, context, neighbours)
    yield from changes_in_prose(claim, context, neighbours)
    yield from profits(claim, neighbours)


def _within_rows(claim: Claim, view: View, used: list[Measure], neighbours: Neighbours) -> Iterator[Change]:
    """Yield the signed cells, and the differences of two columns."""
    signed = [each for each in view.measures.columns if _is_signed(each)]
    differences = [each for each in view.measures.of_two if _is_likely_difference(claim, each, used)]
    for measure in (*signed, *differences):
        signs = tuple(_other_signs(measure, neighbours))[:MAX_SIGNS]
        for rows, _, features in view.rows.subjects[:MAX_COMPARED]:
            features += (*view.features.of(measure), *signs)
            yield Fact(measure.value(rows) or 0, measure, rows), features


def _other_signs(measure: Measure, neighbours: Neighbours) -> Iterator[str]:
    """Say whether the other signed figures of a difference take its two columns in this order."""
    for each, fact in neighbours.by_measure.get(measure.identity, ()):
        if each.place == "column" and each.claim.kind == "figure" and each.claim.figure.sign and not fact.step:
            agrees = each.claim.figure.sign * (measure.value(fact.rows) or 0) > 0
            yield "another sign agrees" if agrees else "another sign disagrees"


def _is_likely_difference(claim: Claim, measure: Measure, used: list[Measure]) -> bool:
    if measure.operation != "difference":
        return False
    if measure.is_over_time and not measure.is_forwards and claim.form != "comparison":
        return False
    return measure.columns[0].shares_unit_with(measure.columns[1]) or measure in used


def _between_rows(claim: Claim, view: View, used: list[Measure]) -> Iterator[Change]:
    """Yield the differences in one measure between a subject and its baseline."""
    measures = view.measures
    ratios = [each for each in measures.of_two if each.operation == "ratio"][:MAX_RATIOS]
    pairs = [
        each
        for each in view.rows.pairs
        if _may_be_meant(claim, view, each.relation) and not _is_swapped(claim, view, each)
    ]
    if end := _named_end(claim, view):
        pairs = [each for each in pairs if end.covers(each.rows)]
    adds_up = any(each.role == "total" for each in claim.sentence.tokens)  # "more than the others combined"
    for measure in dict.fromkeys([*measures.columns, *measures.means, *used, *ratios]):
        for pair, ours, theirs in compared_values(measure, pairs):
            is_uneven = measure.operation == "column" and len(pair.rows) != len(pair.baseline)
            if not is_part_of_total(measure, pair) and (adds_up or not is_uneven):
                features = view.features.of_pair(measure, "difference", pair)
                if adds_up:
                    features += (f"{'uneven' if is_uneven else 'even'} {measure.operation}, with a word for a total",)
                yield Fact(ours - theirs, measure, pair.rows, "difference", pair.baseline), features


def _named_end(claim: Claim, view: View) -> Mention | None:
    """Return the period at which a rise or a fall ends, as June does in "fell from January to June"."""
    if claim.form != "trend" or not view.table.time:
        return None
    mentions = claim.mentions(view.table.time)
    starts = [each.token for each in mentions if each.place in BASELINE_PLACES]
    ends = [each for each in mentions if each.token.opener == "to"]
    return next((each for each in ends for start in starts if each.token.clause == start.clause + 1), None)


def _may_be_meant(claim: Claim, view: View, relation: str) -> bool:
    """A rise or a fall is from an earlier period, if the table has periods."""
    if claim.form == "trend" and relation != "earlier":
        return relation == "other" and len(view.table.everything) == 2 and not view.table.periods.is_time
    return claim.form != "balance"


def _is_swapped(claim: Claim, view: View, pair: Pair) -> bool:
    """Whether a comparison gives the pair's two sides the opposite parts.

    In "North made more than South", South is no subject, and North is no baseline.
    """
    if claim.form != "comparison":
        return False
    mentions = claim.row_mentions(view.table)
    ours = {each.place for each in mentions if each.covers(pair.rows) and not each.covers(pair.baseline)}
    theirs = {each.place for each in mentions if each.covers(pair.baseline) and not each.covers(pair.rows)}
    subject_place = "earlier" if claim.token.opener == "baseline" else "before"  # 比 starts a clause
    if subject_place in theirs and ours.isdisjoint(IN_CLAUSE) and theirs.isdisjoint(BASELINE_PLACES):
        return True
    ours &= {*IN_SENTENCE, *BASELINE_PLACES}
    return bool(ours) and ours <= set(BASELINE_PLACES)


def _is_signed(measure: Measure) -> bool:
    column = measure.columns[0]
    return column.kind == "change" or min(column.cells.values()) < 0
