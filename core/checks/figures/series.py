"""The values by which a clause may be ranking or comparing the labels of one dimension."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from core.checks.figures.clauses import ENDS, PLACES, SIGNS, Clause, Token
from core.checks.figures.facts import Fact
from core.checks.figures.operations import work_out
from core.checks.figures.owners import named_measures
from core.checks.figures.tables import Measure, Selection, Table, shown
from core.checks.figures.vocabulary import section, topics, unknown_words

MAX_MEASURES = 6
CLAIMS = {*ENDS, *PLACES, *SIGNS}
NEW_TOPIC = {"joins", "follows", "contrast"}


@dataclass(frozen=True)
class Series:
    name: str
    values: dict[str, float]
    measure: Measure
    is_change: bool = False

    def describe(self, *labels: str) -> str:
        return "; ".join(f"{label} · {self.name} = {shown(self.values[label])}" for label in dict.fromkeys(labels))


def figures_with(clause: Clause) -> list[Token]:
    """Return the figures that may show what a clause ranks by: its own, or those of the clause on either side."""
    if clause.figures:
        return clause.figures
    for each in clause.after[:2]:
        if each.tokens[0].role in NEW_TOPIC or ("label" in each.roles and "label" in clause.roles):
            break
        if each.roles & {*ENDS, *PLACES} and clause.roles & {*ENDS, *PLACES}:  # it makes a claim of its own
            break
        if each.figures:
            return each.figures
    if clause.tokens[0].role not in NEW_TOPIC and "label" not in clause.roles:
        return next((each.figures for each in clause.before[:3] if each.figures and not each.is_aside), [])
    return []


def facts_with(clause: Clause, table: Table) -> list[Fact]:
    figures = figures_with(clause)[:1]
    for each in clause.after[:1] if clause.figures else ():  # "54 customers and $8,910"
        if each.tokens[0].role == "joins" and each.roles <= {"joins", "figure", "share"}:
            figures = [*figures, *each.figures[:1]]
    return [fact for token in figures for fact in token.facts if fact.table is table]


def is_shown_by_figure(clause: Clause) -> bool:
    """Whether nothing stands between a claim and its figure, as in "the most (412 MWh)" and "最快，达到 85%"."""
    figures = figures_with(clause)
    if not figures:
        return False
    holder = next(each for each in clause.sentence.clauses if figures[0] in each.figures)
    words = [token for token in clause.tokens if token.role in CLAIMS and token.end <= figures[0].start]
    if not words:
        return clause.is_bare and not clause.topics.intersection(section("measures"))
    if holder is not clause:
        opening = holder.words_around(figures[0])[0]
        if holder.roles & {*SIGNS, "change"} and not clause.roles & {"rise", "fall", "change", "fastest", "slowest"}:
            return False  # "our largest market, contracted 5%"
        is_of_rate = holder.roles & {"average", "rate"} - clause.roles and not holder.is_aside
        if is_of_rate and clause.topics.intersection(section("measures")):
            return False
        return not unknown_words(opening) and (clause.is_bare or not topics(opening).intersection(section("measures")))
    between = clause.unlabelled[words[-1].end - clause.start : figures[0].start - clause.start]
    return not unknown_words(between) or between.rstrip(" *$€£¥").endswith(" at")


def is_clear(clause: Clause) -> bool:
    """Whether no unknown word can name what is ranked. In English that follows the claim: "the highest revenue"."""
    words = [token for token in clause.tokens if token.role in ENDS]
    following = clause.unlabelled[words[-1].end - clause.start :] if words and clause.text.isascii() else ""
    is_named = bool(topics(following).intersection(section("measures"))) and not unknown_words(
        following, knows_kinds=True
    )
    return clause.is_bare or is_named


def measures_meant(table: Table, clause: Clause) -> list[Measure]:
    """Return every measure that a clause may speak of, which is none if it may be one that the table lacks."""
    lead = [each for each in clause.before[:1] if not each.figures and "label" not in each.roles]  # "By revenue, ..."
    named = named_measures(table, clause.topics) or [one for each in lead for one in named_measures(table, each.topics)]
    stated = [fact.measure for fact in facts_with(clause, table)]
    everything = [*table.measures[:MAX_MEASURES], *table.used]
    if any(each.roles & {"rate", "average"} or each.topics & {"basket", "margin"} for each in (clause, *lead)):
        rates = [each for each in (*stated, *everything) if each.is_rate]
        rates = [each for each in rates if each.uses(named)] or ([] if named and not stated else rates)
        if stated and is_shown_by_figure(clause):
            return stated if any(each.is_rate for each in stated) else [*stated, *rates]
        return rates if clause.is_bare or not rates else [*rates, *stated]
    durations = [each for each in everything if each.is_duration]
    if durations and clause.roles & {"fastest", "slowest"} and not clause.roles & {"rise", "fall", "change"}:
        return [*durations, *stated]
    is_loose = bool(clause.roles & {"best", "worst", "leads", "fastest", "slowest", "share"})
    if stated and is_shown_by_figure(clause):
        is_of_named = any(each in named or (is_loose and each.uses(named)) for each in stated)
        return stated if is_of_named else [*stated, *named]
    if named:
        return [
            *named,
            *(
                each
                for each in (*stated, *table.used)
                if each.uses(named) and (is_loose or each in stated or not is_clear(clause))
            ),
        ]
    if figures_with(clause) and not stated:
        return []
    known = clause.topics.intersection(section("measures")) - table.label_topics
    if known and any(measure.is_known for measure in table.measures) and not table.used:
        return []
    is_change = bool(clause.roles & {"rise", "fall", "change"})
    if not stated and not clause.is_bare and not is_change and (is_loose or not table.used) and len(table.measures) > 1:
        return []  # "best at holding prices"
    return [*stated, *everything]


def series_meant(table: Table, at: int, clause: Clause, is_change: bool, is_open: bool = False) -> Iterator[Series]:
    """Yield the series that the words suggest, or with `is_open` all that the table and the answer have."""
    measures, selection = list(dict.fromkeys(measures_meant(table, clause))), clause.selection(table)
    if not measures:
        return
    if is_open:
        measures = [*table.measures[:MAX_MEASURES], *table.used]
    facts = facts_with(clause, table)
    is_of_change = any(fact.other and fact.at == table.time for fact in facts)
    is_vague = not named_measures(table, clause.topics) and (is_of_change or not is_shown_by_figure(clause))
    follows_change = any(each.roles & {"rise", "fall", "change"} for each in clause.before[:2])
    may_be_change = is_of_change or follows_change or not clause.is_bare or clause.roles & {"fastest", "slowest"}
    if is_change or (is_vague and may_be_change and table.time is not None):
        is_relative = is_change and bool(clause.roles & {"fastest", "slowest"})
        yield from _changes(table, at, measures, selection, is_relative)
    if not is_change:
        for rows in _scopes(table, at, clause, selection):
            yield from (Series(measure.name, table.totals_by(at, measure, rows), measure) for measure in measures)


def _scopes(table: Table, at: int, clause: Clause, selection: Selection) -> list[Selection]:
    """Return the rows within which labels are compared. With no period named, the latest may be meant."""
    scopes = [selection, *(each.rows for each in facts_with(clause, table)[:1])]
    if table.time is not None and table.time != at and not selection[table.time]:
        periods = table.dimensions[table.time].labels[-12 if clause.roles & {"unnamed", "period"} else -1 :]
        scopes += [table.narrowed(selection, table.time, [period]) for period in periods]
    return scopes


def _changes(
    table: Table, at: int, measures: list[Measure], rows: Selection, is_relative: bool = False
) -> Iterator[Series]:
    for measure in (*table.measures, *table.used):
        if measure.is_change or measure.operation in ("difference", "growth"):
            yield Series(measure.name, table.totals_by(at, measure, rows), measure, True)
    if table.time is None:
        return
    for measure in (each for each in measures if not each.is_change):
        for operation in ("growth",) if is_relative else ("difference", "growth"):
            name = f"Δ% {measure.name}" if operation == "growth" else f"Δ {measure.name}"
            if at == table.time:
                totals = table.totals_by(at, measure, rows)
                steps = pairwise(label for label in table.dimensions[at].labels if label in totals)
                values = {now: work_out(operation, totals[now], totals[was]) or 0 for was, now in steps}
                yield Series(name, values, measure, True)
                continue
            for periods in periods_compared(table, rows[table.time]):
                was, now = (table.totals_by(at, measure, table.narrowed(rows, table.time, [each])) for each in periods)
                values = {label: work_out(operation, now[label], was[label]) or 0 for label in now if label in was}
                yield Series(name, values, measure, True)


def periods_compared(table: Table, named: frozenset[str]) -> list[tuple[str, str]]:
    """Return the pairs of an earlier and a later period that a change may be between."""
    assert table.time is not None
    dimension = table.dimensions[table.time]
    periods, places = dimension.labels, sorted(dimension.places[label] for label in named if label in dimension.places)
    if len(places) > 1:
        pairs = [(places[0], places[-1])]
    elif places and places[0]:
        pairs = [(places[0] - 1, places[0])]
    else:
        pairs = [(0, len(periods) - 1), (len(periods) - 2, len(periods) - 1)]
    return [(periods[was], periods[now]) for was, now in dict.fromkeys(pairs)]
