"""What the words around a figure say about the kind of claim that it makes."""

import re
from collections.abc import Sequence

from core.checks.figures.clauses import SIGNS, Clause, Token
from core.checks.figures.naming import named_measures
from core.checks.figures.not_figures import SMALL_COUNT
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Table

WORKED_OUT = {*SIGNS, "change", "total", "average", "rate", "unnamed", "times", "share"}


def is_plain_statement(token: Token, clause: Clause, tables: Sequence[Table], is_another_cell: bool) -> bool:
    """Whether a figure is given as a cell's value, so that no arithmetic may excuse it."""
    assert token.figure
    roles = clause.roles | clause.main.roles | {each.role for each in clause.around}
    if token.figure.sign or roles & WORKED_OUT - {"rate", "share"}:
        return False
    if is_another_cell and not token.is_percent and "rate" not in roles:
        return True
    if not token.is_percent or len(clause.figures) > 1 or clause.is_baseline:
        return False
    stated = [cell for each in clause.sentence.figures if each is not token for cell in each.cells]
    for table in tables:
        for measure in named_measures(table, clause.topics):
            if measure.is_percent and measure.topics <= clause.topics:
                cells = table.cells(measure, clause.selection(table))
                return len(cells) == 1 and cells[0] not in stated
    return False


def is_in_place_of_cell(token: Token, clause: Clause, tables: Sequence[Table]) -> bool:
    """Whether a small count stands where the value of a cell would: in a table, or beside a label or a measure."""
    if not re.match(r"\d+(?![\da-z])", clause.text[token.start - clause.start :]):
        return False
    if clause.header:
        return "label" in clause.roles and clause.column > 0 and not clause.is_rank_column
    if "unnamed" in clause.roles:
        return False
    is_timed = token.figure and token.figure.readings[0].unit.kind == "time"
    if not is_timed and clause.roles & SIGNS.keys() and clause.is_beside_direction(token):
        return any(measure.sizes[0] < 100 * SMALL_COUNT for table in tables for measure in table.measures)
    following = clause.topics_after(token)
    stated = {measure for each in clause.sentence.figures if each is not token for measure in each.measures}
    for table in tables:
        small = [measure for measure in table.measures if measure.sizes[0] <= SMALL_COUNT]
        is_labelled = any(clause.named(each) for each in table.dimensions) or not table.dimensions
        if is_labelled and any(each.topics & following or (not following and each in stated) for each in small):
            return True
    return False


def is_proposal(figure: Stated, clause: Clause) -> bool:
    """Whether it is part of a condition or of advice, or a round figure or a deadline that follows some."""
    if "advice" in clause.roles and not clause.roles & {"rise", "fall"}:
        return True
    if not figure.is_round and figure.readings[0].unit.kind != "time":
        return False
    if "advice" in clause.roles or clause.roles & SIGNS.keys():
        return "advice" in clause.roles
    above = [each.roles for each in clause.before] + [each.roles for each in clause.sentence.headings[:1]]
    return any("advice" in roles for roles in above)


def is_threshold(figure: Stated, clause: Clause) -> bool:
    """Whether it is a round limit, as in "every region is above 10,000"."""
    return figure.is_round and figure.is_bound and bool(clause.roles & {"unnamed", "total", "unsure"})
