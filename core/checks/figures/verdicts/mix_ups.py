"""Tests whether a value stands under the wrong name.

A fact's siblings differ from it only in their rows or their column. If the words around a figure make a sibling far
likelier than the fact that gives the figure, the two were mixed up.
"""

from collections.abc import Sequence
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.mentions import IN_CLAUSE, IN_SENTENCE
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.model import Features, Reading, weigh
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.verdicts.wrong_baselines import has_wrong_baseline
from core.checks.figures.vocabulary import listed, phrase_of, telling_words

UNLIKE_SIZES = 10  # values of two columns that differ by this factor are seldom mixed up

# Factors for how likely a kind of mix-up is.
SOMETIMES = 0.3
SELDOM = 0.1
HARDLY_EVER = 0.01
MAX_SWAP_ODDS = 10  # for two figures that each have the other's value
CALLED_TOTAL = 20  # for a row's value that is given as the total or the average
IN_PROSE = 2  # for two numbers of a document, which stand closer together than two cells

GOOD_FIT = 0.3  # words fit a fact that has at least this part of the probability of the likeliest
RULED_OUT = 1e-9  # the probability of a fact that the words rule out
CELL_FIRST = 20  # a cell is a clearer source than a sum with the same value, unless its words fit so much worse

Chances = dict[Fact | Worked, float]


class Fit(NamedTuple):
    """How well the words around a figure fit the likeliest fact that gives it."""

    own: Fact | Worked
    meant: Fact | Worked  # the likeliest of all, whatever its value
    odds: float  # the probability of the facts that give the figure, as a part of that of `meant`


def chances_of(readings: Sequence[Reading]) -> Chances:
    """Return the probability of each fact, by the words alone."""
    return {each.fact: chance for chance, each in reversed(weigh(readings, "label")) if each.fact}


def with_repetitions(claim: Claim, readings: Sequence[Reading], neighbours: Neighbours) -> list[Reading]:
    """Add a feature to the facts that another figure states in fitting words. An answer seldom repeats a value."""
    own = {each.fact for each in readings if each.agreement}
    stated: dict[Fact | Worked | None, Features] = {}
    for each in reversed(neighbours.figures):  # so that the closest is the one kept
        chances = each.claim.chances
        is_fitting = bool(chances) and chances.get(each.fact, 0) >= GOOD_FIT * max(chances.values())
        is_rounded_again = each.fact in own and each.claim.figure.size != claim.figure.size  # "21 agents (20.8)"
        if is_fitting and not is_rounded_again:
            kind = "a table's value" if isinstance(each.fact, Fact) else "a number in prose"
            stated[each.fact] = f"repeats a figure: {each.place}", f"repeats {kind}"
    return [each._replace(features=each.features + stated.get(each.fact, ())) for each in readings]


def fit_of(claim: Claim, readings: Sequence[Reading], neighbours: Neighbours) -> Fit | None:
    """Return how well the words fit, or None if no reading gives the figure."""
    chances = chances_of(with_repetitions(claim, readings, neighbours))
    matches = dict.fromkeys(each.fact for each in readings if each.agreement and each.fact)
    if not matches:
        return None
    own = max(matches, key=lambda fact: chances[fact] * _source_preference(fact))
    if _is_described(claim, own):
        return Fit(own, own, 1)
    support = sum(chances[fact] for fact in matches if not has_wrong_baseline(claim, fact)) or RULED_OUT
    rivals: Chances = {}
    for fact, chance in chances.items():
        if fact not in matches and chance * MAX_SWAP_ODDS > support:
            rivals[fact] = chance * _plausibility(claim, own, fact) * _swap_odds(own, fact, neighbours)
    meant = max(rivals, key=rivals.__getitem__, default=own)
    return Fit(own, meant, support / max(support, rivals.get(meant, 0)))


def _source_preference(fact: Fact | Worked) -> float:
    return CELL_FIRST if isinstance(fact, Fact) and fact.is_cell else 1


def _is_described(claim: Claim, fact: Fact | Worked) -> bool:
    """Whether a rank or a range stands in for the row's name, as in "the weakest region made 18,730"."""
    if not isinstance(fact, Fact) or any(token.labels for token in claim.clause) or "pronoun" in claim.roles:
        return False
    is_range = any(phrase_of(token.text) in listed("ranges") for token in claim.sentence.tokens)
    return (is_range or "rank" in claim.cues) and fact.is_cell and fact.measure.is_extreme(fact.value)


def _plausibility(claim: Claim, own: Fact | Worked, rival: Fact | Worked) -> float:
    """Return a factor for how often writers make such a mix-up."""
    if isinstance(own, Fact) and isinstance(rival, Fact):
        return _column_plausibility(claim, own, rival) * _row_plausibility(claim, own, rival)
    if isinstance(own, Worked) and isinstance(rival, Worked):
        return _prose_plausibility(own)
    return SOMETIMES


