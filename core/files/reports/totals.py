"""The totals of the period and of the period before, overall and for each dimension."""

from dataclasses import dataclass, replace
from decimal import Decimal

from core.files.queries.identifiers import quote_name
from core.files.reports.arguments import bad_choice, find, split_names
from core.files.reports.columns import ColumnProfile, calendar_columns, dimensions
from core.files.reports.formats import exact
from core.files.reports.measures import Measure, line_measure
from core.files.reports.scope import ReportScope
from core.files.reports.translator import ReportTranslator

DEFAULT_DIMENSIONS = 3
MAX_DIMENSIONS = 5
MAX_TRIED = 8  # a dimension with one value in the period gives way to the next
MAX_GROUPS = 2000  # read from one query; the rest count towards "Other"
TIME_WORDS = ("day", "date", "week", "month", "日", "日期", "周", "月")


@dataclass(frozen=True)
class Total:
    measure: Measure
    now: Decimal
    before: Decimal | None  # None when there is no comparison

    @property
    def change(self) -> Decimal:
        return self.now - (self.before or 0)


@dataclass(frozen=True)
class Totals:
    rows: int
    main: Total
    extras: list[Total]

    @property
    def is_compared(self) -> bool:
        return self.main.before is not None


@dataclass(frozen=True)
class Group:
    label: str
    now: Decimal
    before: Decimal

    @property
    def change(self) -> Decimal:
        return self.now - self.before


@dataclass(frozen=True)
class Breakdown:
    column: str
    groups: list[Group]  # the largest first
    total: Total  # the report's own, unless that is of whole orders and the column tells their lines apart


def query_totals(scope: ReportScope) -> Totals:
    source, measures = scope.source, scope.measures
    selected = ", ".join(f"{measure.total} AS {quote_name(measure.name)}" for measure in measures)
    select = f"SELECT count(*) AS row_count, {selected} FROM {source.table} WHERE "
    rows, *now = source.one(select + scope.rows(scope.in_period))
    before: list[Decimal | None] = [None] * len(measures)
    if scope.in_period_before:
        rows_before, *values = source.one(select + scope.rows(scope.in_period_before))
        if rows_before:
            for index, measure in enumerate(measures):
                before[index] = exact(values[index]) if scope.can_compare(measure.total) else None
    main, *extras = map(Total, measures, map(exact, now), before)
    return Totals(rows, main, extras)


def query_breakdowns(scope: ReportScope, by: str, main: Total, t: ReportTranslator) -> list[Breakdown]:
    asked = _asked_dimensions(scope, by)
    if asked:
        breakdowns = [_breakdown(scope, column, main, t) for column in asked]
        return [breakdown for breakdown in breakdowns if breakdown.groups]
    candidates = dimensions(scope.columns)
    if not scope.period:  # years, quarters and the like make no timeline, but a total over them needs its parts
        candidates = calendar_columns(scope.columns)[:1] + candidates
    breakdowns = []
    for column in candidates[:MAX_TRIED]:
        breakdown = _breakdown(scope, column, main, t)
        if len(breakdown.groups) > 1:
            breakdowns.append(breakdown)
        if len(breakdowns) == DEFAULT_DIMENSIONS:
            break
    return breakdowns


def _asked_dimensions(scope: ReportScope, by: str) -> list[ColumnProfile]:
    """Return the columns that `by` names. Dates are dropped, since the trend chart covers them."""
    by_name = {column.name: column for column in scope.columns}
    chosen = []
    for name in split_names(by, by_name):
        column = find(name, by_name)
        if column is None and name.lower() not in TIME_WORDS:
            choices = [column.name for column in dimensions(scope.columns)]
            raise bad_choice(f"by: there is no column {name} with values.", choices)
        if column and column not in chosen and column.role != "date" and column.sql != scope.measure.value:
            chosen.append(column)
    if len(chosen) > MAX_DIMENSIONS:
        raise bad_choice(f"by takes at most {MAX_DIMENSIONS} columns.", [column.name for column in chosen])
    return chosen


def _splits_orders(scope: ReportScope, column: ColumnProfile) -> bool:
    """Whether the measure is of whole orders, and the lines of one differ in this column."""
    order = scope.measure.order
    mixed = f"SELECT 1 FROM {scope.source.table} GROUP BY {order} HAVING count(DISTINCT {column.sql}) > 1 LIMIT 1"
    return bool(order and scope.source.inspect(mixed))


def _breakdown(scope: ReportScope, column: ColumnProfile, total: Total, t: ReportTranslator) -> Breakdown:
    label = f"nullif(trim({column.sql}::VARCHAR), '') AS {column.sql}"
    if _splits_orders(scope, column):
        total = query_totals(replace(scope, measures=[line_measure(scope.columns, t)])).main
    if not scope.can_compare(column.sql):
        total = replace(total, before=None)
    measure, is_compared = total.measure, total.before is not None
    if is_compared:
        now, before = scope.in_period, scope.in_period_before
        totals = f"{measure.total_where(now)} AS this_period, {measure.total_where(before)} AS period_before"
        rows = scope.rows(f"({now} OR {before})")
    else:
        totals, rows = f"{measure.total} AS this_period", scope.rows(scope.in_period)
    sql = f"SELECT {label}, {totals} FROM {scope.source.table} WHERE {rows} GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1"
    if column.distinct >= MAX_GROUPS:
        sql = _extremes(sql, is_compared)
    groups = []
    for name, value, *earlier in scope.source.rows(sql, MAX_GROUPS):
        value_before = earlier[0] if earlier else None
        if value or value_before:
            groups.append(Group(name or t("blank"), exact(value), exact(value_before)))
    return Breakdown(column.name, sorted(groups, key=lambda group: (group.now, group.before), reverse=True), total)


def _extremes(sql: str, is_compared: bool) -> str:
    """Return the query cut to the groups that a report may name: the largest, and those that rose or fell most."""
    orders = ["abs(this_period) DESC NULLS LAST"]
    if is_compared:
        change = "coalesce(this_period, 0) - coalesce(period_before, 0)"
        orders += [f"{change} DESC", change]
    kept = " OR ".join(f"row_number() OVER (ORDER BY {order}) <= {MAX_GROUPS // len(orders)}" for order in orders)
    return f"SELECT * FROM ({sql}) QUALIFY {kept} ORDER BY 2 DESC NULLS LAST, 1"
