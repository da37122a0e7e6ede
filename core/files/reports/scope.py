"""Settles what a report is about: its measures, its rows and its period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.domain.errors import ToolError
from core.domain.files import Table
from core.files.queries.identifiers import quote_text
from core.files.reports import formats
from core.files.reports.adjustments import net_of_expenses, once_per_order
from core.files.reports.arguments import ReportArguments
from core.files.reports.columns import ColumnProfile, calendar_columns, first_named, profile_columns
from core.files.reports.conditions import for_each_column, uses
from core.files.reports.measures import Measure, choose_measures
from core.files.reports.periods import ONE_DAY, DateRange, Kind, Period, choose_period, last_step, read_period
from core.files.reports.queries import ReportQueries, all_of
from core.files.reports.timeline import Timeline, find_timeline
from core.files.reports.translator import ReportTranslator, as_text
from core.files.reports.vocabulary import mentions
from core.files.tables.cell_formats import UNITS
from core.files.tables.unit_notes import split_unit, with_scale

MAX_CURRENCIES = 200
FIRST_DAYS = 3  # of a month
BARELY_BEGUN = 0.05  # of the rows of the month before


@dataclass(frozen=True)
class Currency:
    """The one currency that is reported, from a column that has several."""

    column: ColumnProfile
    name: str | None

    @property
    def condition(self) -> str:
        if self.name is None:
            return f"{self.column.sql} ISNULL"
        return f"{self.column.sql} = {quote_text(self.name)}"


@dataclass(frozen=True)
class ReportScope:
    source: ReportQueries
    columns: Sequence[ColumnProfile]
    measures: list[Measure]  # the main one first
    measure_notes: list[str]  # on how that was chosen
    where: str  # SQL, or ""
    asked_period: Kind | DateRange
    period: Period | None  # None if the table has no dates
    currency: Currency | None = None
    written_where: str = ""  # `where` before COLUMNS(*) was written out
    unshared: Sequence[ColumnProfile] = ()  # the columns that the upload with the period before lacks

    @property
    def measure(self) -> Measure:
        return self.measures[0]

    @property
    def in_currency(self) -> str:
        return self.currency.condition if self.currency else ""

    @property
    def in_period(self) -> str:
        return self.period.span.condition(self.period.timeline) if self.period else ""

    @property
    def in_period_before(self) -> str:
        return self.period.before.condition(self.period.timeline) if self.period and self.period.before else ""

    def is_level(self, measure: Measure) -> bool:
        """Whether the measure is restated at each date. In a list with one row for each customer, it is not."""
        if not mentions(measure.name, "level") or mentions(measure.name, "level_change"):
            return False
        labels = [column for column in self.columns if column.role in ("text", "identifier")]
        return not any(column.distinct == column.filled and mentions(column.name, "entity") for column in labels)

    def can_compare(self, sql: str) -> bool:
        """Whether the period before has each column that an SQL expression uses."""
        return not any(uses(sql, column) for column in self.unshared)

    def rows(self, *conditions: str) -> str:
        """SQL for the rows that the report may count, and that meet the conditions."""
        return all_of(self.where, self.in_currency, *conditions)


def choose_scope(source: ReportQueries, table: Table, arguments: ReportArguments, t: ReportTranslator) -> ReportScope:
    columns = profile_columns(source, table.columns)
    asked_period = read_period(arguments.period)
    measures, notes = choose_measures(source, columns, arguments.measure, t)
    timeline = find_timeline(source, columns, arguments.date)
    written = source.checked_condition(arguments.where)
    where = for_each_column(written, columns)
    if not source.inspect(f"SELECT 1 FROM {source.table} WHERE {all_of(where)} LIMIT 1"):
        raise ToolError("No row meets the where condition. Check its values, or leave it out.")
    measures = [once_per_order(source, columns, measure, notes, t) for measure in measures]
    measures[0] = net_of_expenses(source, columns, measures[0], where, notes, t)
    period = _period(source, timeline, asked_period, where) if timeline else None
    scope = ReportScope(source, columns, measures, notes, where, asked_period, period, written_where=written)
    return _in_one_currency(_at_one_date(_in_a_full_month(scope, t), t))


def _in_a_full_month(scope: ReportScope, t: ReportTranslator) -> ReportScope:
    """Return the scope moved back a month, if the latest has only begun and holds next to nothing."""
    period = scope.period
    if not period or scope.asked_period != "month" or period.kind != "month" or period.covered == period.span:
        return scope
    earlier = choose_period("month", period.timeline, period.span.first - ONE_DAY)
    [(rows, rows_before)] = scope.source.inspect(
        f"SELECT count(*) FILTER ({scope.in_period}), count(*) FILTER ({earlier.span.condition(period.timeline)}) "
        f"FROM {scope.source.table} WHERE {scope.rows()}"
    )
    if rows > BARELY_BEGUN * rows_before or period.covered.length > FIRST_DAYS or scope.is_level(scope.measure):
        return scope
    latest = formats.span_text(period.span, period.timeline, t)
    note = t("note.barely_begun", latest=latest, rows=t("row_count", count=rows))
    return replace(scope, period=earlier, measure_notes=[*scope.measure_notes, note])


def _at_one_date(scope: ReportScope, t: ReportTranslator) -> ReportScope:
    """Return the scope narrowed to the period's last date if the measure is a level, such as MRR."""
    if not scope.is_level(scope.measure):
        return replace(scope, measures=[each for each in scope.measures if not scope.is_level(each)])
    name, notes = as_text(scope.measure.name), scope.measure_notes
    if not scope.period:
        warnings = [t("note.level_summed", column=name)] if calendar_columns(scope.columns) else []
        return replace(scope, measure_notes=notes + warnings)
    timeline = scope.period.timeline
    [(last,)] = scope.source.inspect(
        f"SELECT max({timeline.sql}) FROM {scope.source.table} WHERE {scope.rows(scope.in_period)}"
    )
    if scope.period.kind == timeline.grain or len(timeline.days) == 1:
        return scope
    period = choose_period(last_step(timeline, last), timeline, last)
    return replace(scope, period=period, measure_notes=[*notes, t("note.level", column=name)])


