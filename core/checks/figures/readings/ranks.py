"""The readings of a rank, such as "South was the best region" and "华东排名第二"."""

from collections.abc import Iterator
from itertools import islice

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.cues import CHANGE_CUES
from core.checks.figures.answer.neighbours import Neighbour, Neighbours, setting_of
from core.checks.figures.answer.tokens import ORDINALS
from core.checks.figures.context import Context, View
from core.checks.figures.model import Features, Reading
from core.checks.figures.readings.figure_changes import side_of
from core.checks.figures.readings.figure_ranks import ranks_among_figures, ranks_in_prose
from core.checks.figures.readings.rank_places import MAX_COUNTED_RIVALS, Standing, claimed_places, each_order, end_word
from core.checks.figures.readings.rankings import Ranking, ranked_measures, ranked_steps, rankings, series_of
from core.checks.figures.readings.table_readings import used_measures
from core.checks.figures.readings.unknown import unknown_reading
from core.checks.figures.readings.word_senses import attribute_of, sense_of
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.measure import Measure
from core.checks.figures.results.tables import Rows, trend_of
from core.checks.figures.vocabulary import topics

MAX_RANKINGS = 6
MIN_COLUMNS = 3  # that are ranked against one another, unless they are periods
MAX_SUBJECTS = 2  # that are tried when columns are ranked
CHANCE_IF_UNKNOWN = 0.3  # that a rank is true, if the results do not show it


def rank_readings(claim: Claim, context: Context) -> list[Reading]:
    neighbours = context.neighbours(claim)
    found: list[Reading] = []
    for view in context.views(claim, neighbours):
        measures = ranked_measures(view, used_measures(view, neighbours))
        for ranking in islice(rankings(view), MAX_RANKINGS):
            for measure in measures:
                for step in ranked_steps(view.table, measure, ranking):
                    found += _across_rows(claim, context, view, neighbours, ranking, measure, step)
        found += _across_columns(claim, context, view, neighbours)
    found += ranks_among_figures(claim, context, neighbours)
    found += ranks_in_prose(claim, context, neighbours)
    return [*found, unknown_reading(claim, context, neighbours, CHANCE_IF_UNKNOWN)]


def _across_rows(
    claim: Claim, context: Context, view: View, neighbours: Neighbours, ranking: Ranking, measure: Measure, step: str
) -> Iterator[Reading]:
    """Yield the readings that rank some labels against the others of their dimension."""
    series = series_of(ranking, measure, step)
    by_label = {label: each.value for label, each in series.items()}
    values = list(by_label.values())
    if len(set(values)) < 2 or not ranking.labels <= series.keys():
        return
    fact = series[min(ranking.labels)]
    features = [*ranking.features, *view.features.of(measure, step, "earlier" if step else "")]
    features += _dimension_features(claim, view, ranking.dimension.is_time, ranking.dimension.name)
    if len(values) == 2:
        features.append("ranks only two")
    if not ranking.dimension.is_time:
        features += map(view.features.weaken_if_named, _order_features(measure, step, values, neighbours))
    if not _names_other_labels(claim, ranking):
        features += _shown_features(claim, view, fact, neighbours)
    if step and CHANGE_CUES.isdisjoint(cue.removeprefix("earlier ") for cue in claim.cues):
        features += ["a change with no word for it", f"a change with no word for it, as {sense_of(claim, claim.token)}"]
    if claim.token.role in ORDINALS:
        features += _earlier_ranks(claim, measure, neighbours)
    standing = Standing(by_label, ranking.labels, fact)
    earlier = _earlier_end(claim, measure, values, neighbours)
    yield from each_order(claim, context, standing, claimed_places(claim, ranking.dimension), features, earlier)


def _dimension_features(claim: Claim, view: View, is_time: bool, name: str) -> Iterator[str]:
    """Say what is ranked, where a table has more than one thing to rank. "Peaked" is mostly said of a period."""
    dimensions = [*view.table.varied, view.table.periods] if view.table.periods.is_time else view.table.varied
    if len(dimensions) < 2:
        return
    yield f"speaks of {attribute_of(claim)}, among {'periods' if is_time else 'labels'}"
    if not topics(name).isdisjoint(claim.words):
        yield "ranks what the clause calls by its kind"


def _names_other_labels(claim: Claim, ranking: Ranking) -> bool:
    """Whether the clause gives the rank to other labels. A figure of these labels then shows a mistake."""
    named = [each.labels for each in claim.mentions(ranking.dimension) if each.place in ("before", "after")]
    return bool(named) and all(ranking.labels.isdisjoint(labels) for labels in named)


def _order_features(measure: Measure, step: str, values: list[float], neighbours: Neighbours) -> Iterator[str]:
    """Say whether the result's rows, or the answer's figures, are in the order of a measure."""
    if trend_of(values) != "unsorted":
        yield "the result is sorted by it"
    if measure.operation == "column" and not step and measure.table.is_ordered_by(measure.columns[0]):
        yield "the query sorts by it"
    users = neighbours.by_measure.get(measure.identity, [])
    stated = {each.claim.token.start: fact.value for each, fact in users if each.claim.kind == "figure"}
    if len(stated) > 2:
        is_sorted = trend_of([stated[start] for start in sorted(stated)]) != "unsorted"
        yield "the answer lists it in order" if is_sorted else "the answer lists it in no order"


