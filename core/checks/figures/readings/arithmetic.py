"""The readings of a figure as arithmetic that no one table gives: on other figures, prose numbers and constants."""

from collections.abc import Iterator
from functools import cache
from itertools import permutations

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbour, Neighbours
from core.checks.figures.answer.notation import AMOUNT, PERCENTAGE, RATIO, Notation
from core.checks.figures.model import Features, Reading
from core.checks.figures.readings.operands import WHOLE, Operand, unrounded
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.operations import WORK_OUT

_ORDER_FREE = ("sum", "product", "difference")  # the order of the operands changes at most the sign

# What can be done with two operands, by whether each is a percentage, and how the result is written.
_OPERATIONS: dict[tuple[bool, bool], dict[str, Notation]] = {
    (False, False): dict.fromkeys(("difference", "sum", "product"), AMOUNT)
    | {"ratio": RATIO, "growth": PERCENTAGE, "share of both": PERCENTAGE},
    (True, True): dict.fromkeys(("difference", "sum", "product", "growth"), PERCENTAGE) | {"ratio": RATIO},
    (False, True): dict.fromkeys(("product", "ratio", "raised", "lowered"), AMOUNT),
    (True, False): dict.fromkeys(("ratio", "product"), PERCENTAGE),
}


def arithmetic_readings(claim: Claim, operands: list[Operand], neighbours: Neighbours) -> Iterator[Reading]:
    """Yield the results that are near the figure in size. Features call them "free", since no table limits them."""

    @cache
    def of_operation(name: str) -> Features:
        return f"free {name} as {claim.form}", *(f"free {name}, with {cue}" for cue in claim.cues)

    for first, second in permutations(operands, 2):
        if not first.source and not second.source:
            continue  # two constants
        for name, notation in _OPERATIONS[first.is_percent, second.is_percent].items():
            spans = claim.spans(notation)
            value = WORK_OUT[name](first.value, second.value)
            if value and spans.are_near(value) and _is_allowed(name, first, second):
                fact = Worked(value, first.source or second.source, name, (first.value, second.value))
                features = (
                    *of_operation(name),
                    *_pair_features(claim, name, first, second),
                    *_stated_features(claim, fact, neighbours),
                )
                yield Reading(features, spans.hold(value), fact)
    yield from _sums(claim, neighbours)


def _is_allowed(name: str, first: Operand, second: Operand) -> bool:
    """100% only takes part in a difference, and an operation whose order does not matter is tried in one order."""
    if name != "difference" and WHOLE in (first, second):
        return False
    is_repeated = name in _ORDER_FREE and first.is_percent == second.is_percent and first.value < second.value
    return not is_repeated


def _pair_features(claim: Claim, name: str, first: Operand, second: Operand) -> Iterator[str]:
    yield f"operand {first.origin}"
    yield f"operand {second.origin}"
    if name in ("ratio", "growth"):
        yield f"{name}: first operand {first.kind}"
        yield f"{name}: second operand {second.kind}"
    yield f"free {name} of like units" if first.unit == second.unit else f"free {name} of unlike units"
    if percentages := first.is_percent + second.is_percent:
        yield f"free {name} of {percentages} percentages"
    if first.table and first.table is second.table:
        yield "operands of one table"
    if claim.figure.unit and name in ("difference", "sum", "product"):
        unit = "its unit" if claim.figure.unit in (first.unit, second.unit) else "another unit"
        yield f"free {name} in {unit}"


def _stated_features(claim: Claim, fact: Worked, neighbours: Neighbours) -> Iterator[str]:
    yield claim.figure.roundness(fact.value)
    if neighbours.by_value.get(abs(fact.value)):
        yield "free value stated already"
    for each in neighbours.figures:
        if isinstance(each.fact, Worked) and each.fact.operation == fact.operation and each.is_alike:
            shares_operand = set(each.fact.operands) & set(fact.operands)
            yield "like another worked-out figure" if shares_operand else "same operation as another"
            break


def _sums(claim: Claim, neighbours: Neighbours) -> Iterator[Reading]:
    """Yield the total and the mean of the like figures around it, and the largest of them less the others."""
    spans = claim.spans(PERCENTAGE if claim.figure.is_percent else AMOUNT)
    for group in _groups(claim, neighbours):
        terms = tuple(unrounded(each) * (each.claim.figure.sign or 1) for each in group)
        terms = tuple(sorted(terms, reverse=True))
        results = {"total": sum(terms), "mean": sum(terms) / len(terms)}
        if len(terms) > 2:
            results["remainder"] = terms[0] - sum(terms[1:])
        for name, value in results.items():
            if spans.are_near(value):
                features = (
                    f"{name} of figures: {group[0].place}",
                    *(f"{name} of figures, with {cue}" for cue in claim.cues),
                )
                yield Reading(features, spans.hold(value), Worked(value, group[0].fact.source, name, terms))


def _groups(claim: Claim, neighbours: Neighbours) -> list[tuple[Neighbour, ...]]:
    """Return the figures that may be added up: of one measure in a list, or of one unit in a sentence or result."""
    alike = [each for each in neighbours.figures if each.claim.figure.is_percent == claim.figure.is_percent]
    groups: dict[object, list[Neighbour]] = {}
    for each in alike:
        sentence, fact = each.claim.sentence, each.fact
        quantity = (fact.measure, fact.step) if isinstance(fact, Fact) else each.claim.figure.unit
        groups.setdefault((sentence.block or sentence, quantity), []).append(each)
        groups.setdefault((sentence, each.claim.figure.unit, "in one sentence"), []).append(each)
        if fact.is_copy:
            groups.setdefault((fact.source, each.claim.figure.unit, "of one result"), []).append(each)
    return list(dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1))
