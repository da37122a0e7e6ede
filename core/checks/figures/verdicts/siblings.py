"""Lists a fact's siblings, which differ from it only in their rows or their column, as readings of a figure."""

from collections.abc import Iterator, Sequence

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.context import View
from core.checks.figures.model import Reading
from core.checks.figures.readings.table_readings import compared_values, extreme_features, notation_of, used_measures
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.measure import Measure
from core.checks.figures.results.operations import WORK_OUT


def sibling_readings(
    claim: Claim, facts: Sequence[Fact], views: Sequence[View], neighbours: Neighbours
) -> list[Reading]:
    """Return the readings of a figure as one of some like facts, or as a sibling of theirs.

    A figure with no fact, which is a copy of a number in prose, has the cells and the totals as its siblings.
    """
    first = facts[0] if facts else None
    found: list[Reading] = []
    for view in views:
        own = [fact for fact in facts if fact.measure.table is view.table]
        for measure in _sibling_measures(claim, first, view, neighbours):
            if first and first.step:
                found += _comparisons(claim, view, measure, first.step)
            else:
                found += _values(claim, view, neighbours, measure, own)
    return found


def _sibling_measures(claim: Claim, fact: Fact | None, view: View, neighbours: Neighbours) -> list[Measure]:
    if not fact or fact.measure.operation == "column" or (fact.operation == "mean" and "average" in claim.roles):
        means = view.measures.means if "average" in claim.roles else []
        return [*view.measures.columns, *means, *used_measures(view, neighbours)]
    if fact.measure.table is not view.table:
        return []
    if not fact.measure.is_over_time:
        return [fact.measure]
    changes = [each for each in view.measures.of_two if each.is_over_time and each.is_forwards]
    alike = [each for each in changes if each.operation == fact.measure.operation]
    return list(dict.fromkeys([fact.measure, *alike]))


def _values(claim: Claim, view: View, neighbours: Neighbours, measure: Measure, own: list[Fact]) -> Iterator[Reading]:
    """Yield a reading for the measure's value in each choice of rows."""
    spans = claim.spans(measure.notation)
    if not spans.exact:
        return
    choices = [subject.rows for subject in view.rows.subjects] + [fact.rows for fact in own if fact.measure is measure]
    for rows in dict.fromkeys(choices):
        value = measure.value(rows)
        if value is not None and measure.applies_to(rows):
            fact = Fact(value, measure, rows)
            features = (*view.rows.features(rows), *view.features.of_value(measure, rows))
            yield Reading((*features, *extreme_features(fact, neighbours)), spans.hold(value), fact)


def _comparisons(claim: Claim, view: View, measure: Measure, step: str) -> Iterator[Reading]:
    """Yield a reading for the same comparison between each pair of rows."""
    spans = claim.spans(notation_of(measure, step))
    if not spans.exact:
        return
    for pair, ours, theirs in compared_values(measure, view.rows.pairs):
        fact = Fact(WORK_OUT[step](ours, theirs), measure, pair.rows, step, pair.baseline)
        yield Reading(view.features.of_pair(measure, step, pair), spans.hold(fact.value), fact)
