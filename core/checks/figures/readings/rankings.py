"""What a rank may compare in a table: which labels, within which rows, and by which measure."""

from collections.abc import Iterator
from typing import NamedTuple

from core.checks.figures.context import View
from core.checks.figures.model import Features
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.measure import Measure
from core.checks.figures.results.operations import WORK_OUT
from core.checks.figures.results.tables import Dimension, Rows, Table

MAX_UNSTATED = 40  # measures that are ranked though no figure states them
MAX_RANKED = 200  # labels of a dimension
MAX_COUNTED_LABELS = 3  # greater counts have the same feature


class Ranking(NamedTuple):
    """Some labels of a dimension, and the rows within which they are ranked against its other labels."""

    dimension: Dimension
    labels: frozenset[str]
    within: Rows
    features: Features


def rankings(view: View) -> Iterator[Ranking]:
    """Yield the rankings of labels that a name or a figure near the claim is about, likeliest first."""
    for subject in view.rows.subjects:
        for choices in view.rows.choices:
            dimension = choices.dimension
            labels = subject.labels.get(dimension, frozenset())
            if labels and len(labels) < len(dimension.labels) <= MAX_RANKED and choices.may_be_ranked(labels):
                count = min(MAX_COUNTED_LABELS, len(labels))
                features = [*subject.features, f"ranks {count} labels"]
                if len(view.rows.choices) > 1:
                    features.append(f"ranks a {choices.what} {choices.scope}")
                    if choices.mentions:
                        features.append(f"ranks a name {choices.mentions[0].place}")
                yield Ranking(dimension, labels, view.table.across(subject.rows, dimension), tuple(features))


def ranked_measures(view: View, used: list[Measure]) -> list[Measure]:
    """Return the columns, the measures that nearby claims use, and others that are not those in reverse."""
    unstated = [each for each in view.measures.of_two if _may_be_ranked(each)][:MAX_UNSTATED]
    reversed_parts = [each.parts[::-1] for each in used]
    others = [each for each in unstated if each.is_over_time or each.parts not in reversed_parts]
    return list(dict.fromkeys([*view.measures.columns, *used, *others]))


def _may_be_ranked(measure: Measure) -> bool:
    first, second = measure.columns[:2]
    if measure.is_over_time:
        return measure.operation != "ratio" and measure.is_forwards
    if measure.operation == "growth" and "budget" not in second.topics:
        return False
    if measure.operation in ("difference", "growth"):
        return first.shares_unit_with(second) and not measure.is_mirrored
    if measure.operation == "ratio":
        return min(second.cells.values()) >= 0
    return measure.operation in ("product", "row total")


def ranked_steps(table: Table, measure: Measure, ranking: Ranking) -> tuple[str, ...]:
    """Return "" for the measure's values, and the ways in which its changes over time can be ranked."""
    has_changes = table.time is ranking.dimension or bool(table.time and len(table.time.labels_of(ranking.within)) == 1)
    return ("", "difference", "growth") if has_changes and measure.operation in ("column", "ratio") else ("",)


def series_of(ranking: Ranking, measure: Measure, step: str) -> dict[str, Fact]:
    """Return each label's value or, given a step, its change from the period before."""
    found = {}
    for label, rows in ranking.dimension.rows.items():
        rows &= ranking.within
        value = measure.value(rows) if rows else None
        if value is None:
            continue
        if not step:
            found[label] = Fact(value, measure, rows)
        elif before := measure.table.in_period_before(rows):
            found[label] = Fact(WORK_OUT[step](value, measure.value(before) or 0), measure, rows, step, before)
    return found
