"""How well the words around a figure fit the fact that gives it, against the fact's siblings."""

from collections.abc import Sequence
from typing import NamedTuple

from core.checks.figures.model import Features, Reading, weigh
from core.checks.figures.results.facts import Fact, Worked

GOOD_FIT = 0.3  # words fit a fact that has at least this part of the probability of the likeliest
CELL_FIRST = 20  # a cell is a clearer source than a sum with the same value, unless its words fit so much worse

Chances = dict[Fact | Worked, float]


class Fit(NamedTuple):
    own: Fact | Worked  # the likeliest fact that gives the figure
    support: float  # the probability of all the facts that give it
    chances: Chances  # of all the siblings, likeliest first
    rivals: list[Fact | Worked]  # the siblings that do not give the figure, likeliest first
    features: dict[Fact | Worked, Features]

    @property
    def likeliest(self) -> Fact | Worked:
        """What the words call for, whether or not it gives the figure."""
        return next(iter(self.chances))

    @property
    def is_good(self) -> bool:
        return self.support >= GOOD_FIT * self.chances[self.likeliest]


def fit_of(readings: Sequence[Reading]) -> Fit | None:
    """Return how well the words fit, or None if no reading gives the figure."""
    chances: Chances = {}
    features = {}
    for chance, reading in weigh(readings, "label"):
        if reading.fact and reading.fact not in chances:
            chances[reading.fact], features[reading.fact] = chance, reading.features
    matches = dict.fromkeys(each.fact for each in readings if each.agreement and each.fact)
    if not matches:
        return None
    own = max(matches, key=lambda fact: chances[fact] * _source_preference(fact))
    rivals = [fact for fact in chances if fact not in matches]
    return Fit(own, sum(chances[fact] for fact in matches), chances, rivals, features)


def odds_of(fact: Fact | Worked, chances: Chances) -> float:
    """Return a fact's probability as a part of its likeliest sibling's. With no siblings, any fact fits."""
    return chances.get(fact, 0) / max(chances.values()) if chances else 1


def _source_preference(fact: Fact | Worked) -> float:
    return CELL_FIRST if isinstance(fact, Fact) and fact.is_cell else 1
