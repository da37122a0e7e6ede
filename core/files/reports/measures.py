"""Chooses what a report adds up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.files.reports.arguments import bad_choice, find, split_names
from core.files.reports.columns import ADDITIVE_ROLES, MONEY_ROLES, ColumnProfile, first_named
from core.files.reports.translator import ReportTranslator, as_text
from core.files.reports.vocabulary import mentions

MAX_EXTRAS = 3
ROW_COUNT_NAMES = ("count", "rows", "*", "row count", "行数", "记录数")
SUM_CALL = re.compile(r"^sum\s*\((.+)\)$", re.IGNORECASE)


@dataclass(frozen=True)
class Measure:
    name: str  # as the reader sees it
    total: str  # the SQL aggregate
    value: str = ""  # SQL for one row's part of the total; empty for a count
    unit: str = ""
    is_money: bool = False


def choose_measures(
    columns: Sequence[ColumnProfile], asked: str, t: ReportTranslator
) -> tuple[list[Measure], list[str]]:
    """Return the measures, starting with the main one, and notes on how that was chosen."""
    notes: list[str] = []
    main = _asked_for(columns, asked, notes, t) or _default(columns, notes, t)
    others = [_best(columns, "sales", "amount"), _best(columns, "quantity"), _best(columns, "profit")]
    extras = [_summed(column) for column in others if column]
    order = first_named(columns, "order")
    if order:
        extras.append(Measure(t("orders"), f"count(DISTINCT {order.sql})"))
    extras = [extra for extra in extras if extra.total != main.total]
    return [main, *extras[:MAX_EXTRAS]], notes


def _asked_for(columns: Sequence[ColumnProfile], asked: str, notes: list[str], t: ReportTranslator) -> Measure | None:
    """Return the measure that was asked for, if any. One that must not be summed only gets a note."""
    if not asked:
        return None
    by_name = {column.name: column for column in columns}
    name = next(iter(split_names(asked, by_name)), asked)
    column = find(name, by_name) or find(SUM_CALL.sub(r"\1", name), by_name)
    if column is None:
        if name.lower() in ROW_COUNT_NAMES or name.lower().startswith("count("):
            return Measure(t("rows"), "count(*)")
        additive = [column.name.strip() for column in columns if column.role in ADDITIVE_ROLES]
        raise bad_choice(f"measure: there is no column {name} with values.", [*additive, "rows"])
    if column.role in ADDITIVE_ROLES:
        return _summed(column)
    notes.append(t("note.not_summed", column=as_text(column.name), reason=t(f"role.{column.role}")))
    return None


def _default(columns: Sequence[ColumnProfile], notes: list[str], t: ReportTranslator) -> Measure:
    amount = _best(columns, "sales", "amount")
    if amount:
        return _summed(amount)
    quantity, price = _best(columns, "quantity"), _best(columns, "price")
    if quantity and price:
        notes.append(t("note.computed", quantity=as_text(quantity.name), price=as_text(price.name)))
        discount = first_named(columns, "discount")
        if discount:
            notes.append(t("note.discount", column=as_text(discount.name)))
        value = f"{quantity.sql} * {price.sql}"
        return Measure(t("amount"), f"sum({value})", value, price.unit, is_money=True)
    other = _best(columns, "cost", "profit", "quantity", "unknown", "charge")
    if other is None:
        notes.append(t("note.counted"))
        return Measure(t("rows"), "count(*)")
    if other.role == "unknown":
        notes.append(t("note.unsure", column=as_text(other.name)))
    return _summed(other)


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
    return Measure(column.name.strip(), f"sum({column.sql})", column.sql, column.unit, column.role in MONEY_ROLES)
