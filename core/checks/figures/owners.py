"""Which labels and measure an answer gives a figure to, and whether they are clearly not those of its fact."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from core.checks.figures.clauses import ENDS, PLACES, SIGNS, Clause, Token
from core.checks.figures.facts import Fact, Group
from core.checks.figures.labels import resembles
from core.checks.figures.tables import Dimension, Measure, Table
from core.checks.figures.vocabulary import listed, meanings, section, topics, unknown_words
from core.text.language import has_chinese

UNIT_WORDS = {"units", "amount", "days", "duration", "average"}  # which may follow a figure of any measure
_CODE = re.compile(r"[A-Z\d_ -]+|.{1,3}|[^A-Z].*")
_PER = re.compile(r"\b(?:per|an?|each|every|of the|of) [a-z]+|每[^\W\d]{1,2}|[单人]均")


class Attached(NamedTuple):
    labels: Group
    is_firm: bool = False  # the figure can hardly be about any other label


def named_measures(table: Table, said: frozenset[str]) -> list[Measure]:
    """Return the measures whose names the topics cover best."""
    scores = {each: _coverage(each.topics, said) for each in table.measures if each.topics & said - {"average"}}
    return [measure for measure, score in scores.items() if score == max(scores.values())]


def _coverage(name: frozenset[str], said: frozenset[str]) -> float:
    return len(name & said) / len(name) if name else 0


def attached(token: Token, clause: Clause, dimension: Dimension) -> Attached:
    if paired := clause.paired(token, dimension):
        return Attached(frozenset([paired]), True)
    if named := clause.named(dimension):
        # "South trailed North at 18,730" may give either's value.
        is_open = clause.is_comparison and (" at " in clause.text or clause.roles & SIGNS.keys())
        return Attached(frozenset([*named, *(clause.main.subjects(dimension) if is_open else ())]), not is_open)
    labels = frozenset(clause.subjects(dimension))
    is_start = clause.is_start and not dimension.periods and "unnamed" not in clause.main.roles  # "rose from 900"
    if not labels or (clause.is_baseline and not is_start):
        return Attached(labels)
    if clause.tokens[0].role == "open" and clause.before and clause.before[0].tokens[-1].labels.get(dimension):
        return Attached(labels, True)
    if "times" in clause.roles and clause.text.isascii():  # "4.5 times the $55 of a new buyer"
        return Attached(labels)
    since = []  # the clauses since the labels were named
    for each in (clause, *clause.before):
        if each.named(dimension):
            break
        since.append(each)
    has_moved_on = any(each.figures for each in clause.before) and clause.tokens[0].role not in ("to", "colon")
    if any("unnamed" in each.roles for each in (since if has_moved_on else [clause])):
        return Attached(labels)
    if dimension.periods:
        is_joined = any(each.tokens[0].role in ("joins", "contrast") for each in since)
        is_far = has_moved_on or is_joined or len(since) > 2 or any(each.figures for each in since[1:])
        return Attached(labels, not is_far and not _looks_back(clause))
    is_contrast = any(each.tokens[0].role == "contrast" and not each.is_bare for each in since)
    return Attached(labels, not is_contrast and not any(each.is_baseline and not each.is_start for each in since))


def compared_labels(token: Token, clause: Clause, dimension: Dimension) -> tuple[Group, Group]:
    """Return the labels of the subject of a comparison, and those that it is compared with."""
    if paired := clause.paired(token, dimension):
        return frozenset([paired]), frozenset()
    holder = next((each for each in (clause, *clause.before) if not each.is_aside), clause)
    ahead = [each for each in clause.after if not each.is_aside and (each.tokens[0].role != "close" or each.figures)]
    near = [clause, holder, *ahead[:1], *(each for each in clause.before[:1] if not each.figures)]
    others = frozenset(label for each in near if each.is_comparison for label in each.named(dimension))
    if clause.sentence.is_row:
        return frozenset(clause.named(dimension)), frozenset()
    subjects = frozenset(clause.named(dimension) if clause.is_aside else ()) or clause.main.subjects(dimension)
    return frozenset(subjects) - others, others


def is_misplaced(token: Token, clause: Clause, fact: Fact) -> bool:
    """Whether the name beside the figure is that of another row or column."""
    rows = fact.table.implied(fact.rows)
    for at, dimension in enumerate(fact.table.dimensions):
        if fact.other and fact.other[fact.at] and fact.table.is_alike(at, fact.at):
            if _compares_others(token, clause, fact, at):
                return True
        elif len(rows[at]) == 1 and not dimension.is_one_period and _is_of_sibling(token, clause, fact, at):
            return True
    return False


def _compares_others(token: Token, clause: Clause, fact: Fact, at: int) -> bool:
    dimension = fact.table.dimensions[at]
    ours, theirs = fact.table.implied(fact.rows)[at], fact.table.implied(fact.other)[at]
    subjects, others = compared_labels(token, clause, dimension)
    if len(ours) != 1 or len(theirs) != 1 or clause.roles & {"unnamed"}:
        return False
    if len(others) == 1 and others.isdisjoint(ours | theirs):
        return True
    return bool(clause.main.named(dimension) and subjects) and subjects.isdisjoint(ours | theirs)


def _is_of_sibling(token: Token, clause: Clause, fact: Fact, at: int) -> bool:
    dimension, (label,) = fact.table.dimensions[at], fact.table.implied(fact.rows)[at]
    labels, is_firm = attached(token, clause, dimension)
    if label in labels:
        return False
    if not is_firm:
        return at == fact.table.time and _is_out_of_date(clause, fact, at)
    if label in dimension.unread and label == dimension.labels[-1] and dimension.is_relative:
        return False  # "last week" may be the latest one in the data
    if clause.sentence.is_row or clause.paired(token, dimension):
        return True
    if not clause.named(dimension) and _may_be_about(clause, fact, at):
        return False
    # If the subject has its own value, this one may belong to a row that goes unnamed or by another name.
    is_plain = clause.named(dimension) or all(each.is_bare for each in (clause, *clause.before[:1]))
    for holder in [clause] if is_plain else clause.sentence.clauses:
        for other in (each for each in holder.figures if each is not token):
            if _states(other, fact, at, labels & attached(other, holder, dimension).labels):
                return False
    return True


def _may_be_about(clause: Clause, fact: Fact, at: int) -> bool:
    """Whether a clause that only inherits a name may point at the fact's own row, by its rank or in other words."""
    dimension, (label,) = fact.table.dimensions[at], fact.table.implied(fact.rows)[at]
    since = list(takewhile(lambda each: not each.named(dimension), (clause, *clause.before)))
    if label in dimension.unread and not dimension.periods:
        near = [*since[:3], *(each for each in clause.after[:1] if each.tokens[0].role == "to")]
        if any(resembles(label, each.text) or not each.is_bare for each in near):
            return True
    roles = {role for each in since for role in each.roles} if any(each.figures for each in clause.before) else set()
    if not roles & ENDS.keys() or roles & {*PLACES, "follower"}:
        return bool(roles & {*PLACES, "follower"})
    values = fact.table.totals_by(at, fact.measure, fact.rows)
    return bool(fact.other) or values.get(label) in (max(values.values(), default=0), min(values.values(), default=0))


