"""Checks claims such as "North fell" and "华东高于华南", where no figure gives the size of the change."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from core.checks.figures.clauses import SIGNS, Clause, Token, labels_in
from core.checks.figures.facts import Fact
from core.checks.figures.owners import named_measures
from core.checks.figures.series import measures_meant, periods_compared, series_meant
from core.checks.figures.tables import Measure, Selection, Table, shown
from core.checks.figures.vocabulary import topics
from core.checks.figures.wording import is_about_merit

Reading = tuple[float, str]  # how the subject moved or compares, and the cells that show it


def wrong_direction(clause: Clause, tables: Sequence[Table]) -> str:
    """Return what the results say instead, if every way to read the clause's direction is wrong."""
    words = [token for token in clause.tokens if token.role in SIGNS]
    if len({SIGNS[word.role] for word in words}) != 1:
        return ""
    word = words[0]
    if clause.is_hedged:
        return ""
    if "label" not in clause.roles and any(
        each.tokens[0].role == "colon" and "label" in each.roles for each in clause.after[:1]
    ):
        return ""  # "Down: North and East"
    if word.role in ("rise", "fall") and is_about_merit(clause, word):
        return ""
    readings = list(_from_and_to(clause, SIGNS[word.role])) if word.role in ("rise", "fall") else []
    is_sized = any(
        _is_a_change(each) or (not each.fact and (clause.is_beside_direction(each) or not each.source))
        for each in clause.figures
    )
    if is_sized and not readings:
        return ""
    if word.role in ("more", "less") and not is_about_merit(clause, word):
        readings = list(_one_against_another(clause))
    for table in () if readings else tables:
        if word.role in ("more", "less"):
            is_share = "share" in clause.roles and not any(each.is_rate for each in measures_meant(table, clause))
            readings += [] if is_share else _comparisons(table, clause, word)
        else:
            readings += _trends(table, clause)
    if not readings and word.role in ("more", "less") and not is_about_merit(clause, word):
        readings = list(_between_figures(clause, word))
    is_wrong = readings and all(change * SIGNS[word.role] < 0 for change, _ in readings)
    return readings[0][1] if is_wrong else ""


def _is_a_change(token: Token) -> bool:
    return token.fact.is_change if token.fact else token.is_worked_out


def _from_and_to(clause: Clause, way: int) -> Iterator[Reading]:
    """Read "rose from 900 to 720", "rose to 720 from 900" and "720, up from 900"."""
    near = [*clause.before[:2][::-1], clause]
    for each in clause.after[:4]:
        if each.roles & SIGNS.keys() or each.tokens[0].role in ("breaks", "joins"):
            break
        if not each.figures and not each.is_baseline and each.topics and clause.figures:  # a new subject
            break
        near.append(each)
    if clause.figures and any(each.figures and not each.is_baseline for each in near[near.index(clause) + 1 :][:1]):
        near = near[near.index(clause) :]
    starts = [each for each in near if each.is_start and each.figures]
    ends = [each for each in near if each.tokens[0].role == "to" and each.figures]
    if not starts:
        return
    start = min(starts, key=lambda each: abs(near.index(each) - near.index(clause) - 0.5))
    ends = [each for each in ends if near.index(each) > near.index(clause)]
    if not ends and not clause.figures:
        ends = [each for each in clause.before[:1] if len(each.figures) == 1 and not each.is_baseline]
    if not ends:
        return
    was, now = start.figures[0], ends[0].figures[0]
    if not (was.figure and now.figure and was.is_percent == now.is_percent and was.value):
        return
    values = [(each.sign or 1) * each.value for each in (was.figure, now.figure)]
    if _are_out_of_order(was, now):
        yield -way, " → ".join(map(shown, values[::-1]))
    elif 0.02 < abs(values[1] / values[0]) < 50:
        yield values[1] - values[0], " → ".join(map(shown, values))


def _are_out_of_order(was: Token, now: Token) -> bool:
    """Whether the value that a change starts from is surely the later of the two."""
    pairs = [(first, second) for first in was.facts for second in now.facts if first.measure is second.measure]
    return bool(pairs) and all(_place_in_time(first) > _place_in_time(second) >= 0 for first, second in pairs)


def _place_in_time(fact: Fact) -> int:
    """Return the place of a fact's period, or -1 if it has no single one."""
    at = fact.table.time
    if at is None or len(fact.rows[at]) != 1:
        return -1
    return fact.table.dimensions[at].places.get(min(fact.rows[at]), -1)


