"""What the check finds about one claim."""

from collections.abc import Sequence
from typing import NamedTuple

from core.checks.figures.model import Features
from core.checks.figures.results.facts import Fact, Worked

NO_SOURCE = "no source"


class Explanation(NamedTuple):
    """One way in which a figure may have come to be written."""

    features: Features
    fault: str  # NO_SOURCE, "label", or nothing if the figure is right or no claim
    fact: Fact | Worked | None = None  # that gives the figure
    meant: Fact | Worked | None = None  # what the words of a wrong label call for


class Verdict(NamedTuple):
    fact: Fact | Worked | None = None  # what the claim states, if it is right. With no fault either, it is no claim
    fault: str = ""  # NO_SOURCE, "label", "rank" or "direction"
    cells: str = ""  # what the results say instead
    explanations: Sequence[Explanation] = ()  # that were weighed for a figure, from which their weights are fitted
