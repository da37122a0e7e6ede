"""Which of a table's measures some words name."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

from core.checks.figures.clauses import Clause, Token
from core.checks.figures.tables import Measure, Table
from core.checks.figures.vocabulary import placed_topics, section

UNIT_WORDS = {"units", "amount", "days", "duration"}  # which may follow a figure of any measure


def named_measures(table: Table, said: frozenset[str]) -> list[Measure]:
    """Return the measures whose names the topics cover best."""
    scores = {each: _coverage(each.topics, said) for each in table.measures if each.topics & said - {"average"}}
    return [measure for measure, score in scores.items() if score == max(scores.values())]


def _coverage(name: frozenset[str], said: frozenset[str]) -> float:
    return len(name & said) / len(name) if name else 0


def other_measure(token: Token, clause: Clause, own: Measure, measures: Sequence[Measure]) -> Measure | None:
    """Return the measure that the clause gives a value to, if it is clearly not the value's own."""
    if own.is_change or own.operation:
        return None
    alike = [each for each in measures if each.may_be_percent == own.may_be_percent]
    for rival in (each for each in alike if _is_named(each, own, clause.topics)):
        ours = own.topics - rival.topics
        if ours & clause.topics:
            if _stands_by_rival(token, clause, ours, rival.topics - own.topics):
                return rival
            continue
        # If nothing in the answer names the value's own measure, this clause may be doing so in other words.
        is_nameable = not ours.isdisjoint(section("measures")) or not ours.isdisjoint(clause.sentence.all_topics)
        is_alone = all(each is token or each.is_percent != token.is_percent for each in clause.figures)
        is_other_kind = "unsure" in clause.roles or ("rate" in clause.roles and not rival.is_rate)
        if is_nameable and is_alone and not is_other_kind:
            return rival
    return None


def _is_named(rival: Measure, own: Measure, said: frozenset[str]) -> bool:
    theirs = rival.topics - own.topics - {"average"}
    if "sales" not in own.topics:
        theirs -= UNIT_WORDS
    is_better = _coverage(rival.topics, said) >= _coverage(own.topics, said)
    return not rival.is_change and _coverage(theirs, said) >= 0.5 and is_better


def _stands_by_rival(token: Token, clause: Clause, ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether figures and names take turns, and this figure goes with the rival: "300 sales on 41,250 orders"."""
    if len(clause.figures) < 2 or clause.header or clause.roles & {"share", "rate"}:
        return False
    known = {topic for each in clause.figures for measure in each.measures for topic in measure.topics}
    names: dict[int, set[str]] = defaultdict(set)
    for place, topic in placed_topics(clause.text):
        if topic in known:
            names[bisect([each.start - clause.start for each in clause.figures], place)].add(topic)
    # Names stand before their figures if one opens the clause, and after them if one closes it.
    if (0 in names) == (len(clause.figures) in names):
        return False
    beside = names[clause.figures.index(token) + (0 not in names)]
    return bool(beside & theirs) and not beside & ours