def _one_against_another(clause: Clause) -> Iterator[Reading]:
    """Read "costs more: $17,920 versus $14,680", where the subject's figure comes first."""
    rest = [each for each in clause.after[:4] if each.figures or each.roles & SIGNS.keys()][:2]
    if clause.figures or len(rest) != 2 or any(len(each.figures) != 1 or each.roles & SIGNS.keys() for each in rest):
        return
    ours, theirs = (each.figures[0] for each in rest)
    is_pair = rest[0].tokens[0].role in ("open", "colon", "comma") and rest[1].tokens[0].role in ("baseline", "to")
    is_pair &= "label" not in rest[0].roles and not (rest[0].text + rest[1].text).lower().count("from")
    if is_pair and ours.is_percent == theirs.is_percent and _is_a_level(ours) and _is_a_level(theirs):
        subjects = {label for token in clause.tokens for labels in token.labels.values() for label in labels}
        is_other_first = theirs.fact and subjects and all(subjects & each for each in theirs.fact.rows if each)
        if not (is_other_first and clause.after[0] is rest[0]):
            yield ours.value - theirs.value, f"{shown(ours.value)}; {shown(theirs.value)}"


def _between_figures(clause: Clause, word: Token) -> Iterator[Reading]:
    """Read "41%, above the industry's 34%", which needs no table."""
    following = [each for each in clause.after[:1] if each.is_baseline or each.is_aside]
    later = [token for each in (clause, *following) for token in each.figures if token.start > word.end]
    # In "20% higher than last year's 30%" the figure beside the word is the difference.
    if clause.figures and clause.is_beside_direction(clause.figures[0]):
        return
    if clause.figures and clause.text.isascii():  # "the higher rate, at 12%" compares with no figure
        return
    if len(later) != 1 or not _is_a_level(later[0]) or clause.is_baseline:
        return
    for token in clause.sentence.figures:
        if (
            token.start < word.start
            and token.is_percent == later[0].is_percent
            and token.source
            and (token.is_percent or _is_a_level(token))
        ):
            ours, theirs = (each.figure.value for each in (token, later[0]) if each.figure)
            if theirs and 0.2 < ours / theirs < 5:
                yield ours - theirs, f"{shown(ours)}; {shown(theirs)}"


def _is_a_level(token: Token) -> bool:
    """Whether a figure is known to be right, and is not itself the size of a difference."""
    if not token.figure or not token.source or token.figure.is_points or token.figure.sign:
        return False
    return not _is_a_change(token)


def _has_subject(table: Table, clause: Clause) -> bool:
    is_labelled = any(clause.subjects(dimension) for dimension in table.dimensions)
    is_stated = any(token.fact and token.fact.table is table for token in clause.sentence.figures)
    return is_labelled or is_stated or bool(named_measures(table, clause.topics))


def _trends(table: Table, clause: Clause) -> Iterator[Reading]:
    if (
        not _has_subject(table, clause)
        or "share" in clause.roles
        or ("unnamed" in clause.roles and "label" not in clause.roles and not named_measures(table, clause.topics))
    ):
        return
    measures = measures_meant(table, clause)
    for rows in _each_subject(table, clause):
        for measure in table.measures:
            cells = table.cells(measure, rows) if measure.is_change and measures else []
            is_meant = measure in measures or not named_measures(table, measure.topics)[1:]
            if is_meant and len(cells) == 1:
                yield cells[0].value, str(cells[0])
        if table.time is not None:
            for measure in (each for each in measures if not each.is_change):
                yield from _over_time(table, table.time, measure, rows, clause)


def _each_subject(table: Table, clause: Clause) -> list[Selection]:
    """In "North and East rose", the first is judged: the others may belong to another part of the sentence."""
    rows = clause.main.selection(table) if clause.is_baseline else clause.selection(table)
    for at, dimension in enumerate(table.dimensions):
        if at != table.time and len(rows[at]) > 1:
            if clause.named(dimension):
                return [table.narrowed(rows, at, [label]) for label in clause.named(dimension)[-1:]]
            return [table.narrowed(rows, at, [label]) for label in rows[at]]
    return [rows]


def _over_time(table: Table, at: int, measure: Measure, rows: Selection, clause: Clause) -> Iterator[Reading]:
    dimension = table.dimensions[at]
    named = set(rows[at])
    for each in clause.after[:2]:
        if each.roles & SIGNS.keys():
            break
        if each.tokens[0].role in ("baseline", "to"):
            named = {*clause.named(dimension), *each.named(dimension)} | (named if each.is_baseline else set())
            named |= {
                label
                for token in each.figures
                if token.fact and token.fact.table is table
                for label in token.fact.rows[at]
            }
    totals = table.totals_by(at, measure, rows)
    pairs = periods_compared(table, frozenset(named))
    if len(named) != 1 and len(totals) > 2 and not clause.roles & {"total"}:  # any stretch of the series may be meant
        pairs += [pair for label in named for pair in periods_compared(table, frozenset([label]))]
    if len(totals) > 2 and not clause.named(dimension) and not clause.figures and "total" not in clause.roles:
        pairs += pairwise(dimension.labels[dimension.places.get(min(named, default=""), 1) - 1 :])
    for was, now in pairs:
        if was in totals and now in totals:
            name = " · ".join([*(min(labels) for labels in table.narrowed(rows, at, ()) if labels), measure.name])
            yield (
                totals[now] - totals[was],
                f"{name}: {was} = {shown(totals[was])}; {now} = {shown(totals[now])}".lstrip(": "),
            )


