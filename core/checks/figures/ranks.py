"""Checks claims such as "South was the best region" and "华东排名第二"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.checks.figures.clauses import Clause, Token, labels_in
from core.checks.figures.series import Series, quantities_with, series_meant
from core.checks.figures.tables import Measure, Table
from core.checks.figures.vocabulary import section

ENDS = {"highest": 1, "best": 1, "fastest": 1, "lowest": -1, "worst": -1, "slowest": -1}
PLACES = {"second": 2, "third": 3, "fourth": 4, "fifth": 5}
MAX_GAP = 8  # characters between "second" and "largest"


def wrong_rank(clause: Clause, tables: Sequence[Table]) -> str:
    """Return what the results say instead, if every way to read the clause's rank is wrong."""
    words = [token for token in clause.tokens if token.role in ENDS or token.role in PLACES]
    follows = bool(clause.roles & {"follows", "follower"})
    if not (words or follows) or clause.is_hedged:
        return ""
    if clause.roles & {"to", "more", "less"}:  # a move from one place to another
        words = [word for word in words if word.role in ("highest", "lowest")]
        if not words:
            return ""
    if len({ENDS[word.role] for word in words if word.role in ENDS}) > 1 or clause.is_baseline:
        return ""
    places = [(table, at) for table in tables for at in range(len(table.dimensions))]
    named = [(table, at) for table, at in places if clause.named(table.dimensions[at])]
    verdicts: list[str] = []
    for table, at in named or places:
        if not words:
            verdicts += _judge_follower(clause, table, at)
        elif subjects := _subjects(clause, words[0], table, at):
            verdicts += _judge(clause, words, subjects, table, at)
    return verdicts[0] if verdicts and all(verdicts) else ""


def _subjects(clause: Clause, word: Token, table: Table, at: int) -> list[str]:
    dimension = table.dimensions[at]
    if named := clause.named(dimension):
        return labels_in([token for token in clause.tokens if token.end <= word.start], dimension) or named
    # The row of a figure says who is meant, even if the label is in another language.
    for quantity in quantities_with(clause, table)[:1]:
        if len(quantity.selection[at]) == 1 and not dimension.is_condition:
            return list(quantity.selection[at])
    if "unnamed" in clause.roles:
        return []
    earlier = [each for each in clause.before if each.named(dimension) and not each.is_baseline and not each.is_aside]
    following = [each for each in clause.after[:2] if each.named(dimension) and not each.is_baseline]
    if earlier and not (following and clause.after[0] is following[0] and following[0].tokens[0].role == "colon"):
        is_new_subject = any(word.role == "contrast" for word in clause.tokens) and "pronoun" not in clause.roles
        return [] if is_new_subject and following else earlier[0].named(dimension)
    subjects = following[0].named(dimension) if following else clause.subjects(dimension)
    return subjects if len(subjects) == 1 else []


def _judge(clause: Clause, words: list[Token], subjects: list[str], table: Table, at: int) -> Iterator[str]:
    """Yield a complaint for each series in which the claim is wrong, and "" for each in which it holds."""
    role = next((word.role for word in words if word.role in ENDS), "best")
    place = next((PLACES[word.role] for word in words if word.role in PLACES), 1)
    is_change = bool(clause.roles & {"rise", "fall", "change"})
    for series in series_meant(table, at, clause, is_change):
        if len(series.values) < 2 or not all(label in series.values for label in subjects):
            continue
        if series.measure.operation == "difference" and series.values[subjects[0]] < 0 and not is_change:
            series = replace(series, values={label: -value for label, value in series.values.items()})  # "most left"
        orders = list(_orders(series, role, clause))
        allowed = range(place, place + len(subjects))
        if "unnamed" in clause.roles:  # "in the top three"
            allowed = range(1, max(len(subjects), min(len(series.values) - 1, 3)) + 1)
        holds = any(_has_places(order, subjects, allowed) for order in orders)
        ranked = sorted(orders[0], key=lambda label: -orders[0][label])
        yield "" if holds else series.describe(ranked[min(place, len(ranked)) - 1], subjects[0])


def _orders(series: Series, role: str, clause: Clause) -> Iterator[dict[str, float]]:
    """Yield the values with signs such that the claimed label should have the greatest."""
    signs = _signs(series, role, "fall" in clause.roles)
    values = series.values
    are_sizes = role in ("highest", "lowest") and max(values.values()) <= 0
    if not (are_sizes and series.measure.parts):
        for sign in signs:
            yield {label: sign * value for label, value in values.items()}
    if are_sizes or (role in ("highest", "lowest") and series.is_change and "rise" not in clause.roles):
        falls = {label: -ENDS[role] * value for label, value in values.items() if value < 0}
        if "fall" not in clause.roles:
            yield {label: ENDS[role] * abs(value) for label, value in values.items()}
        yield falls


def _signs(series: Series, role: str, is_of_falls: bool) -> set[int]:
    """Return 1 if the word means the greatest value, -1 if the least, and both if it may mean either."""
    measure, end, either = series.measure, ENDS[role], {1, -1}
    if series.is_change and is_of_falls:
        return {-1} if role in ("best", "worst") else {-end}
    if role in ("fastest", "slowest") and not series.is_change:
        return {-end} if measure.topics & {"duration", "days"} else either
    if role not in ("best", "worst"):
        return {end}
    if measure.parts and (measure.is_unwanted or not measure.is_rate):
        return either
    if measure.is_unwanted:  # "leads in complaints" has the most, and "is best on complaints" the fewest
        return {1} if role == "worst" else either
    return either if measure.is_rate and not _is_known(measure) else {end}


def _is_known(measure: Measure) -> bool:
    """Whether the vocabulary says if more of it is better."""
    return not measure.topics.isdisjoint(section("measures"))


def _has_places(order: dict[str, float], subjects: list[str], allowed: range) -> bool:
    for label in subjects:
        if label not in order:
            return False
        first = 1 + sum(value > order[label] for value in order.values())
        last = sum(value >= order[label] for value in order.values())
        if last < allowed[0] or first > allowed[-1]:
            return False
    return True


def _judge_follower(clause: Clause, table: Table, at: int) -> Iterator[str]:
    """In "North led, followed by East", no label may lie between the two."""
    dimension, sentence = table.dimensions[at], clause.sentence
    earlier = [token for each in clause.before for token in each.tokens]
    earlier = earlier or (sentence.previous.tokens if sentence.previous else [])
    leaders, followers = labels_in(earlier, dimension), clause.named(dimension)[:1]
    if not leaders or not followers or dimension.periods or followers[0] in leaders:
        return
    roles = {token.role for token in earlier}
    is_change = bool(roles & {"rise", "fall", "change"})
    leading = next((each for each in clause.before if each.roles & ENDS.keys()), clause)
    for series in (*series_meant(table, at, leading, is_change), *series_meant(table, at, clause, False)):
        values = series.values
        if all(label in values for label in (*leaders, *followers)):
            low, high = sorted((values[leaders[0]], values[followers[0]]))
            between = [label for label, value in values.items() if low < value < high]
            skipped = [label for label in between if label not in (*leaders, *clause.named(dimension))]
            yield series.describe(skipped[0], followers[0]) if skipped else ""
