"""Features that hint at the measure of a rank or a direction, which the answer often leaves unsaid."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbour, Neighbours, setting_of
from core.checks.figures.readings.word_senses import attribute_of, sense_of
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.measure import Measure

MAX_COUNTED_FIGURES = 3  # greater counts have the same feature


def word_features(
    claim: Claim, measure: Measure, quantity: str, neighbours: Neighbours, is_named: bool
) -> Iterator[str]:
    """Pair a measure with the claim's word: "fullest" is mostly said of a rate.

    `quantity` is "an amount", "a rate" or "a change". `is_named` says whether the claim's own words name a column.
    """
    if len(measure.columns) > 1 and not measure.is_over_time and measure.identity not in neighbours.by_measure:
        figures = "other figures" if neighbours.figures else "no figure"
        yield f"{measure.operation} that nothing states, with {figures}"
        if claim.kind == "direction":
            yield f"{measure.operation} that nothing states, compared with {claim.compared_with}"
        return
    traits = [quantity]
    if not is_named:  # a name says more than these hints
        column = measure.columns[0]
        traits += dict.fromkeys([column.kind, column.merit, *column.known_topics])
    attribute, sense = attribute_of(claim), sense_of(claim, claim.token)
    for trait in traits:
        yield f"speaks of {attribute}, of {trait}"
        yield f"a word of {sense}, of {trait}"


def shown_elsewhere(claim: Claim, measure: Measure, step: str, neighbours: Neighbours) -> Iterator[str]:
    """Say how other sentences state a measure. A list mostly gives the grounds for the sentence before it."""
    users = neighbours.by_measure.get(measure.identity, [])
    shown = [each.claim for each, fact in users if not each.is_in_sentence and _shows(each, fact, step)]
    if not shown:
        return
    setting = setting_of(claim, shown[0])
    sort = "a column" if measure.operation == "column" and not step else "a worked-out measure"
    own = "with" if claim.sentence.figures else "without"
    yield f"{sort} shown {setting}, {own} a figure of its own"
    yield f"shown {setting} as {shown[0].order_in_line}"
    yield f"{sort} shown {min(MAX_COUNTED_FIGURES, len(shown))} times"
    if any(each.is_first_figure for each in shown):
        yield f"shown by the answer's first figure, {claim.setting}"


def _shows(neighbour: Neighbour, fact: Fact, step: str) -> bool:
    """Whether a figure states a measure's value or its share or, given a step, any comparison of it."""
    return neighbour.claim.kind == "figure" and (bool(step) or not fact.step or fact.rows < fact.baseline)
