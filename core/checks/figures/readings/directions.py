"""The readings of a direction, such as "sales rose", "less than South" and the sign of "+3.1"."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.mentions import BASELINE_PLACES, IN_SENTENCE
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.answer.tokens import SIGNS
from core.checks.figures.context import Context, View
from core.checks.figures.model import Reading
from core.checks.figures.readings.figure_changes import (
    Change,
    changes_between_figures,
    changes_between_numbers,
    changes_in_prose,
    side_of,
    words_by_side,
)
from core.checks.figures.readings.row_choices import MAX_COMPARED, Pair
from core.checks.figures.readings.table_readings import compared_values, is_part_of_total, used_measures
from core.checks.figures.readings.unknown import unknown_reading
from core.checks.figures.readings.word_senses import reversal_features, sense_of
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.measure import Measure

MAX_RATIOS = 12  # of two columns, which are compared between rows
MAX_SIGNS = 3  # of other figures, that count as features
CHANCE_IF_UNKNOWN = 0.5  # that a direction is true, if the results do not show it


def direction_readings(claim: Claim, context: Context) -> list[Reading]:
    neighbours = context.neighbours(claim)
    sign = claim.figure.sign if claim.token.figure else SIGNS[claim.token.role]
    may_be_reversed = sense_of(claim, claim.token) not in ("size", "balance")  # "improved" may mean a lower cost
    named = _values_named(claim, context, neighbours)
    found = []
    for fact, features in _changes(claim, context, neighbours):
        if not fact.value:
            continue
        features += (*_size_features(fact, neighbours), *_operand_features(claim, fact, neighbours))
        features += tuple(_naming_features(fact, named))
        features += (f"{_what_is_compared(fact)} as {claim.form}, {claim.compared_with}",)
        found.append(Reading(features, fact.value * sign > 0, fact))
        if may_be_reversed:
            measure = fact.measure if isinstance(fact, Fact) else None
            reversal = reversal_features(claim, claim.token, context.asked_ends, measure)
            found.append(Reading(features + reversal, fact.value * sign < 0, fact))
    return [*found, unknown_reading(claim, context, neighbours, CHANCE_IF_UNKNOWN)]


def _changes(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Change]:
    for view in context.views(claim, neighbours):
        used = used_measures(view, neighbours)
        yield from _within_rows(claim, view, used, neighbours)
        yield from _between_rows(claim, view, used)
    yield from changes_between_figures(claim, neighbours)
    yield from changes_between_numbers(claim, context, neighbours)
    yield from changes_in_prose(claim, context, neighbours)


def _what_is_compared(fact: Fact | Worked) -> str:
    """Name what a change compares, for a feature."""
    if isinstance(fact, Worked):
        return "figures" if fact.operands else "a signed number"
    if fact.step:
        if fact.baseline == fact.measure.table.everything:
            return "all rows"
        return "one row" if len(fact.baseline) == 1 else "some rows"
    if fact.measure.is_over_time:
        return "periods"
    return "columns" if fact.operands else "a signed cell"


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
    for measure in dict.fromkeys([*measures.columns, *measures.means, *used, *ratios]):
        for pair, ours, theirs in compared_values(measure, pairs):
            if not is_part_of_total(measure, pair):
                features = view.features.of_pair(measure, "difference", pair)
                yield Fact(ours - theirs, measure, pair.rows, "difference", pair.baseline), features


def _may_be_meant(claim: Claim, view: View, relation: str) -> bool:
    """A rise or a fall is from an earlier period, if the table has periods."""
    if claim.form == "trend" and relation != "earlier":
        return relation == "other" and len(view.table.everything) == 2 and not view.table.periods.is_time
    return claim.form != "balance"


def _is_swapped(claim: Claim, view: View, pair: Pair) -> bool:
    """Whether a comparison names the pair's subject only as what it compares with, as South is in "more than South"."""
    if claim.form != "comparison":
        return False
    telling = [each for each in claim.row_mentions(view.table) if not each.covers(pair.baseline)]
    places = {each.place for each in telling if each.covers(pair.rows)} & {*IN_SENTENCE, *BASELINE_PLACES}
    return bool(places) and places <= set(BASELINE_PLACES)


def _is_signed(measure: Measure) -> bool:
    column = measure.columns[0]
    return column.kind == "change" or min(column.cells.values()) < 0


def _size_features(fact: Fact | Worked, neighbours: Neighbours) -> Iterator[str]:
    """Say where a figure states the size of the change."""
    size = neighbours.by_operands.get(frozenset(fact.operands)) or neighbours.by_value.get(abs(fact.value))
    if size and size.is_in_sentence:
        yield f"size stated: {size.place}"
        if size.place == "clause" and size.claim.is_beside_direction:
            yield "size stated beside it"
        if size.fact.operation in ("growth", "margin"):  # its divisor shows which value is the baseline
            is_in_order = size.fact.operands == fact.operands
            yield "in the order of the growth" if is_in_order else "against the order of the growth"
    elif any(each.place in ("itself", "clause") and each.claim.is_beside_direction for each in neighbours.figures):
        yield "another size is stated"


def _operand_features(claim: Claim, fact: Fact | Worked, neighbours: Neighbours) -> Iterator[str]:
    """Say where figures state the two values that the change is between."""
    for which, operand in zip(("subject", "baseline"), fact.operands, strict=False):
        if neighbour := neighbours.by_value.get(abs(operand)):
            yield f"{which}'s value: {neighbour.place}"
            if neighbour.is_in_sentence:
                yield f"{which}'s value {side_of(claim, neighbour.claim)}, {neighbour.claim.stance}"


def _values_named(claim: Claim, context: Context, neighbours: Neighbours) -> dict[str, set[float]]:
    """Return the values outside tables that the words on each side of a direction name, as in "below target"."""
    words = [(number.value, number.around.words) for number in context.prose]
    stated = [each for each in neighbours.figures if isinstance(each.fact, Worked) and each.place != "clause"]
    words += [(each.fact.value, each.claim.words) for each in stated]
    return {side: _best_named(words, said) for side, said in words_by_side(claim).items()}


def _best_named(values: list[tuple[float, frozenset[str]]], said: frozenset[str]) -> set[float]:
    """Return the values that share the most words with a text."""
    most = max((len(words & said) for _, words in values), default=0)
    return {value for value, words in values if most and len(words & said) == most}


def _naming_features(fact: Fact | Worked, named: dict[str, set[float]]) -> Iterator[str]:
    for which, operand in zip(("subject", "baseline"), fact.operands, strict=False):
        yield from (f"{which}'s value is named {side} it" for side, values in named.items() if operand in values)
