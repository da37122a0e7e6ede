"""The place that a rank claims, and whether its subject has that place among some values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.find_claims import is_counted_from
from core.checks.figures.answer.tokens import ENDS, ORDINALS, Token
from core.checks.figures.context import Context
from core.checks.figures.model import Features, Reading
from core.checks.figures.readings.word_senses import reversal_features, sign_features
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.tables import Dimension

MAX_COUNTED_RIVALS = 4  # greater counts have the same feature
MAX_LOOK_BACK = 1000  # characters, in which labels named before a follower are sought


class Standing(NamedTuple):
    """The values that a rank compares, and which of them it is about."""

    values: dict[str, float]  # by label
    labels: frozenset[str]
    fact: Fact | Worked


def each_order(
    claim: Claim,
    context: Context,
    standing: Standing,
    places: set[int],
    features: Sequence[str],
    if_reversed: Features = (),
) -> Iterator[Reading]:
    """Yield the readings that count places from the end that its word names, from the other end, and by size."""
    word, fact = end_word(claim), standing.fact
    way = ENDS.get(word.role, 1)
    measure = fact.measure if isinstance(fact, Fact) else None
    reversal = reversal_features(claim, word, context.asked_ends, measure)
    yield _reading(standing, way, places, tuple(features))
    if min(standing.values.values()) < 0:
        sizes = standing._replace(values={label: abs(value) for label, value in standing.values.items()})
        yield _reading(sizes, way, places, (*features, *sign_features("by size", claim, word, _signs(standing))))
        reversal += sign_features("reversed", claim, word, _signs(standing))
    yield _reading(standing, -way, places, (*features, *reversal, *if_reversed))


def _reading(standing: Standing, way: int, places: set[int], features: Features) -> Reading:
    """`way` is 1 to count places from the highest value, and -1 to count from the lowest."""
    values, labels, fact = standing
    ordered = {label: way * value for label, value in values.items()}
    if any(_has_place(ordered, labels, place) for place in places):
        return Reading(features, True, fact, mistake=0)
    # Naming the opposite end or the next place is a likelier mistake than naming any other.
    is_opposite = _has_place({label: -value for label, value in ordered.items()}, labels, 1)
    is_next = any(_has_place(ordered, labels, place + step) for place in places for step in (-1, 1))
    return Reading(features, False, fact, mistake=1 if is_opposite or is_next else 2 / len(values))


def _signs(standing: Standing) -> str:
    if max(standing.values.values()) <= 0:
        return "negative"
    return "of both signs, its own negative" if standing.fact.value < 0 else "of both signs"


def end_word(claim: Claim) -> Token:
    """Return the word that says from which end the place is counted: "cheapest" in "second cheapest"."""
    return next((each for each in claim.clause if is_counted_from(claim.token, each)), claim.token)


def claimed_places(claim: Claim, dimension: Dimension | None = None) -> set[int]:
    """Return the places that a rank may mean. A follower comes second, or after all those named before it."""
    if claim.token.role not in ("follows", "follower"):
        return {ORDINALS.get(claim.token.role, 1)}
    if not dimension:
        return {2, 3}
    earlier = claim.answer[: claim.span[0]][-MAX_LOOK_BACK:].lower()
    named = {label for each in claim.mentions(dimension) if each.token.start < claim.span[0] for label in each.labels}
    named.update(label for label in dimension.labels if label.lower() in earlier)
    return set(range(2, max(3, 2 + len(named))))


def _has_place(values: dict[str, float], labels: frozenset[str], place: int) -> bool:
    """Whether some labels take this place and those right after it. Equal values share their places."""
    for label in labels:
        first = 1 + sum(value > values[label] for value in values.values())
        last = sum(value >= values[label] for value in values.values())
        if last < place or first >= place + len(labels):
            return False
    return True