def _states(token: Token, fact: Fact, at: int, labels: Group) -> bool:
    """Whether a figure is the like of a fact, for one of these labels."""
    table = fact.table
    rest = table.narrowed(fact.rows, at, ())
    for each in token.matches:
        if each.measure is fact.measure and each.operation == fact.operation:
            group = table.implied(each.rows)[at]
            is_alike = table.narrowed(each.rows, at, ()) == rest or table.dimensions[at].is_key
            if len(group) == 1 and group <= labels and is_alike:
                return True
    return False


def _is_out_of_date(clause: Clause, fact: Fact, at: int) -> bool:
    """Whether the earlier of two periods stands as the present value, in a sentence that tells of the change."""
    dimension, sentence = fact.table.dimensions[at], clause.sentence
    periods = dimension.labels
    if len(periods) != 2 or not fact.cell or fact.rows[at] != {periods[0]} or sentence.is_row:
        return False
    holders = [clause] if clause.tokens[0].role == "to" else [clause, *clause.before[:1]]
    if _looks_back(clause) or any(each.is_baseline or each.roles & {"period", "unnamed"} for each in holders):
        return False
    if any(_states(each, fact, at, frozenset(periods[1:])) for each in sentence.figures):
        return False
    if any("period" in each.roles for each in sentence.headings) or periods[0] in sentence.named(dimension)[:1]:
        return False
    has_sign = any(each.figure and each.figure.sign for each in sentence.figures)
    if dimension.is_relative:
        return True
    return (has_sign or bool(sentence.roles & SIGNS.keys())) and all(each.is_bare for each in holders)


