"""The readings of a figure as a fact of one table: a cell, a total, a measure of two columns, or a comparison."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.answer.notation import PERCENTAGE, RATIO, Notation
from core.checks.figures.context import View
from core.checks.figures.model import AGREES, Features, Reading
from core.checks.figures.readings.row_choices import Pair
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.measure import Measure
from core.checks.figures.results.measures import Measures
from core.checks.figures.results.operations import WORK_OUT

STEPS = ("difference", "growth", "ratio")
MAX_SUBJECTS = {1: 24, 2: 8}  # that are tried, by the number of columns that a measure uses
MAX_SUBJECTS_OF_MORE_COLUMNS = 3
MAX_COMPARABLE = 16  # measures of two columns that are compared between rows
MAX_EXTENDED = 3  # stated measures that are combined with one more column
MAX_EXTRA_COLUMNS = 5  # that each of those is combined with
_BASIC_OPERATIONS = ("difference", "sum", "product", "ratio")


def table_readings(claim: Claim, view: View, neighbours: Neighbours) -> Iterator[Reading]:
    """Yield the facts that are near the figure in size: those that give it, and those that it may be a slip for."""
    measures, used = view.measures, used_measures(view, neighbours)
    of_two = [each for each in measures.of_two if not each.is_mirrored]
    basic = [*measures.columns, *measures.means]
    for measure in dict.fromkeys([*basic, *of_two, *_extended(measures, used), *measures.of_three]):
        yield from _values(claim, view, neighbours, measure)
    # An answer may compare these between rows without stating them.
    unstated = [each for each in of_two if each.operation in _BASIC_OPERATIONS][:MAX_COMPARABLE]
    for measure in dict.fromkeys([*basic, *used, *unstated]):
        yield from _comparisons(claim, view, neighbours, measure)


def _values(claim: Claim, view: View, neighbours: Neighbours, measure: Measure) -> Iterator[Reading]:
    spans = claim.spans(measure.notation)
    if not spans.exact:
        return
    limit = MAX_SUBJECTS.get(len(measure.columns), MAX_SUBJECTS_OF_MORE_COLUMNS)
    for rows, _, features in view.rows.subjects[:limit]:
        value = measure.value(rows)
        if value and spans.are_near(value) and measure.applies_to(rows):
            fact = Fact(value, measure, rows)
            features += (*view.features.of_value(measure, rows), *_stated_features(claim, fact, neighbours))
            yield Reading(features, spans.hold(value), fact)


def _comparisons(claim: Claim, view: View, neighbours: Neighbours, measure: Measure) -> Iterator[Reading]:
    steps = [(step, claim.spans(notation_of(measure, step))) for step in STEPS]
    steps = [(step, spans) for step, spans in steps if spans.exact]
    for pair, ours, theirs in compared_values(measure, view.rows.pairs):
        for step, spans in steps:
            if step != "ratio" and is_part_of_total(measure, pair):
                continue
            value = WORK_OUT[step](ours, theirs)
            if value and spans.are_near(value):
                fact = Fact(value, measure, pair.rows, step, pair.baseline)
                features = (*view.features.of_pair(measure, step, pair), *_stated_features(claim, fact, neighbours))
                yield Reading(features, spans.hold(value), fact)


def notation_of(measure: Measure, step: str) -> Notation:
    return {"growth": PERCENTAGE, "ratio": RATIO}.get(step, measure.notation)


def compared_values(measure: Measure, pairs: list[Pair]) -> Iterator[tuple[Pair, float, float]]:
    """Yield each pair with its subject's value and its baseline's. The mean of one row is left to the column."""
    for pair in pairs:
        ours, theirs = measure.value(pair.rows), measure.value(pair.baseline)
        applies = measure.applies_to(pair.rows) or measure.applies_to(pair.baseline)
        if ours is not None and theirs is not None and applies:
            yield pair, ours, theirs


def is_part_of_total(measure: Measure, pair: Pair) -> bool:
    """Such a pair has a share, but no difference: that would only be the other rows again."""
    return pair.relation == "all" and measure.operation == "column"


def used_measures(view: View, neighbours: Neighbours) -> list[Measure]:
    """Return the measures that nearby claims have worked out from several columns."""
    facts = [fact for _, fact in neighbours.in_tables if fact.measure.table is view.table]
    return list(dict.fromkeys(fact.measure for fact in facts if len(fact.measure.columns) > 1))


def _extended(measures: Measures, used: list[Measure]) -> Iterator[Measure]:
    """Yield what one more step gives, as (price − cost) × units follows from a stated price − cost."""
    for measure in used[:MAX_EXTENDED]:
        if len(measure.columns) == 2 and measure.operation in _BASIC_OPERATIONS:
            for column in measures.columns[:MAX_EXTRA_COLUMNS]:
                yield from (measures.of(name, measure, column) for name in ("ratio", "product", "difference"))


def extreme_features(fact: Fact | Worked, neighbours: Neighbours) -> Features:
    if isinstance(fact, Fact) and fact.is_cell and fact.measure.is_extreme(fact.value):
        return ("an extreme cell, with a rank" if neighbours.has_rank else "an extreme cell",)
    return ()


def _stated_features(claim: Claim, fact: Fact, neighbours: Neighbours) -> Iterator[str]:
    """Say how the fact is related to what the answer states: its other figures, and this figure's digits."""
    yield from extreme_features(fact, neighbours)
    size = abs(fact.value)
    if same := neighbours.by_value.get(size):
        yield "stated already in the sentence" if same.is_in_sentence else "stated already"
    yield from _operands_stated(fact, neighbours)
    if user := neighbours.by_operand.get(size):
        which = "first" if abs(user.fact.operands[0]) == size else "second"
        yield f"{AGREES}{which} operand of a figure: {user.place}"
    if neighbour := neighbours.by_operands.get(frozenset(fact.operands)):
        where = "in the sentence" if neighbour.is_in_sentence else "elsewhere"
        yield f"{AGREES}operands compared {where}"
    yield claim.figure.roundness(fact.value)


def _operands_stated(fact: Fact, neighbours: Neighbours) -> Iterator[str]:
    """Say where other figures state the two values that the fact is worked out from."""
    stated = [neighbours.by_value.get(abs(operand)) for operand in fact.operands]
    for which, neighbour in zip(("first", "second"), stated, strict=False):
        if neighbour:
            yield f"{AGREES}{which} operand stated: {neighbour.place}"
    if stated and all(each and each.place in ("clause", "last clause") for each in stated):
        yield f"{AGREES}both operands stated just before"
