"""Features that say how well a change fits the words and figures around a direction."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours, setting_of
from core.checks.figures.context import Context
from core.checks.figures.readings.figure_changes import (
    side_of,
    words_by_side,
)
from core.checks.figures.readings.word_senses import attribute_of
from core.checks.figures.results.facts import Fact, Worked


def change_features(
    claim: Claim, fact: Fact | Worked, context: Context, neighbours: Neighbours, named: dict[str, set[float]]
) -> Iterator[str]:
    """Yield the features of reading a direction as the sign of a fact. `named` is from `values_named`."""
    compared = what_is_compared(fact)
    yield f"{compared} as {claim.form}, {claim.compared_with}"
    yield f"{compared}, speaks of {attribute_of(claim)}"
    yield from _size_features(claim, fact, neighbours)
    yield from _operand_features(claim, fact, neighbours)
    yield from _order_features(claim, fact, context, neighbours)
    yield from _naming_features(fact, named)


def what_is_compared(fact: Fact | Worked) -> str:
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


def _size_features(claim: Claim, fact: Fact | Worked, neighbours: Neighbours) -> Iterator[str]:
    """Say where a figure states the size of the change."""
    size = neighbours.by_operands.get(frozenset(fact.operands)) or neighbours.by_value.get(abs(fact.value))
    if size and size.is_in_sentence:
        yield f"size stated: {size.place}"
        if size.place == "clause" and size.claim.is_beside_direction:
            yield "size stated beside it"
        elif size.place == "clause":
            yield f"size stated {side_of(claim, size.claim)} it, {size.claim.stance}"
        if size.fact.operation in ("growth", "margin"):  # its divisor shows which value is the baseline
            is_in_order = size.fact.operands == fact.operands
            yield "in the order of the growth" if is_in_order else "against the order of the growth"
    elif any(each.place in ("itself", "clause") and each.claim.is_beside_direction for each in neighbours.figures):
        yield "another size is stated"
    elif any(each.place == "clause" and each.fact.operation in ("difference", "growth") for each in neighbours.figures):
        yield "another change is stated"


def _operand_features(claim: Claim, fact: Fact | Worked, neighbours: Neighbours) -> Iterator[str]:
    """Say where figures state the two values that the change is between."""
    for which, operand in zip(("subject", "baseline"), fact.operands, strict=False):
        if neighbour := neighbours.by_value.get(abs(operand)):
            yield f"{which}'s value: {neighbour.place}"
            if neighbour.is_in_sentence:
                yield f"{which}'s value {side_of(claim, neighbour.claim)}, {neighbour.claim.stance}"
                yield f"{which}'s value in the sentence, {neighbour.claim.stance}, as {claim.form}"
                if neighbour.claim.token.is_baseline or neighbour.claim.stance == "before to":
                    yield f"{which}'s value is a start or a baseline"
            else:
                yield f"{which}'s value {setting_of(claim, neighbour.claim)}"


def _order_features(claim: Claim, fact: Fact | Worked, context: Context, neighbours: Neighbours) -> Iterator[str]:
    """Say which of a change's two values the answer states first, and where each is from."""
    if len(fact.operands) != 2:
        return
    ours, theirs = (neighbours.by_value.get(abs(operand)) for operand in fact.operands)
    if ours and theirs:
        order = "first" if ours.claim.token.start < theirs.claim.token.start else "second"
        where = "in one sentence" if ours.claim.sentence is theirs.claim.sentence else "apart"
        yield f"subject's value {order}, {where}, as {claim.form}"
    for which, operand, stated in zip(("subject", "baseline"), fact.operands, (ours, theirs), strict=True):
        if stated and stated.claim.is_first_figure:
            yield f"{which}'s value is the first figure"
        if isinstance(fact, Worked):
            number = next((each for each in context.prose if each.value == operand), None)
            yield f"{which}'s value is from {number.kind_of_source if number else 'no prose'}"


def values_named(claim: Claim, context: Context, neighbours: Neighbours) -> dict[str, set[float]]:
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
