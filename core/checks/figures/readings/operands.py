"""The numbers that a figure may have been worked out from: other figures, prose numbers, cells and constants."""

from collections.abc import Iterator
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbour, Neighbours
from core.checks.figures.context import Context, View
from core.checks.figures.results.evidence import echoes
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.tables import Rows, Table
from core.checks.figures.vocabulary import constants_in, counts_in, topics

MAX_FIGURES = 9  # the nearest
MAX_PROSE = 10
MAX_CALCULATED = 5
MAX_FROM_TABLES = 12
MAX_COLUMNS = 4  # of one table
MAX_COUNTS = 4  # the smallest
MIN_ROUNDING, MAX_ROUNDING = 0.8, 1.25  # a fact divided by its figure, if both are in one unit


class Operand(NamedTuple):
    value: float  # a percentage as a fraction
    is_percent: bool
    source: str  # empty for a constant
    origin: str  # where it comes from, as a feature
    unit: str = ""
    table: Table | None = None

    @property
    def kind(self) -> str:
        """The first part of its origin, such as "stated" or "constant"."""
        return self.origin.split(":")[0]


WHOLE = Operand(1, True, "", "constant: 100%", "ratio")


def operands_for(claim: Claim, context: Context, views: list[View], neighbours: Neighbours) -> list[Operand]:
    """Return the operands other than zero. Of those with one value, only the first is kept."""
    found = [
        *_stated(claim, neighbours),
        *_from_prose(claim, context, neighbours),
        *_from_calculations(context),
        *_from_tables(views),
        *_constants(claim),
    ]
    distinct = {(each.value, each.is_percent): each for each in reversed(found) if each.value}
    return list(distinct.values())[::-1]


def unrounded(neighbour: Neighbour) -> float:
    """Return a figure's size before it was rounded, unless its fact is in another unit."""
    written, exact = neighbour.claim.figure.size, abs(neighbour.fact.value)
    return exact if MIN_ROUNDING * written <= exact <= MAX_ROUNDING * written else written


def _stated(claim: Claim, neighbours: Neighbours) -> Iterator[Operand]:
    # A figure that was worked out from this one is no evidence for it.
    others = [each for each in neighbours.figures if not _is_worked_from(each.fact, claim)]
    others.sort(key=lambda each: (not each.is_in_sentence, claim.token.gap_to(each.claim.token)))
    for each in others[:MAX_FIGURES]:
        figure, fact = each.claim.figure, each.fact
        table = None
        if isinstance(fact, Fact) and not fact.step and fact.measure.operation == "column":
            table = fact.measure.table
        yield Operand(unrounded(each), figure.is_percent, fact.source, f"stated: {each.place}", figure.unit, table)


def _is_worked_from(fact: Fact | Worked, claim: Claim) -> bool:
    return isinstance(fact, Worked) and claim.fact is not None and abs(claim.fact.value) in fact.operands


def _from_prose(claim: Claim, context: Context, neighbours: Neighbours) -> list[Operand]:
    """Return the numbers of the request and of prose results. Those that nothing links to the claim come last."""
    said = topics(claim.answer[claim.sentence.start : claim.sentence.end])
    stated = {(each.source, each.sentence) for each in context.prose if each.value in neighbours.by_value}
    found = []
    for number in context.prose:
        if not number.source.is_result:
            origin = "given: in the request"
        elif number.words & said:
            origin = "given: by the same words"
        elif (number.source, number.sentence) in stated:
            origin = "given: by a stated number"
        else:
            origin = "given: in a result"
        found.append(Operand(number.value, number.unit == "ratio", number.source.label, origin, number.unit))
    return sorted(found, key=lambda each: each.origin == "given: in a result")[:MAX_PROSE]


def _from_calculations(context: Context) -> list[Operand]:
    """Return the numbers that the calculator was given. They back nothing, but an answer may go on from them."""
    calls = [number.source for number in context.prose if number.is_calculated]
    given: list[float] = []
    for call in reversed(calls):
        given += sorted(echoes(call.arguments) - {1}, reverse=True)
    return [Operand(value, False, "", "given: to the calculator") for value in given[:MAX_CALCULATED]]


def _from_tables(views: list[View]) -> list[Operand]:
    """Return the values of the rows that the figure is likeliest to be about, and the totals."""
    found = []
    for view in views:
        table, likeliest = view.table, view.rows.subjects[0].rows
        if len(table.everything) > 1:
            found.append(Operand(len(table.everything), False, table.columns[0].source, "count of rows"))
        for rows in dict.fromkeys([likeliest, table.everything]):
            found += _from_rows(view, rows)
    return sorted(found, key=lambda each: each.origin.endswith("unnamed"))[:MAX_FROM_TABLES]


def _from_rows(view: View, rows: Rows) -> Iterator[Operand]:
    what = "cell"
    if len(view.table.everything) == 1:
        what = "only cell"
    elif rows == view.table.everything:
        what = "total"
    for measure in view.measures.columns[:MAX_COLUMNS]:
        value, column = measure.value(rows) or 0, measure.columns[0]
        if column.is_percent:
            if len(rows) > 1:
                continue  # percentages do not add up
            value *= measure.notation.to_percent[-1] / 100
        named = "named" if column in view.features.naming.scopes["in the sentence"] else "unnamed"
        yield Operand(abs(value), column.is_percent, column.source, f"{what}: {named}", table=view.table)


def _constants(claim: Claim) -> Iterator[Operand]:
    """Yield the small counts of the sentence, and the numbers that its words suggest, such as 12 for "a year"."""
    before = claim.answer[claim.sentence.start : claim.token.start]
    after = claim.answer[claim.token.end : claim.sentence.end]
    text = f"{before} {after}"
    for count in sorted(counts_in(text))[:MAX_COUNTS]:
        yield Operand(count, False, "", "constant: a count")
    for number in constants_in(text):
        yield Operand(number, False, "", "constant: suggested")
    if claim.figure.is_percent:
        yield WHOLE