def _earlier_ranks(claim: Claim, measure: Measure, neighbours: Neighbours) -> Features:
    """Say where an earlier rank has the same measure, as "first" mostly has before "second"."""
    users = [each for each, _ in neighbours.by_measure.get(measure.identity, ())]
    earlier = [each for each in users if each.claim.kind == "rank" and each.claim.token.start < claim.token.start]
    return ("goes on from a rank", f"goes on from a rank: {earlier[0].place}") if earlier else ()


def _earlier_end(claim: Claim, measure: Measure, values: list[float], neighbours: Neighbours) -> Features:
    """Say from which end an earlier rank in the same measure counted, if this one only goes on counting."""
    if end_word(claim).role in ORDINALS:
        for neighbour, fact in neighbours.by_measure.get(measure.identity, ()):
            if neighbour.claim.kind == "rank" and fact.value in (min(values), max(values)):
                end = "lowest" if fact.value == min(values) else "highest"
                return (f"reversed, after a rank of the {end}",)
    return ()


def _across_columns(claim: Claim, context: Context, view: View, neighbours: Neighbours) -> Iterator[Reading]:
    """Yield the readings that rank a column against like ones, as when each quarter or each shop has a column."""
    columns = "columns of one row" if len(view.table.everything) == 1 else "columns"
    for measure in view.measures.columns:
        column = measure.columns[0]
        is_related = column.is_like if column.period else column.shares_unit_with
        rivals = [each for each in view.measures.columns if is_related(each.columns[0])]
        if len(rivals) < (2 if column.period else MIN_COLUMNS) or column.topics & topics(claim.token.text):
            continue
        if column.period and not view.features.periods.may_be_ranked(frozenset([column.period])):
            continue
        what = "periods" if column.period else columns
        count = min(MAX_COUNTED_RIVALS, len(rivals))
        for subject in view.rows.subjects[:MAX_SUBJECTS]:
            values = _values_by_name(rivals, subject.rows)
            fact = Fact(values[measure.name], measure, subject.rows)
            features = [*subject.features, *view.features.of(measure), f"ranks {what}", f"ranks {count} columns"]
            features += _dimension_features(claim, view, bool(column.period), "")
            features += [f"ranks {what}, with a label {each.scope}" for each in view.rows.choices]
            features += _shown_features(claim, view, fact, neighbours)
            standing = Standing(values, frozenset([measure.name]), fact)
            yield from each_order(claim, context, standing, claimed_places(claim), features)


def _values_by_name(measures: list[Measure], rows: Rows) -> dict[str, float]:
    return {each.name: each.value(rows) or 0 for each in measures}


def _shown_features(claim: Claim, view: View, fact: Fact, neighbours: Neighbours) -> Iterator[str]:
    """Say where a figure states the subject's value, and whether the words suggest another measure than that."""
    figure = _figure_showing(fact, neighbours)
    if not figure:
        return
    yield _place_of_shown(claim, figure)
    if figure.place == "clause":
        yield f"value shown {side_of(claim, figure.claim)} it"
    if not figure.is_in_sentence:
        yield view.features.weaken_if_named(f"value shown {setting_of(claim, figure.claim)}")
    named = set(view.features.naming.beside)
    if named and named.isdisjoint(fact.measure.columns):
        words = "another column named"
    else:
        words = "with unknown words" if claim.unknown_words else "with no unknown word"
    yield f"value shown, {words}"
    if figure.place != "clause" and "topic" in figure.claim.roles:
        yield f"value shown under its own name, {words}"


def _figure_showing(fact: Fact, neighbours: Neighbours) -> Neighbour | None:
    """Return the closest figure that states a fact, or its share."""
    for neighbour, other in neighbours.by_measure.get(fact.measure.identity, ()):
        is_share = other.rows < other.baseline
        if neighbour.claim.kind == "figure" and other.rows == fact.rows and (other.step == fact.step or is_share):
            return neighbour
    return None


def _place_of_shown(claim: Claim, figure: Neighbour) -> str:
    feature = f"value shown: {figure.place}"
    if _describes_a_name(claim):
        return f"{feature}, after a name that it describes"
    between = claim.sentence.between(claim.token, figure.claim.token) if figure.is_in_sentence else []
    return f"{feature}, past another figure" if any(each.figure for each in between) else feature


def _describes_a_name(claim: Claim) -> bool:
    """Whether it only describes a label, as in 单量最大的东莞仓. The figure after that is often of another measure."""
    is_before_label = any(each.labels and each.start == claim.token.end + 1 for each in claim.clause)
    return is_before_label and claim.answer.startswith("的", claim.token.end)
