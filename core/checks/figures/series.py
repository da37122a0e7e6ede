"""The values by which a clause may be ranking or comparing the labels of one dimension."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from core.checks.figures.arithmetic import Quantity
from core.checks.figures.clauses import Clause, Token
from core.checks.figures.naming import named_measures
from core.checks.figures.operations import work_out
from core.checks.figures.tables import Measure, Selection, Table, shown
from core.checks.figures.vocabulary import section, unknown_words

MAX_MEASURES = 6
PLACES = {"second", "third", "fourth", "fifth"}


@dataclass(frozen=True)
class Series:
    name: str
    values: dict[str, float]
    measure: Measure
    is_change: bool = False

    def describe(self, *labels: str) -> str:
        return "; ".join(f"{label} · {self.name} = {shown(self.values[label])}" for label in dict.fromkeys(labels))


def figures_with(clause: Clause) -> list[Token]:
    """Return the figures of the clause, or else of the nearest one that goes on about the same subject."""
    if clause.figures:
        return clause.figures
    for each in clause.after:
        if each.tokens[0].role in ("joins", "follows", "contrast") or ("label" in each.roles and not each.is_baseline):
            break
        if each.figures:
            return each.figures
    for each in (clause, *clause.before):
        if each.figures and not each.is_aside:
            return each.figures
        if each.tokens[0].role in ("joins", "contrast") or "label" in each.roles:
            break
    return []


def quantities_with(clause: Clause, table: Table) -> list[Quantity]:
    quantities = [each.derivation.first if each.derivation else each.quantity for each in figures_with(clause)]
    return [each for each in quantities if each and each.table is table]


def measures_meant(table: Table, clause: Clause) -> list[Measure]:
    """Return the measures that a clause may speak of, which is none if it names one that the table lacks."""
    named = named_measures(table, clause.topics)
    if not named and clause.before and not clause.before[0].figures and "label" not in clause.before[0].roles:
        named = named_measures(table, clause.before[0].topics)  # "By revenue, North is first"
    stated = [each.measure for each in quantities_with(clause, table) if each.measure][:1]
    is_rate = bool(clause.roles & {"rate", "average"}) or not clause.topics.isdisjoint(("basket", "margin"))
    is_own = bool(clause.figures) or any(each.is_aside or not unknown_words(each.text) for each in clause.after[:1])
    if stated and named and not clause.figures and not is_rate:
        return list(dict.fromkeys([*named, *(each for each in stated if each.parts and each.parts[0] in named)]))
    if stated and (not named or stated[0].uses(named)):
        if is_rate and not stated[0].is_rate:
            return [*stated * is_own, *table.used]
        is_loose = stated[0].parts and not named and not is_rate and (not is_own or bool(clause.roles & PLACES))
        return [*stated, *stated[0].parts] if is_loose else stated
    if is_rate and not any(measure.is_rate for measure in named):
        rates = [each for each in (*table.measures, *table.used) if each.is_rate]
        return [each for each in rates if each.uses(named)] if named else rates
    if named:
        return [*named, *(each for each in table.used if each.parts[0] in named and clause.roles & {"best", "worst"})]
    if figures_with(clause) and any(each.quantity and each.quantity.table for each in figures_with(clause)):
        return []
    known = clause.topics.intersection(section("measures")) - table.label_topics
    if known and any(measure.topics.intersection(section("measures")) for measure in table.measures):
        return table.used
    return [*table.measures[:MAX_MEASURES], *table.used]


def series_meant(table: Table, at: int, clause: Clause, is_change: bool) -> Iterator[Series]:
    measures, selection = measures_meant(table, clause), clause.selection(table)
    if is_change:
        yield from _changes(table, at, measures, selection, bool(clause.roles & {"fastest", "slowest"}))
        return
    is_vague = not named_measures(table, clause.topics) and not quantities_with(clause, table)
    if is_vague and table.time is not None and clause.roles & {"highest", "fastest", "slowest"}:
        yield from _changes(table, at, measures, selection)  # what is greatest may be a change, in unknown words
    for rows in _scopes(table, at, clause, selection):
        yield from (Series(measure.name, table.totals_by(at, measure, rows), measure) for measure in measures)


def _scopes(table: Table, at: int, clause: Clause, selection: Selection) -> list[Selection]:
    """Return the rows within which labels are compared. With no period named, the latest may be meant."""
    scopes = [selection, *(each.selection for each in quantities_with(clause, table)[:1])]
    if table.time is not None and table.time != at and not selection[table.time]:
        scopes.append(table.narrowed(selection, table.time, table.dimensions[table.time].labels[-1:]))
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
