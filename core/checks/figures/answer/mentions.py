"""The labels that a claim may be about, in order of how closely each is attached to it."""

from collections.abc import Iterator
from typing import NamedTuple

from core.checks.figures.answer.tokens import Sentence, Token
from core.checks.figures.results.tables import Dimension, Rows

# Where a label may stand, from the closest place to the loosest.
PLACES = (
    "paired in a list",  # "North and South made 41,250 and 18,730"
    "in the row",
    "in the header",
    "before",
    "after",
    "before the bracket",
    "in a bracket",
    "in the clause",  # with another figure between
    "as baseline",
    "earlier",
    "in the title",  # a heading that says little else
    "in the next clause",
    "further back",
    "as next baseline",
    "as earlier baseline",
    "in the heading",
    "previous sentence",
    "later",
    "in passing",
)
MAX_TITLE_EXTRA = 8  # characters beside the label
MAX_HEADINGS = 3  # the nearest, in which labels are sought
IN_CLAUSE = PLACES[: PLACES.index("earlier")]
BASELINE_PLACES = ("as baseline", "as next baseline")
IN_SENTENCE = (*IN_CLAUSE, "earlier", "further back", "as earlier baseline")


class Mention(NamedTuple):
    place: str
    dimension: Dimension
    labels: frozenset[str]
    token: Token

    @property
    def closeness(self) -> int:
        """0 for the closest place, and higher for looser ones."""
        return PLACES.index(self.place)

    def covers(self, rows: Rows) -> bool:
        """Whether each of the rows has one of the labels."""
        return rows <= self.dimension.rows_of(self.labels)


def mentions_of(claim: Token, sentence: Sentence, dimension: Dimension) -> list[Mention]:
    """Return the labels of one dimension that stand around a claim, closest first."""
    found = _in_row(claim, sentence, dimension) if sentence.header else _in_sentence(claim, sentence, dimension)
    outside = [*_in_headings(sentence, dimension), *_in_previous_sentence(sentence, dimension)]
    return sorted([*found, *outside], key=lambda mention: mention.closeness)


def _named(tokens: list[Token], dimension: Dimension) -> list[Token]:
    return [token for token in tokens if dimension in token.labels]


def _mention(place: str, token: Token, dimension: Dimension) -> Mention:
    """A label in a list stands for the whole list."""
    labels = frozenset(label for each in token.listed or [token] for label in each.labels.get(dimension, ()))
    return Mention(place, dimension, labels, token)


def _in_row(claim: Token, row: Sentence, dimension: Dimension) -> Iterator[Mention]:
    for token in sorted(_named(row.tokens, dimension), key=lambda token: token.clause != claim.clause):
        yield _mention("in the row", token, dimension)
    for token in _named(row.header[claim.clause], dimension):
        yield _mention("in the header", token, dimension)


def _in_sentence(claim: Token, sentence: Sentence, dimension: Dimension) -> Iterator[Mention]:
    named = _named(sentence.tokens, dimension)
    named.sort(key=lambda token: (token.start > claim.start, claim.gap_to(token)))
    if paired := _paired_in_list(claim, named, dimension):
        yield paired
    earlier_place = "earlier"  # only for the nearest label of the earlier clauses
    for token in named:
        place = _in_clause(claim, token, sentence) if token.clause == claim.clause else _in_other_clause(claim, token)
        if place == "earlier":
            place = earlier_place
            earlier_place = "further back"
        yield _mention(place, token, dimension)


def _paired_in_list(claim: Token, named: list[Token], dimension: Dimension) -> Mention | None:
    """Return the label that has the claim's position in a list of the same length."""
    if not claim.listed:
        return None
    position = claim.listed.index(claim)
    for token in named:
        if len(token.listed) == len(claim.listed):
            partner = token.listed[position]
            return Mention("paired in a list", dimension, frozenset(partner.labels.get(dimension, ())), partner)
    if len(claim.listed) == len(dimension.labels) > 2:  # the values of all the rows, in their order
        return Mention("paired in a list", dimension, frozenset([dimension.labels[position]]), claim)
    return None


def _in_clause(claim: Token, label: Token, sentence: Sentence) -> str:
    """Return the place of a label in the claim's own clause."""
    if claim.aside and not label.aside and label.start < claim.start:
        return _before_bracket(claim, label, sentence)
    if not label.is_with(claim):
        return _across_bracket(claim, label, sentence)
    if label.is_baseline != claim.is_baseline:
        return "as baseline" if label.is_baseline else "in the clause"
    if any(each.figure and each.is_with(claim) for each in sentence.between(claim, label)):
        return "in the clause"
    return "before" if label.start < claim.start else "after"


def _before_bracket(claim: Token, label: Token, sentence: Sentence) -> str:
    """Return the place of a label before the bracket that the claim is in."""
    between = [each for each in sentence.between(claim, label) if each.is_with(label) and each not in label.listed]
    is_separated = any(each.figure or each.labels for each in between)
    return "in the clause" if is_separated and not label.is_baseline else "before the bracket"


def _across_bracket(claim: Token, label: Token, sentence: Sentence) -> str:
    """Return the place of any other label that a bracket separates from the claim."""
    if claim.aside or label.is_baseline:
        return "in passing"
    has_own_figure = any(each.is_with(label) for each in sentence.figures)
    return "in passing" if has_own_figure else "in a bracket"


def _in_other_clause(claim: Token, label: Token) -> str:
    if label.aside:
        return "in passing"
    if label.clause < claim.clause:
        return "as earlier baseline" if label.is_baseline else "earlier"
    if label.clause == claim.clause + 1:
        return "as next baseline" if label.is_baseline else "in the next clause"
    return "later"


def _in_headings(sentence: Sentence, dimension: Dimension) -> Iterator[Mention]:
    for heading in sentence.headings[:MAX_HEADINGS]:
        named = _named(heading.tokens, dimension)
        for token in named:
            if len(named) > 1:
                yield _mention("in passing", token, dimension)
            elif heading.end - heading.start <= len(token.text) + MAX_TITLE_EXTRA:
                yield _mention("in the title", token, dimension)
            else:
                yield _mention("in the heading", token, dimension)


def _in_previous_sentence(sentence: Sentence, dimension: Dimension) -> Iterator[Mention]:
    """If the previous sentence has no label, the one before it is used."""
    previous = sentence.previous
    if not previous:
        return
    named = _named(previous.tokens, dimension)
    if not named and previous.previous:
        named = _named(previous.previous.tokens, dimension)
    for token in reversed(named):
        yield _mention("in passing" if token.is_baseline else "previous sentence", token, dimension)
