"""Chooses what a report adds up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.files.reports.arguments import bad_choice, find, split_names
from core.files.reports.columns import ADDITIVE_ROLES, MONEY_ROLES, ColumnProfile, first_named, order_column
from core.files.reports.queries import ReportQueries
from core.files.reports.timeline import read_month
from core.files.reports.translator import ReportTranslator, as_text
from core.files.reports.vocabulary import mentions
from core.files.tables.unit_notes import split_unit

MAX_EXTRAS = 3
MOST_UNIT_PRICES = 0.75  # distinct values of price / quantity for each distinct price, if the price is a line's total
ROW_COUNT_NAMES = ("count", "rows", "*", "row count", "行数", "记录数")
SUM_CALL = re.compile(r"^sum\s*\((.+)\)$", re.IGNORECASE)


@dataclass(frozen=True)
class Measure:
    name: str  # as the reader sees it
    value: str = ""  # SQL for one row's part of the total; empty for a count
    unit: str = ""
    is_money: bool = False
    counted: str = "*"  # SQL for what a count counts
    order: str = ""  # SQL for the order number, if the value is that of a whole order
    is_repeated: bool = False  # the value stands on every line of its order
    is_net: bool = False  # income minus expenses

    @property
    def total(self) -> str:
        return self.total_where("")

    def total_where(self, condition: str) -> str:
        """Return the SQL aggregate, over the rows that meet the condition if there is one."""
        only = f" FILTER ({condition})" if condition else ""
        if self.is_repeated:
            orders = f"list(DISTINCT {{'id': {self.order}, 'amount': {self.value}}}){only}"
            return f"list_sum([entry['amount'] FOR entry IN {orders}])"
        return f"sum({self.value}){only}" if self.value else f"count({self.counted}){only}"


def choose_measures(
    source: ReportQueries, columns: Sequence[ColumnProfile], asked: str, t: ReportTranslator
) -> tuple[list[Measure], list[str]]:
    """Return the measures, starting with the main one, and notes on how that was chosen."""
    notes: list[str] = []
    main = _asked_for(columns, asked, notes, t) or _default(source, columns, notes, t)
    others = [_best(columns, "sales", "amount"), _best(columns, "quantity"), _best(columns, "profit")]
    extras = [_summed(column) for column in others if column]
    order = order_column(columns)
    if order:
        extras.append(Measure(t("orders"), counted=f"DISTINCT {order.sql}"))
    extras = [extra for extra in extras if extra.total != main.total]
    measures = [main, *extras[:MAX_EXTRAS]]
    return measures, notes + _cell_notes(columns, measures, t)


def _cell_notes(columns: Sequence[ColumnProfile], measures: list[Measure], t: ReportTranslator) -> list[str]:
    """Return notes on the scale that the figures are in, and on the error cells that the totals lack."""
    notes = []
    if split_unit(measures[0].unit)[0]:
        notes.append(t("note.scale", column=as_text(measures[0].name), unit=measures[0].unit))
    for column in columns:
        if column.errors and any(column.sql in measure.value for measure in measures):
            notes.append(t("note.error_cells", column=as_text(column.name), cells=column.errors))
    return notes


def line_measure(columns: Sequence[ColumnProfile], t: ReportTranslator) -> Measure:
    """Return what measures one line of an order: quantity × price, or else the quantity, or else the row."""
    quantity, price = _best(columns, "quantity"), _best(columns, "price")
    if quantity and price:
        return Measure(t("amount"), f"{quantity.sql} * {price.sql}", price.unit, is_money=True)
    return _summed(quantity) if quantity else Measure(t("rows"))


def _asked_for(columns: Sequence[ColumnProfile], asked: str, notes: list[str], t: ReportTranslator) -> Measure | None:
    """Return the measure that was asked for, if any. One that must not be summed only gets a note."""
    if not asked:
        return None
    by_name = {column.name: column for column in columns}
    name = next(iter(split_names(asked, by_name)), asked)
    column = find(name, by_name) or find(SUM_CALL.sub(r"\1", name), by_name)
    if column is None:
        if name.lower() in ROW_COUNT_NAMES or name.lower().startswith("count("):
            return Measure(t("rows"))
        additive = [column.name.strip() for column in columns if column.role in ADDITIVE_ROLES]
        raise bad_choice(f"measure: there is no column {name} with values.", [*additive, "rows"])
    if column.role in ADDITIVE_ROLES:
        return _summed(column)
    notes.append(t("note.not_summed", column=as_text(column.name), reason=t(f"role.{column.role}")))
    return None


def _default(source: ReportQueries, columns: Sequence[ColumnProfile], notes: list[str], t: ReportTranslator) -> Measure:
    amount = _best(columns, "sales", "amount")
    if amount:
        return _summed(amount)
    quantity, price = _best(columns, "quantity"), _best(columns, "price")
    if quantity and price:
        if _is_line_total(source, columns, price, quantity):
            notes.append(t("note.line_total", quantity=as_text(quantity.name), price=as_text(price.name)))
            return Measure(price.name.strip(), price.sql, price.unit, is_money=True)
        notes.append(t("note.computed", quantity=as_text(quantity.name), price=as_text(price.name)))
        discount = first_named(columns, "discount")
        if discount:
            notes.append(t("note.discount", column=as_text(discount.name)))
        return line_measure(columns, t)
    months = [column for column in columns if column.is_number and read_month(column.name)]
    if len(months) > 1:
        notes.append(t("note.month_columns", column=as_text(months[-1].name)))
        return _summed(months[-1])
    other = _best(columns, "cost", "profit", "quantity", "unknown", "charge")
    if other is None:
        notes.append(t("note.counted"))
        return Measure(t("rows"))
    if other.role == "unknown":
        notes.append(t("note.unsure", column=as_text(other.name)))
    return _summed(other)


def _is_line_total(
    source: ReportQueries, columns: Sequence[ColumnProfile], price: ColumnProfile, quantity: ColumnProfile
) -> bool:
    """Whether the price of a product rises in proportion to its quantity."""
    labels = [column for column in columns if column.role in ("text", "identifier")]
    products = [column for column in labels if mentions(column.name, "product") and column.distinct < column.filled]
    if not products:
        return False
    [(unit_prices, prices)] = source.inspect(
        f"SELECT sum(unit_prices), sum(prices) FROM (SELECT count(DISTINCT {price.sql}) AS prices, "
        f"count(DISTINCT round({price.sql} / {quantity.sql}, 2)) AS unit_prices FROM {source.table} "
        f"WHERE {quantity.sql} > 0 GROUP BY {', '.join(column.sql for column in products)} "
        f"HAVING count(DISTINCT {quantity.sql}) > 1)"
    )
    return bool(prices) and unit_prices <= MOST_UNIT_PRICES * prices


def _best(columns: Sequence[ColumnProfile], *roles: str) -> ColumnProfile | None:
    """Return the likeliest column with one of the roles. An earlier role is better."""

    def rank(column: ColumnProfile) -> tuple[bool, int, bool]:
        is_avoided = column.role != "cost" and mentions(column.name, "avoided")
        return is_avoided, roles.index(column.role), not mentions(column.name, "preferred")

    candidates = [column for column in columns if column.role in roles]
    if "charge" in roles:  # a bare "discount" may well be a percentage
        candidates = [column for column in candidates if not mentions(column.name, "discount")]
    return min(candidates, key=rank, default=None)


def _summed(column: ColumnProfile) -> Measure:
    return Measure(column.name.strip(), column.sql, column.unit, column.role in MONEY_ROLES)
