"""Checks claims such as "South was the best region" and "华东排名第二"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.checks.figures.clauses import ENDS, PLACES, Clause, Token, labels_in
from core.checks.figures.series import Series, facts_with, is_clear, is_shown_by_figure, series_meant
from core.checks.figures.tables import Table
from core.text.language import has_chinese

_WITHIN = re.compile(r"(?<![两三四五六七八九十\d][^\W\d])(?<!其)[里中内](?!最)")  # 复购客户里: of some rows only
# An ordinal that numbers a period or a part, and is no place in a ranking.
_NUMBERED = re.compile(
    r"第 ?[二三四五2-5] ?个?[季周月年天期批轮阶章]"
    r"|\b(?:second|third|fourth|fifth|2nd|3rd|[45]th) (?:quarter|week|month|year|day)",
    re.IGNORECASE,
)
FAILURES = {"errors", "churn", "delay", "complaints"}  # of which a lower rate is surely better


def wrong_rank(clause: Clause, tables: Sequence[Table]) -> str:
    """Return what the results say instead, if every way to read the clause's rank is wrong."""
    words = [token for token in clause.tokens if token.role in ENDS or token.role in PLACES]
    if _NUMBERED.search(clause.text):
        words = [word for word in words if word.role not in PLACES]
    follows = bool(clause.roles & {"follows", "follower"})
    if not (words or follows) or clause.is_hedged:
        return ""
    if has_chinese(clause.text) and any(0 <= each.start - word.end <= 1 for word in words for each in clause.figures):
        words = [word for word in words if word.role not in ("highest", "lowest")]  # 最长 3 天: the row's own maximum
    if _WITHIN.search(clause.unlabelled) and not clause.is_bare:
        return ""
    if clause.is_baseline:  # in "比第二名浙江多" the place is that of the label after it
        return _wrong_place_of_rival(clause, words, tables)
    if any(each.tokens[0].role == "to" and not each.figures for each in clause.after[:1]):  # 第四到第八名
        words = [word for word in words if word.role not in PLACES]
    if clause.roles & {"to", "more", "less"} or (not words and not follows):  # a move from one place to another
        words = [word for word in words if word.role in ("highest", "lowest")]
        if not words:
            return ""
    if len({ENDS[word.role] for word in words if word.role in ENDS}) > 1:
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


def _wrong_place_of_rival(clause: Clause, words: list[Token], tables: Sequence[Table]) -> str:
    verdicts: list[str] = []
    for word in (each for each in words[:1] if each.role in PLACES):
        beside = [token for token in clause.tokens if 0 <= token.start - word.end <= 1]
        for table in tables:
            for at, dimension in enumerate(table.dimensions):
                if subjects := labels_in(beside, dimension):
                    verdicts += _judge(clause, words, subjects, table, at)
    return verdicts[0] if verdicts and all(verdicts) else ""


def _subjects(clause: Clause, word: Token, table: Table, at: int) -> list[str]:
    dimension = table.dimensions[at]
    if named := clause.named(dimension):
        return labels_in([token for token in clause.tokens if token.end <= word.start], dimension) or named
    # The row of a figure says who is meant, even if the label is in another language.
    for fact in facts_with(clause, table)[:1]:
        is_own = clause.figures or not any("label" in each.roles for each in clause.before[:1])
        if len(table.implied(fact.rows)[at]) == 1 and not dimension.is_condition and is_own:
            return list(table.implied(fact.rows)[at])
    if "unnamed" in clause.roles:
        return []
    if clause.before and clause.before[0].is_baseline and clause.before[0].tokens[-1].labels and clause.text.isascii():
        return []  # "longer than Operations, the quickest"
    earlier = [each for each in clause.before if each.named(dimension) and not each.is_baseline and not each.is_aside]
    following = [each for each in clause.after[:2] if each.named(dimension) and not each.is_baseline]
    if earlier and not (following and clause.after[0] is following[0] and following[0].tokens[0].role == "colon"):
        is_new_subject = any(word.role == "contrast" for word in clause.tokens) and "pronoun" not in clause.roles
        return [] if is_new_subject and following else earlier[0].named(dimension)
    subjects = following[0].named(dimension) if following else clause.subjects(dimension)
    return subjects if len(subjects) == 1 else []


def _judge(clause: Clause, words: list[Token], subjects: list[str], table: Table, at: int) -> Iterator[str]:
    """Yield a complaint for each series in which the claim is wrong, and "" for each in which it holds."""
    role = next((word.role for word in words if word.role in ENDS), "leads")
    place = next((PLACES[word.role] for word in words if word.role in PLACES), 1)
    is_change = bool(clause.roles & {"rise", "fall", "change"})
    allowed = range(place, place + len(subjects))

    def verdicts(is_open: bool) -> Iterator[tuple[str, bool]]:
        for series in series_meant(table, at, clause, is_change, is_open):
            if len(series.values) > 1 and all(label in series.values for label in subjects):
                yield _in_series(series, clause, role, subjects, allowed)

    found = list(verdicts(is_open=False))
    # Unknown words may name any measure, unless the claim's own figure puts the subject at the other end.
    if not is_clear(clause) and not (is_shown_by_figure(clause) and all(is_opposite for _, is_opposite in found)):
        found += verdicts(is_open=True) if found else ()
    yield from (complaint for complaint, _ in found)


def _in_series(series: Series, clause: Clause, role: str, subjects: list[str], allowed: range) -> tuple[str, bool]:
    """Return a complaint or "", and whether the subject comes last where it is said to come first."""
    if series.measure.operation == "difference" and series.values[subjects[0]] < 0 and not series.is_change:
        series = replace(series, values={label: -value for label, value in series.values.items()})  # "most left"
    orders = list(_orders(series, role, clause))
    if "unnamed" in clause.roles:  # "in the top three"
        allowed = range(1, max(len(subjects), min(len(series.values) - 1, 3), allowed[-1]) + 1)
    if any(_has_places(order, subjects, allowed) for order in orders):
        return "", False
    ranked = sorted(orders[0], key=lambda label: -orders[0][label]) or subjects
    return series.describe(ranked[min(allowed[0], len(ranked)) - 1], subjects[0]), ranked[-1] == subjects[0]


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
        return {-1} if role in ("best", "leads", "worst") else {-end}
    if role in ("fastest", "slowest") and not series.is_change:
        return {-end} if measure.is_duration else {end} if measure.is_rate else either
    if role not in ("best", "leads", "worst"):
        return {end}
    if measure.parts and not (measure.is_rate and measure.parts[0].topics & FAILURES):
        return either if measure.is_unwanted or not measure.is_rate or not measure.is_known else {end}
    if measure.is_unwanted:  # "leads in complaints" has the most, and "is best on complaints" the fewest
        is_sure = measure.is_duration or measure.topics & FAILURES or measure.parts
        return {-end} if is_sure and role != "leads" and not series.is_change else either
    return either if measure.is_rate and not measure.is_known else {end}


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
