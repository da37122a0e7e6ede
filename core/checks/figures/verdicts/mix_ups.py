"""The features of a mix-up: a figure gives one fact, while its words mean a sibling in another row or column."""

from collections.abc import Iterator
from math import isclose

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.model import AGREES, halvings
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.verdicts.label_fits import GOOD_FIT, Fit, odds_of
from core.checks.figures.vocabulary import listed, phrase_of, telling_words

MAX_RIVALS = 4  # the likeliest by the words
_MAX_RATIOS = {"like": 3, "unlike": 10, "distant": 100}  # of the two values. Beyond all, they are "remote"


def likely_rivals(claim: Claim, fit: Fit) -> list[Fact | Worked]:
    """Return the siblings that the words may mean. The words do not show size, so one of each sort is added."""
    own = fit.own
    is_threshold = claim.figure.is_bound and claim.figure.is_round and not isclose(abs(own.value), claim.figure.size)
    is_bare = isinstance(own, Worked) and not telling_words(own.quote)  # a calculator's result has no label
    if is_threshold or is_bare or _is_described(claim, own):
        return []
    best_of_sort = {_relation(own, rival): rival for rival in reversed(fit.rivals)}
    rivals = dict.fromkeys([*fit.rivals[:MAX_RIVALS], *best_of_sort.values()])
    return [each for each in rivals if not isclose(abs(each.value), claim.figure.size, rel_tol=claim.figure.margin / 2)]


def _is_described(claim: Claim, fact: Fact | Worked) -> bool:
    """Whether a rank or a range stands in for the row's name, as in "the weakest region made 18,730"."""
    if not isinstance(fact, Fact) or "pronoun" in claim.roles:
        return False
    if any(token.labels for token in (*claim.clause, *claim.lead)):
        return False
    is_range = any(phrase_of(token.text) in listed("ranges") for token in claim.sentence.tokens)
    return (is_range or "rank" in claim.cues) and fact.is_cell and fact.measure.is_extreme(fact.value)


def mix_up_features(claim: Claim, fit: Fit, rival: Fact | Worked, neighbours: Neighbours) -> Iterator[str]:
    own, relation = fit.own, _relation(fit.own, rival)
    yield from halvings(fit.chances[rival], "the rival's words halve")
    yield f"mix-up with {relation}"
    yield f"mix-up with {relation}, as {claim.form}"
    if _is_headed(claim, rival) and not _is_headed(claim, own):  # unlike sizes do not excuse "41,250 orders"
        yield f"mix-up with {relation}, under its heading"
    else:
        yield f"mix-up with {relation}, of {_likeness(own, rival)} size"
    yield f"mix-up of {_rows(own)} for {_rows(rival)}"
    yield from (f"mix-up of {_rows(own)} for {_rows(rival)}, with {cue}" for cue in claim.cues)
    ours, theirs = set(fit.features[own]), set(fit.features[rival])
    yield from (f"only its own: {each}" for each in ours - theirs if AGREES not in each)
    yield from (f"only the rival: {each}" for each in theirs - ours if AGREES not in each)
    yield from _rival_stated(own, rival, relation, neighbours)
    yield from _other_misfits(own, neighbours)


def _relation(own: Fact | Worked, rival: Fact | Worked) -> str:
    """Say how a sibling differs from a fact."""
    if isinstance(own, Worked):
        origin = "the request" if own.source == "request" else "prose"
        return f"{'a cell' if isinstance(rival, Fact) else 'another number'} for a number of {origin}"
    if isinstance(rival, Worked):
        return "a number in prose"
    if own.measure.table is not rival.measure.table:
        return "another table"
    rows = ""
    if own.rows != rival.rows:
        rows = "another row"
    elif own.baseline != rival.baseline:
        rows = "another baseline"
    if own.measure is rival.measure:
        return rows
    column = "another period" if own.measure.columns[0].is_like(rival.measure.columns[0]) else "another column"
    return f"{rows} and {column}" if rows else column


def _rows(fact: Fact | Worked) -> str:
    """Say how many rows a fact is about."""
    if isinstance(fact, Worked):
        return "prose"
    if len(fact.rows) == 1:
        return "one row"
    return "all rows" if fact.rows == fact.measure.table.everything else "some rows"


def _likeness(own: Fact | Worked, rival: Fact | Worked) -> str:
    small, large = sorted((abs(own.value), abs(rival.value)))
    return next((name for name, most in _MAX_RATIOS.items() if large <= most * small), "remote")


def _is_headed(claim: Claim, fact: Fact | Worked) -> bool:
    """Whether a word of a fact's column heads the figure in a table, or is its unit, as in "310 orders"."""
    if claim.sentence.header:
        words = claim.sentence.header[claim.token.clause]
    else:
        words = [token for token in claim.clause if token.start == claim.token.end + 1]
    return isinstance(fact, Fact) and any(token.text in fact.measure.columns[0].topics for token in words)


def _rival_stated(own: Fact | Worked, rival: Fact | Worked, relation: str, neighbours: Neighbours) -> Iterator[str]:
    """Say whether another figure gives the rival. If its words fit this figure's fact better, the two were swapped."""
    other = next((each for each in neighbours.figures if each.fact == rival), None)
    if not other:
        yield f"the rival is not stated, {relation}"
        return
    chances = other.claim.chances
    fit = "fitting" if odds_of(rival, chances) >= GOOD_FIT else "unfitting"
    yield f"the rival is stated in {fit} words"
    yield f"the rival is stated in {fit} words: {other.place}"
    yield from halvings(odds_of(rival, chances), "the rival's figure fits half as well")
    if chances and other.is_in_sentence:
        yield from halvings(odds_of(own, chances), "a swap fits half as well")
        yield "a swap may be"


def _other_misfits(own: Fact | Worked, neighbours: Neighbours) -> Iterator[str]:
    """A wrong name mostly stands over several figures. Say how the nearest one about the same row or column fits."""
    if not isinstance(own, Fact):
        return
    alike = {
        "row": [each for each, fact in neighbours.in_tables if fact.rows == own.rows and each.is_in_sentence],
        "column": [
            each for each, fact in neighbours.in_tables if fact.measure is own.measure and each.place == "column"
        ],
    }
    for what, others in alike.items():
        if other := next((each for each in others if each.claim.chances), None):
            yield f"another figure of its {what}"
            yield from halvings(odds_of(other.fact, other.claim.chances), f"another of its {what} fits half as well")
