"""Checks that the figures in one column of an answer's table, or in like items of a list, are of one kind."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from core.checks.figures.clauses import Sentence, Token
from core.checks.figures.facts import Fact

FEWEST_ROWS = 3
_ONE_WAY = {"fall": "rise", "less": "more"}


def odd_ones_out(sentences: Sequence[Sentence]) -> Iterator[Token]:
    """Yield each figure that did not come about in the way that all the others of its column did."""
    for column in _columns(sentences):
        odd = [token for token in column if _is_odd(token, column)]
        if len(odd) == 1:
            yield odd[0]


def _is_odd(token: Token, column: list[Token]) -> bool:
    shared = set.intersection(*(_origins(each, each.facts) for each in column if each is not token))
    return bool(shared) and shared.isdisjoint(_origins(token, token.matches))


def _origins(token: Token, facts: list[Fact]) -> set[Hashable]:
    """Return what a figure has in common with the same fact about another row."""
    sign = token.figure.sign if token.figure else 0
    return {
        (fact.cell.column, fact.table) if fact.cell else (fact.operation, fact.measure)
        for fact in facts
        if fact.value * sign >= 0 or fact.cell
    }


def _columns(sentences: Sequence[Sentence]) -> list[list[Token]]:
    columns: dict[Hashable, list[Token]] = defaultdict(list)
    for sentence in sentences:
        if "total" in sentence.clauses[0].roles or not sentence.block:
            continue
        shape = tuple(_ONE_WAY.get(token.role, token.role) for token in sentence.tokens)
        for clause in sentence.clauses:
            for place, token in enumerate(clause.figures):
                if (
                    sentence.is_row
                    and "label" in sentence.clauses[0].roles
                    and len(clause.figures) == 1
                    and not clause.is_aside
                ):
                    columns[sentence.block, clause.column, token.is_percent].append(token)
                elif not sentence.is_row and "label" in shape:
                    columns[sentence.block, shape, len(clause.before), place, token.is_percent].append(token)
    # Where each row is another measure, as in "Sales, Orders, Visits", the rows have nothing in common.
    return [column for column in columns.values() if FEWEST_ROWS <= len(column) <= 60]
