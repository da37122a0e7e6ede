"""Corrects the measures whose plain sum would be wrong: an order's total, and income mixed with expenses."""

from collections.abc import Sequence
from dataclasses import replace

from core.files.queries.identifiers import quote_text
from core.files.reports.columns import ColumnProfile, order_column
from core.files.reports.measures import Measure, line_measure
from core.files.reports.queries import ReportQueries, all_of
from core.files.reports.translator import ReportTranslator, as_text
from core.files.reports.vocabulary import is_term, mentions

FEWEST_ORDERS = 3  # with several lines, for equal amounts to be more than chance
MAX_ENTRY_TYPES = 6


def once_per_order(
    source: ReportQueries, columns: Sequence[ColumnProfile], measure: Measure, notes: list[str], t: ReportTranslator
) -> Measure:
    """Return the measure counted once for each order, if it is clearly the order's total. A doubt only gets a note."""
    order, line = order_column(columns), line_measure(columns, t).value or "1"
    if not order or not measure.is_money or order.distinct == order.filled or measure.value == line:
        return measure
    orders = (
        f"SELECT count({measure.value}) AS filled, count(DISTINCT {measure.value}) AS amounts, "
        f"count(DISTINCT {line}) AS sizes FROM (SELECT DISTINCT * FROM {source.table}) "
        f"WHERE {order.sql} NOTNULL GROUP BY {order.sql} HAVING count(*) > 1"
    )
    [(count, filled, amounts, sizes)] = source.inspect(
        f"SELECT count(*), max(filled), max(amounts), max(sizes) FROM ({orders})"
    )
    if amounts != 1:
        return measure
    if filled == 1:  # it stands on one line of each order, so its sum is right
        return replace(measure, order=order.sql)
    signs = sum([count >= FEWEST_ORDERS, sizes > 1, mentions(measure.name, "whole_order")])
    if signs > 1 and not source.inspect(f"FROM {source.table} WHERE {order.sql} ISNULL AND {measure.value} NOTNULL", 1):
        notes.append(t("note.once_per_order", column=as_text(measure.name)))
        return replace(measure, order=order.sql, is_repeated=True)
    if signs:
        notes.append(t("note.order_totals", column=as_text(measure.name)))
    return measure


def net_of_expenses(
    source: ReportQueries,
    columns: Sequence[ColumnProfile],
    measure: Measure,
    where: str,
    notes: list[str],
    t: ReportTranslator,
) -> Measure:
    """Return income minus expenses, if a column marks the rows as one or the other and both are positive."""
    for column in columns:
        if not measure.is_money or column.role != "text" or column.distinct > MAX_ENTRY_TYPES:
            continue
        found = source.inspect(
            f"SELECT {column.sql}::VARCHAR FROM {source.table} WHERE {all_of(where, f'{column.sql} NOTNULL')} "
            f"GROUP BY 1 HAVING {measure.total} > 0 ORDER BY 1"
        )
        income = [label for (label,) in found if is_term(label, "income")]
        expense = [label for (label,) in found if is_term(label, "expense")]
        if income and expense:
            plus, minus = (f"{column.sql} IN ({', '.join(map(quote_text, labels))})" for labels in (income, expense))
            names = {"income": as_text(" / ".join(income)), "expense": as_text(" / ".join(expense))}
            notes.append(t("note.net", column=as_text(column.name), **names))
            value = f"CASE WHEN {plus} THEN {measure.value} WHEN {minus} THEN -{measure.value} ELSE 0 END"
            return replace(measure, name=t("net"), value=value, is_net=True)
    return measure
