"""A log-linear model of what a claim is about.

A reading is one thing that a claim may mean. It is described by features such as "label before" and "growth to
earlier, with trend". The sum of their weights is its score, and the softmax of the scores gives each its probability.
The explanations of a figure are weighed in the same way. `python -m benchmarks.fit_figures` writes weights.toml.
"""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from math import exp, log2
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar

from core.checks.figures.results.facts import Fact, Worked

Features = tuple[str, ...]
MAX_HALVINGS = 20  # smaller probabilities have the same features

# Starts a feature that hints at some rows or a column, where a name says which is meant. In a right answer the two
# agree. Beside a wrong name, the hints would make up for it, so only the weights for figures use these features.
AGREES = "agrees: "


class Reading(NamedTuple):
    features: Features
    agreement: float  # 1 if the claim is true when read so, 0 if it is false, and in between if that is unknown
    fact: Fact | Worked | None  # None for "something that the results do not show"
    mistake: float = 1  # if the claim is false when read so, how likely a mistake is to give its words


class HasFeatures(Protocol):
    @property
    def features(self) -> Features: ...


Choice = TypeVar("Choice", bound=HasFeatures)


@cache
def weights() -> defaultdict[str, Counter[str]]:
    """Return the weights by kind, such as "figure" or "rank". Other features weigh nothing."""
    text = files("core.checks.figures").joinpath("weights.toml").read_text("utf-8")
    by_kind = {kind: Counter(listed) for kind, listed in tomllib.loads(text).items()}
    return defaultdict(Counter, by_kind)


def score(features: Features, kind: str) -> float:
    return sum(map(weights()[kind].__getitem__, features))


def probabilities(readings: Sequence[HasFeatures], kind: str) -> list[float]:
    """Return the softmax of the readings' scores."""
    scores = [score(reading.features, kind) for reading in readings]
    best = max(scores, default=0)
    powers = [exp(each - best) for each in scores]
    total = sum(powers)
    return [power / total for power in powers]


def weigh(readings: Sequence[Choice], kind: str) -> list[tuple[float, Choice]]:
    """Return the readings with their probabilities, likeliest first."""
    return sorted(zip(probabilities(readings, kind), readings, strict=True), key=itemgetter(0), reverse=True)


def one_of(count: int, feature: str) -> Features:
    """Return a feature once for each bit that it takes to choose among so many."""
    return (feature,) * round(log2(max(1, count)))


def halvings(chance: float, feature: str) -> Features:
    """Return a feature once for each time that 1 must be halved to give a probability."""
    return (feature,) * round(-log2(min(1, max(chance, 2**-MAX_HALVINGS))))
