"""Decides whether the answer gives a cell's value to the cell's own labels and measure."""

import re
from collections.abc import Sequence
from typing import Literal

from core.checks.figures.arithmetic import Quantity
from core.checks.figures.clauses import Clause, Sentence, Token
from core.checks.figures.labels import resembles
from core.checks.figures.naming import other_measure
from core.checks.figures.tables import Cell, Measure
from core.checks.figures.vocabulary import listed, meanings, unknown_words
from core.text.language import has_chinese

Verdict = Literal["right", "cannot tell", "wrong"]

# With one of these a clause may be about a row that it does not name.
POINTERS = {"unnamed", "highest", "lowest", "best", "worst", "second", "third", "fastest", "slowest", "total"}
_CODE = re.compile(r"[A-Z\d_ -]+|.{1,3}|[^A-Z].*")


def judge(token: Token, clause: Clause, cell: Cell, measures: Sequence[Measure]) -> Verdict:
    verdicts = [_judge_label(token, clause, cell, at) for at in range(len(cell.labels))]
    if "wrong" in verdicts or other_measure(token, clause, cell.measure, measures):
        return "wrong"
    return "right" if "right" in verdicts or not any(cell.labels) else "cannot tell"


def _judge_label(token: Token, clause: Clause, cell: Cell, at: int) -> Verdict:
    dimension, label = cell.table.dimensions[at], cell.labels[at]
    subjects, is_own = clause.subjects(dimension), bool(clause.named(dimension))
    alike = [each for each in clause.figures if _in_column(each, cell)]
    if paired := clause.paired(token, dimension, alike):
        subjects, is_own = [paired], True
    if label in subjects:
        return "right"
    if not subjects and at == cell.table.time and _is_out_of_date(clause, cell, at):
        return "wrong"
    if not subjects and not dimension.periods and _leaves_its_row(token, clause, cell, at):
        return "wrong"
    if not subjects or not label or len(dimension.labels) == 1 == len(dimension.periods):
        return "cannot tell"
    if cell.is_total:
        return "wrong" if is_own and clause.sentence.is_row else "cannot tell"
    # The subject has its own value, so this one may belong to a row that goes unnamed or by another name.
    has_own_value = any(
        other.labels[at] in subjects and other.labels[at] in holder.subjects(dimension)
        for holder in ([clause] if is_own else clause.sentence.clauses)
        for each in holder.figures
        for other in _in_column(each, cell)
        if each is not token
    )
    if has_own_value and not (paired or clause.sentence.is_row):
        return "cannot tell"
    if is_own or (
        clause.tokens[0].role == "open" and clause.before and clause.before[0].tokens[-1].labels.get(dimension)
    ):
        return "wrong"
    is_elsewhere = clause.roles & {"unnamed", "total"} or (dimension.periods and _looks_back(clause))
    if (
        is_elsewhere
        or clause.is_baseline
        or any(
            resembles(label, each.text)
            for each in (clause, *clause.before[:3])
            if not each.named(dimension) and not dimension.periods
        )
    ):
        return "cannot tell"
    goes_on = clause.tokens[0].role in ("to", "colon")
    is_new_subject = not goes_on and clause.roles & POINTERS and any(each.figures for each in clause.before)
    return "cannot tell" if is_new_subject else "wrong"


def _leaves_its_row(token: Token, clause: Clause, cell: Cell, at: int) -> bool:
    """Whether a clause of few words goes on from one row's value with another measure of another row."""
    earlier = [each for one in clause.before[:1] for each in one.figures]
    if len(earlier) != 1 or len(earlier[0].cells) != 1 or clause.roles - {"figure", "comma", "open", "breaks"}:
        return False
    other = earlier[0].cells[0]
    is_other_measure = other.table is cell.table and other.measure is not cell.measure
    has_no_name = all(len(word) <= 2 for word in unknown_words(clause.text) if word.lower() not in cell.column.lower())
    return is_other_measure and other.labels[at] != cell.labels[at] and has_no_name and not has_chinese(clause.text)


def _is_out_of_date(clause: Clause, cell: Cell, at: int) -> bool:
    """Whether the earlier of two periods stands as the present value, in a sentence that tells of the change."""
    periods, sentence = cell.table.dimensions[at].labels, clause.sentence
    if len(periods) != 2 or cell.labels[at] != periods[0] or sentence.is_row:
        return False
    latest = (*cell.labels[:at], periods[1], *cell.labels[at + 1 :])
    has_latest = any(other.labels == latest for each in sentence.figures for other in _in_column(each, cell))
    tells_of_change = sentence.roles & {"rise", "fall"} or any(
        each.figure and each.figure.sign for each in sentence.figures
    )
    leads_on = any(each.tokens[0].role == "to" for each in clause.after[:1])
    is_past = clause.is_baseline or "period" in clause.roles or leads_on
    if cell.table.dimensions[at].periods[periods[0]].is_relative and not sentence.roles & {"period", "baseline"}:
        return not has_latest and not is_past and not any("period" in each.roles for each in sentence.headings)
    return bool(tells_of_change) and not has_latest and not is_past


def _looks_back(clause: Clause) -> bool:
    return "period" in clause.roles or any("to" in each.roles for each in clause.after[:1])


def _in_column(token: Token, cell: Cell) -> list[Cell]:
    return [other for other in token.cells if other.measure is cell.measure]


def is_under_invented_label(clause: Clause, cell: Cell, said: str) -> bool:
    """Whether a row's value stands beside a name, while the row's own name is nowhere in the request or the answer."""
    places = [at for at, each in enumerate(cell.table.dimensions) if not each.periods and not each.is_condition]
    labels = [cell.labels[at] for at in places]
    if not labels or cell.is_total or any(label.lower() in listed("blank").values() for label in labels):
        return False
    if any(resembles(label, said) or (_CODE.fullmatch(label) and not has_chinese(label)) for label in labels):
        return False
    is_item = clause.sentence.is_row or clause.sentence.is_item
    if clause.roles & {"unnamed", "total", "average"} or (len(cell.measure.cells) > 1 and clause.is_baseline):
        return False
    texts = [clause.header.partition("|")[0]] if clause.header else [each.text for each in (*clause.before[:1], clause)]
    names = [word for text in texts for word in unknown_words(text) if has_chinese(word) == has_chinese(labels[0])]
    names = [word for word in names if word.lower() not in cell.table.query.lower()]
    if has_chinese(labels[0]):
        return any(len(word) > 1 for word in names) and (is_item or not clause.sentence.roles & POINTERS)
    return any(word[0].isupper() and (word.lower(),) not in meanings("roles") for word in names)


def is_about_others(quantity: Quantity, clause: Clause) -> bool:
    """Whether the clause's subject is another row than the quantity's."""
    dimensions = quantity.table.dimensions if quantity.table else ()
    for dimension, labels in zip(dimensions, quantity.selection, strict=True):
        subjects = [*clause.main.subjects(dimension), *clause.named(dimension)]
        if labels and subjects and labels.isdisjoint(subjects) and not dimension.periods:
            return True
    return False


def is_left_out(quantity: Quantity, sentence: Sentence) -> bool:
    """Whether the sentence compares two rows by name, and the quantity is of neither."""
    if any(token.quantity is quantity for token in sentence.figures):
        return False
    dimensions = quantity.table.dimensions if quantity.table else ()
    for dimension, labels in zip(dimensions, quantity.selection, strict=True):
        named = sentence.named(dimension)
        if labels and len(named) > 1 and labels.isdisjoint(named):
            return True
    return False