def _period(source: ReportQueries, timeline: Timeline, asked: Kind | DateRange, where: str) -> Period:
    rows = f"FROM {source.table} WHERE {all_of(where)}"
    first, last = source.one(f"SELECT min({timeline.sql}) AS first_date, max({timeline.sql}) AS last_date {rows}")
    if last is None:
        raise ToolError("No row that meets the where condition has a date.")
    period = choose_period(asked, timeline, last)
    if not source.inspect(f"SELECT 1 {rows} AND {period.span.condition(timeline)} LIMIT 1"):
        raise ToolError(
            f"There are no rows from {period.span.first} to {period.span.last}. The dates run from {first} to {last}. "
            "Give a period within them, or week, month or all."
        )
    return period


def _currency_column(scope: ReportScope) -> ColumnProfile | None:
    """Return the column that names the measure's currency. One added for another column's signs says nothing of it."""
    texts = [column for column in scope.columns if column.role == "text" and column.distinct <= MAX_CURRENCIES]
    added = {column.unit_column: column.sql for column in scope.columns if column.unit_column}
    own = [column for column in texts if column.name in added and added[column.name] in scope.measure.value]
    return first_named([*own, *(column for column in texts if column.name not in added)], "currency")


def _in_one_currency(scope: ReportScope) -> ReportScope:
    """Return the scope narrowed to the period's commonest currency, if a column names currencies."""
    column = _currency_column(scope)
    if column is None:
        return scope
    if not scope.measure.is_money:  # quantities add up across currencies, so only the amounts have to go
        return replace(scope, measures=[each for each in scope.measures if column.distinct == 1 or not each.is_money])
    [(name,)] = scope.source.inspect(
        f"SELECT {column.sql} FROM {scope.source.table} WHERE {scope.rows(scope.in_period)} "
        f"GROUP BY 1 ORDER BY count({column.sql}) DESC, 1 LIMIT 1"
    )
    unit = UNITS.get(str(name)) or UNITS.get(str(name).upper())
    priced = next((each.sql for each in scope.columns if each.unit_column == column.name), "")
    measures = []
    for measure in scope.measures:
        if unit and measure.is_money and priced in measure.value:
            measure = replace(measure, unit=with_scale(unit, split_unit(measure.unit)[0]))
        measures.append(measure)
    return replace(scope, measures=measures, currency=Currency(column, name) if column.distinct > 1 else None)