def _looks_back(clause: Clause) -> bool:
    return "period" in clause.roles or any("to" in each.roles for each in clause.after[:1])


def other_measure(token: Token, clause: Clause, fact: Fact, measures: Sequence[Measure]) -> Measure | None:
    """Return the column that the clause gives a cell or a total to, if it is clearly not its own."""
    own = fact.measure
    if own.is_change or own.parts or fact.operation not in ("cell", "total") or "unsure" in clause.roles:
        return None
    for rival in measures:
        if rival.is_change or rival.is_percent != own.is_percent or not _stands_by(token, clause, rival, own):
            continue
        if ("rate" in clause.roles and not rival.is_rate) or (token.is_percent and not rival.may_be_percent):
            continue
        # In "38 customers pay $57,000" the other column has its own figure, unless the two have been swapped.
        twins = [] if clause.header else list(_twins(token, clause, fact, rival))
        if twins and all(_stands_by(other, holder, own, rival) for other, holder in twins):
            return rival
        # If nothing in the answer names the value's own measure, this clause may be doing so in other words.
        ours = own.topics - rival.topics
        if not twins and (ours.intersection(section("measures")) or ours & clause.sentence.all_topics):
            return rival
    return None


def _twins(token: Token, clause: Clause, fact: Fact, rival: Measure) -> Iterator[tuple[Token, Clause]]:
    """Yield the figures of the sentence that give another column of the same rows."""
    for holder in clause.sentence.clauses:
        for other in (each for each in holder.figures if each is not token):
            if any(each.measure is rival and each.rows == fact.rows and not each.other for each in other.matches):
                yield other, holder


def _stands_by(token: Token, clause: Clause, named: Measure, unnamed: Measure) -> bool:
    """Whether the words of a figure name one measure and not the other."""
    words = clause.words_by(token)
    if len(clause.figures) > 1 and not clause.header and _is_beside(token, clause, named, unnamed):
        return True
    if (unnamed.topics - named.topics) & topics(f"{clause.header} | {words}"):
        return False
    said = topics(f"{clause.header} | {_PER.sub(' ', words)}")
    theirs = named.topics - unnamed.topics - ({"average"} if "sales" in unnamed.topics else UNIT_WORDS)
    if not theirs and named.topics < unnamed.topics:  # "stock" beside "safety stock"
        theirs = named.topics - UNIT_WORDS
    return _coverage(theirs, said) >= 0.5 and _coverage(named.topics, said) >= _coverage(unnamed.topics, said)


def _is_beside(token: Token, clause: Clause, named: Measure, unnamed: Measure) -> bool:
    """Whether the very next word names one measure and not the other, as in "594 orders" and "订单 594"."""
    before, after = clause.words_around(token)
    # Names stand before their figures if one opens the clause, and after them otherwise.
    opening = topics(clause.words_around(clause.figures[0])[0]) & (named.topics ^ unnamed.topics)
    said = topics(before if opening else _PER.sub(" ", after))
    return bool(said & named.topics - unnamed.topics - UNIT_WORDS) and not said & unnamed.topics - named.topics


def is_under_invented_label(clause: Clause, fact: Fact, said: str) -> bool:
    """Whether a row's value stands beside a name, while no name of any row is in the request or the answer."""
    cell = fact.cell
    places = [at for at, each in enumerate(fact.table.dimensions) if not each.periods and not each.is_condition]
    if not cell or not places or cell.is_total:
        return False
    labels = [cell.labels[at] for at in places]
    if any(fact.table.dimensions[at].unread != fact.table.dimensions[at].labels for at in places):
        return False
    if any(label.lower() in listed("blank").values() for label in labels):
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
        return any(len(word) > 1 for word in names) and (
            is_item or not clause.sentence.roles & {*ENDS, *PLACES, "unnamed", "total"}
        )
    return not has_chinese(said) and any(
        word[0].isupper() and (word.lower(),) not in meanings("roles") for word in names
    )
