"""The claims near one claim that have been found right. What they state hints at what it states."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.results.facts import Fact, Worked

MAX_NEIGHBOURS = 24

# Where another claim may stand, from the closest place to the loosest.
_SAME_SENTENCE = ("clause", "next clause", "last clause", "sentence", "another statement")
PLACES = ("itself", "column", *_SAME_SENTENCE, "last sentence", "elsewhere")
_PLACE_BY_CLAUSE_DISTANCE = {0: "clause", 1: "next clause", -1: "last clause"}


class Neighbour(NamedTuple):
    claim: Claim
    fact: Fact | Worked
    place: str
    is_alike: bool  # it is written in the same form

    @property
    def is_in_sentence(self) -> bool:
        return self.place == "itself" or self.place in _SAME_SENTENCE


class Neighbours:
    """A claim's neighbours, closest first, with indexes of what they state."""

    def __init__(self, claim: Claim, claims: Sequence[Claim]) -> None:
        self.has_rank = "rank" in claim.cues or "earlier rank" in claim.cues
        self.all = _closest(claim, claims)
        self.figures = [each for each in self.all if each.claim.kind == "figure"]

        self.by_value: dict[float, Neighbour] = {}
        self.by_operands: dict[frozenset[float], Neighbour] = {}
        self.by_operand: dict[float, Neighbour] = {}
        for each in reversed(self.figures):  # so that the closest is the one kept
            self.by_value[abs(each.fact.value)] = each
            if each.claim.figure.is_percent:  # whose fact may be out of 100, while arithmetic on it uses a fraction
                self.by_value[each.claim.figure.size] = each
            if each.fact.operands:
                self.by_operands[frozenset(each.fact.operands)] = each
            for value in each.fact.operands:
                self.by_operand[abs(value)] = each

        self.by_measure: dict[object, list[tuple[Neighbour, Fact]]] = defaultdict(list)
        self.in_tables: list[tuple[Neighbour, Fact]] = []
        for each in self.all:
            if isinstance(each.fact, Fact):
                self.by_measure[each.fact.measure.identity].append((each, each.fact))
                self.in_tables.append((each, each.fact))


def _closest(claim: Claim, claims: Sequence[Claim]) -> list[Neighbour]:
    found = [
        Neighbour(other, other.fact, place_of(claim, other), other.form == claim.form)
        for other in claims
        if other.fact and other is not claim
    ]
    found.sort(key=lambda each: (PLACES.index(each.place), claim.token.gap_to(each.claim.token)))
    return found[:MAX_NEIGHBOURS]


def place_of(claim: Claim, other: Claim) -> str:
    """Return where another claim stands, as one of PLACES."""
    ours, theirs = claim.sentence, other.sentence
    if other.token is claim.token:
        return "itself"
    if theirs is ours:
        if claim.token in other.token.listed:
            return "column"
        if ours.header:
            return "sentence"
        if claim.kind == "rank" and other.token.clause > claim.token.clause and _has_own_statement(other):
            return "another statement"
        return _PLACE_BY_CLAUSE_DISTANCE.get(other.token.clause - claim.token.clause, "sentence")
    if ours.block and ours.block == theirs.block and _column(claim) == _column(other):
        return "column"
    return "last sentence" if theirs is ours.previous or theirs in ours.headings[:1] else "elsewhere"


def setting_of(claim: Claim, other: Claim) -> str:
    """Return where a claim of another sentence stands, more exactly than its place says."""
    ours, theirs = claim.sentence, other.sentence
    side = "below" if theirs.start > ours.start else "above"
    if theirs.block:
        return "in its list" if theirs.block == ours.block else f"in a list {side}"
    return f"just {side}" if theirs.previous is ours or ours.previous is theirs else f"further {side}"


def _has_own_statement(figure: Claim) -> bool:
    """Whether its clause starts with a word such as "but", or has a rank of its own."""
    return "rank" in figure.cues or "contrast" in figure.roles


def _column(claim: Claim) -> tuple[int, object]:
    """Return what figures have in common that stand under one another in a table or a list."""
    token, sentence = claim.token, claim.sentence
    earlier = [each for each in sentence.figures if each.start < token.start]
    if sentence.header:
        return token.clause, sum(each.clause == token.clause for each in earlier)
    return len(earlier), bool(token.figure and token.figure.is_percent)