def _comparisons(table: Table, clause: Clause, word: Token) -> Iterator[Reading]:
    before = [token for token in clause.tokens if token.end <= word.start]
    after = [token for token in clause.tokens if token.start >= word.end]
    compared = [clause]
    if clause.is_baseline:  # 华东比华南高
        before, after = [], before
        compared.append(clause.main)
    elif clause.after and clause.after[0].is_baseline:
        after = clause.after[0].tokens
        gaps = (clause.after[0].unlabelled[: each.start - clause.after[0].start] for each in after if each.labels)
        if len(next(gaps, "").split()) > 4:  # the label is too far off to be what is compared with
            return
        compared.append(clause.after[0])
    openings = [clause, *(clause.before[:2] if clause.tokens[0].role == "close" else ())]
    openings = [each for each in openings if "label" not in each.roles]
    said = frozenset().union(*(each.topics for each in compared))
    for at, dimension in enumerate(table.dimensions):
        others = labels_in(after, dimension)
        subjects = labels_in(before, dimension) or clause.earlier_subjects(dimension)
        if at == table.time and others and not subjects:
            subjects = dimension.labels[-1:]
        if at == table.time and not others and any(token.role == "period" for token in after):
            subjects = subjects or dimension.labels[-1:]
            others = dimension.labels[: dimension.places.get(subjects[0], 0)][-1:]
        if len(compared) == 1 and not others and at != table.time and named_measures(table, clause.topics):
            rest = [label for label in dimension.labels if label not in subjects]  # "B drove more clicks"
            others = rest if len(rest) == 1 and table.time is None and "budget" not in said else []
        subjects = [label for label in subjects if label not in others]
        if not labels_in(before, dimension) and clause.text.isascii() and not all(each.is_bare for each in openings):
            continue  # "those losses exceeded expansion" has a subject of its own
        if subjects and (others or ("average" in said and not named_measures(table, said))):
            is_change = bool(clause.roles & {"rise", "fall", "change"})
            for series in series_meant(table, at, clause.main if clause.is_baseline else clause, is_change):
                values = series.values
                is_by_size = series.measure.has_both_signs and not series.is_change  # a loss may be "larger"
                if all(label in values for label in (*subjects, *others)) and not is_by_size:
                    theirs = values[others[0]] if others else fmean(values.values())
                    for subject in subjects:
                        yield values[subject] - theirs, series.describe(subject, *others[:1])
                        if series.measure.is_unwanted and is_about_merit(clause, word):
                            yield 0, ""
    if "budget" in said:
        yield from _against_budget(table, clause)
    elif not any(token.labels for token in after):
        yield from _between_measures(table, clause, word, compared[-1])


def _between_measures(table: Table, clause: Clause, word: Token, baseline: Clause) -> Iterator[Reading]:
    """Read "出库多于入库" and "costs were higher than sales"."""
    left, right = clause.text[: word.start - clause.start], clause.text[word.end - clause.start :]
    if clause.is_baseline:
        left, right = baseline.text, left
    elif baseline is not clause:
        left, right = clause.text, baseline.text
    ours, theirs = named_measures(table, topics(left)), named_measures(table, topics(right))
    if len(ours) == len(theirs) == 1 and ours != theirs and not is_about_merit(clause, word):
        for rows in _each_subject(table, clause):
            first, second = table.total(ours[0], rows), table.total(theirs[0], rows)
            is_clear = any(rows) or len(ours[0].cells) == 1
            if first is not None and second is not None and is_clear:
                yield first - second, f"{ours[0].name} = {shown(first)}; {theirs[0].name} = {shown(second)}"


def _against_budget(table: Table, clause: Clause) -> Iterator[Reading]:
    budgets = [each for each in table.measures if "budget" in each.topics and not each.is_percent]
    actuals = [each for each in table.measures if each not in budgets and not each.is_percent and not each.is_change]
    if len(budgets) == len(actuals) == 1 and not clause.roles & {"unnamed"}:
        for rows in _each_subject(table, clause):
            actual, budget = table.total(actuals[0], rows), table.total(budgets[0], rows)
            if actual is not None and budget is not None and (any(rows) or "total" in clause.sentence.roles):
                yield actual - budget, f"{actuals[0].name} = {shown(actual)}; {budgets[0].name} = {shown(budget)}"
