"""The ways to explain a figure: it is right, it stands under a wrong name, it is a slip, or it is no claim.

Among enough sums and ratios, one will match any figure. So a worked-out figure is right only if the readings that give
it are likelier than a slip that would give it. The more digits it has, the less likely such a slip is.
"""

from collections.abc import Iterator
from math import isclose
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.model import Features, Reading, halvings
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.verdicts.label_fits import GOOD_FIT, Fit, odds_of
from core.checks.figures.verdicts.mix_ups import likely_rivals, mix_up_features
from core.checks.figures.verdicts.verdict import NO_SOURCE, Explanation
from core.checks.figures.verdicts.wrong_baselines import has_wrong_baseline
from core.checks.figures.verdicts.wrong_totals import totals_another_column

EXPECTED = 0.6  # from this probability, the words clearly call for a value
MAX_NEAR_MISSES = 30  # readings, the likeliest, that a slip may have come from

Weighed = list[tuple[float, Reading]]  # readings with their probabilities, likeliest first


class Match(NamedTuple):
    """A fact that gives a figure."""

    fact: Fact | Worked
    origin: str  # "a copy", "a table's value" or "free arithmetic"
    chance: float  # among all that the figure may mean. A copy in fitting words is taken to be certain
    fit: Fit | None  # among its siblings, if it has any


def right_or_mixed_up(claim: Claim, match: Match, neighbours: Neighbours, cells: list[Fact]) -> Iterator[Explanation]:
    """Yield the explanations that a match gives. `cells` are those that the figure equals."""
    fact, fit = match.fact, match.fit
    if not has_wrong_baseline(claim, fact) and not (fit and totals_another_column(fit)):
        features = [*_match_features(claim, match, "right"), *_repetition(claim, fact, neighbours)]
        if match.origin != "a copy" and cells:
            is_same = any(isclose(abs(fact.value), abs(cell.value)) for cell in cells)
            features.append(f"right by {match.origin}, which is {'the same as' if is_same else 'close to'} a cell")
        yield Explanation(tuple(features), "", fact)
    if fit:
        shared = tuple(_match_features(claim, match, "mixed up"))
        for rival in likely_rivals(claim, fit):
            yield Explanation((*shared, *mix_up_features(claim, fit, rival, neighbours)), "label", fact, rival)


def _match_features(claim: Claim, match: Match, outcome: str) -> Iterator[str]:
    name = f"{outcome} as {match.origin}"
    yield name
    yield f"{name}, {match.fact.operation or 'in prose'}"
    yield from (f"{name}, {trait}" for trait in _traits(claim))
    yield from halvings(claim.figure.margin, f"{name}, twice as precise")
    yield from halvings(match.chance, f"{name}, half as likely")
    if match.fit:
        yield from halvings(match.fit.support, f"{name}, the words halve")


def _traits(claim: Claim) -> Iterator[str]:
    figure = claim.figure
    yield claim.form
    if claim.sentence.header:
        yield "in a table"
    else:
        yield "in a list" if claim.sentence.block else "in prose"
    if figure.is_round:
        yield "round"
    if figure.is_bound:
        yield "a bound"
    if claim.is_beside_direction:
        yield "the size of a change"
    if claim.is_advice:
        yield "in advice"
    if not claim.token.text[0].isdigit():
        yield "the word one" if claim.token.text.lower() == "one" else "in words"


def _repetition(claim: Claim, fact: Fact | Worked, neighbours: Neighbours) -> Features:
    """Say where another figure gives the same fact in fitting words. An answer seldom repeats a value."""
    for each in neighbours.figures:
        if each.fact == fact and odds_of(fact, each.claim.chances) >= GOOD_FIT:
            if each.claim.figure.size != claim.figure.size:
                return ("rounds another figure",)  # "21 agents (20.8)"
            kind = "a table's value" if isinstance(fact, Fact) else "a number in prose"
            return f"repeats a figure: {each.place}", f"repeats {kind}"
    return ()


def no_claim(claim: Claim) -> Explanation:
    return Explanation(("no claim", *(f"no claim, {trait}" for trait in _traits(claim))), "")


def slip(claim: Claim, weighed: Weighed, neighbours: Neighbours, has_wrong_scale: bool) -> Explanation:
    """A slip is likelier if a value that the words call for differs from the figure by one digit or one swap."""
    features = ["slip", *(f"slip, {trait}" for trait in _traits(claim))]
    features += halvings(claim.figure.margin, "slip, twice as precise")
    if has_wrong_scale:
        features += ["slip by ten", "slip by ten, round" if claim.figure.is_round else "slip by ten, not round"]
    others = [(chance, each.fact) for chance, each in weighed[:MAX_NEAR_MISSES] if each.fact and not each.agreement]
    unstated = [(chance, fact) for chance, fact in others if abs(fact.value) not in neighbours.by_value]
    near_misses = [(chance, fact) for chance, fact in unstated if _is_near_miss(claim, fact)]
    for name, found in (("another value", unstated), ("a near miss", near_misses)):
        if found:
            chance, fact = found[0]
            features += [f"slip for {name}", f"slip for {name}, {fact.operation or 'in prose'}"]
            features += halvings(chance, f"slip for {name}, half as likely")
            if claim.figure.is_doubtful and chance > EXPECTED:
                features.append(f"a small slip for {name} that is expected")
    return Explanation(tuple(features), NO_SOURCE)


def _is_near_miss(claim: Claim, fact: Fact | Worked) -> bool:
    """Whether a fact, written with as many digits as the figure, differs from it in one digit or by a swap of two."""
    written = "".join(map(str, claim.figure.readings[0].value.as_tuple().digits))
    digits = f"{abs(fact.value):.{len(written) - 1}e}".partition("e")[0].replace(".", "")
    differences = sum(ours != theirs for ours, theirs in zip(written, digits, strict=False))
    return differences == 1 or (differences == 2 and sorted(written) == sorted(digits))