def _prose_plausibility(own: Worked) -> float:
    if not telling_words(own.quote):
        return 0  # a bare number, such as the calculator's result, has no label to get wrong
    return SOMETIMES if own.source == "request" else IN_PROSE  # an answer rewords the request freely


def _column_plausibility(claim: Claim, own: Fact, rival: Fact) -> float:
    factor = 1.0
    small, large = sorted((abs(own.value), abs(rival.value)))
    if own.measure is not rival.measure and large > UNLIKE_SIZES * small and not _is_headed(claim, rival):
        factor *= SELDOM
    if own.measure.table is not rival.measure.table and _is_named_cell(claim, own):
        factor *= HARDLY_EVER
    return factor


def _row_plausibility(claim: Claim, own: Fact, rival: Fact) -> float:
    factor = 1.0
    all_rows = own.measure.table.everything
    is_total_and_part = len(own.rows) != len(rival.rows)
    if is_total_and_part and (claim.cues or len(claim.sentence.figures) > 1):
        factor *= HARDLY_EVER if own.rows == all_rows else SOMETIMES
    if rival.rows == all_rows and _stands_for_all_rows(claim, own, rival):
        factor *= CALLED_TOTAL
    if 1 < len(own.rows) < len(all_rows) and not _is_listed(claim, rival):  # words seldom show which rows were added up
        factor *= HARDLY_EVER
    if own.rows == rival.rows and len(own.baseline) != len(rival.baseline):
        factor *= HARDLY_EVER
    if own.rows != rival.rows and not _are_named(claim, rival):
        factor *= SELDOM
    return factor


def _stands_for_all_rows(claim: Claim, own: Fact, rival: Fact) -> bool:
    """Whether the words say "total" or "average", and nothing could name a row. The latest period needs no name."""
    table = rival.measure.table
    word = "average" if rival.operation.endswith("mean") else "total"
    is_latest = table.time is not None and own.rows <= table.time.rows[table.time.labels[-1]]
    return word in claim.roles and not (is_latest or claim.row_mentions(table) or claim.unknown_words)


def _is_listed(claim: Claim, fact: Fact) -> bool:
    """Whether the clause lists just the fact's rows, as in "North and East together"."""
    mentions = [each for each in claim.row_mentions(fact.measure.table) if each.place in IN_CLAUSE]
    return any(len(each.labels) > 1 and each.dimension.rows_of(each.labels) == fact.rows for each in mentions)


def _is_named_cell(claim: Claim, fact: Fact) -> bool:
    """Whether a fact is of a result with one row, and the clause has its label or a word of its column."""
    table, column = fact.measure.table, fact.measure.columns[0]
    is_named = any(token.labels.keys() & set(table.dimensions) or token.text in column.topics for token in claim.clause)
    return len(table.everything) == 1 and is_named


def _is_headed(claim: Claim, fact: Fact) -> bool:
    """Whether a word of a fact's column heads the figure in a table, or is its unit, as in "310 orders"."""
    if claim.sentence.header:
        words = claim.sentence.header[claim.token.clause]
    else:
        words = [token for token in claim.clause if token.start == claim.token.end + 1]
    return any(token.text in fact.measure.columns[0].topics for token in words)


def _are_named(claim: Claim, fact: Fact) -> bool:
    """Whether a word points at a fact's rows. Periods need none: "rose to" is the later one."""
    table = fact.measure.table
    if len(table.everything) == 1 or table.time:
        return True
    if fact.rows == table.everything:
        return bool(claim.roles & {"total", "average"})
    return any(each.covers(fact.rows) for each in claim.row_mentions(table))


def _swap_odds(own: Fact | Worked, rival: Fact | Worked, neighbours: Neighbours) -> float:
    """Return a factor above 1 if another figure states the rival, in words that fit this figure's fact better."""
    other = next((each for each in neighbours.figures if each.fact == rival and rival in each.claim.chances), None)
    if not other:
        return 1
    odds = other.claim.chances.get(own, 0) / other.claim.chances[rival]
    return min(MAX_SWAP_ODDS, max(1, odds))


def names_two_rows(claim: Claim, cell: Fact) -> bool:
    """Whether a cell stands by its own name in one dimension and by another row's in a second."""
    if len(claim.sentence.figures) != 1:
        return False
    fits = set()
    for dimension in cell.measure.table.varied:
        near = [each for each in claim.mentions(dimension) if each.place in IN_SENTENCE]
        if near and near[0].place in ("in the row", "before", "earlier"):
            fits.add(any(each.covers(cell.rows) for each in near))
    return fits == {True, False}
