"""What can be worked out from two quantities, and whether a stated figure is such a value."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass

from core.checks.figures.operations import FORMULAS, FRACTIONS, work_out
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Measure, Selection, Table, shown

FLOAT_ERROR = 1e-12
MAX_LABELS = 6  # in the name of a total


@dataclass(frozen=True, slots=True)
class Quantity:
    """A cell, a total of cells, or a figure that the answer has already shown to be right."""

    value: float
    source: str
    table: Table | None = None
    measure: Measure | None = None
    selection: Selection = ()
    formula: str = ""
    is_fraction: bool = False  # it may be written as a percentage
    is_derived: bool = False  # the answer has worked it out

    @property
    def is_rate(self) -> bool:
        """Whether it is a percentage. A ratio above 1, such as sales for each order, is an amount."""
        is_percent = bool(self.measure and self.measure.is_percent)
        return is_percent or (self.is_fraction and not (self.measure and abs(self.value) > 1.5))

    @property
    def name(self) -> str:
        labels = [" + ".join(sorted(labels)[:MAX_LABELS]) for labels in self.selection if labels]
        return " · ".join(filter(None, [*labels, self.measure.name if self.measure else ""]))

    @property
    def working(self) -> str:
        """How it was worked out, or "" if it is a single cell or was given."""
        if self.formula or not (self.table and self.measure):
            return self.formula
        if self.measure.operation:
            parts = (quantity_of(self.table, part, self.selection) for part in self.measure.parts)
            return FORMULAS[self.measure.operation].format(*parts)
        terms = [shown(cell.value) for cell in self.table.cells(self.measure, self.selection)]
        if len(terms) > MAX_LABELS:
            terms[MAX_LABELS:] = ["…"]
        return " + ".join(terms) if len(terms) > 1 else ""

    def __str__(self) -> str:
        return f"({self.working})" if self.working else shown(self.value)


@dataclass(frozen=True, slots=True)
class Derivation:
    value: float
    operation: str
    first: Quantity
    second: Quantity | None = None
    trend: float = 0  # the change over time, if that is what it measures
    lead: float = 0  # by how much the subject exceeds what it is compared with

    @property
    def formula(self) -> str:
        return FORMULAS[self.operation].format(self.first, self.second) if self.second else self.first.working

    @property
    def kind(self) -> str:
        """The last operation: the total of "profit ÷ sales" is a ratio."""
        if self.operation == "total" and self.first.measure:
            return self.first.measure.operation or "total"
        return self.operation

    @property
    def origin(self) -> Hashable:
        """What it has in common with the same arithmetic on another row."""
        return self.operation, self.first.measure, self.second and self.second.measure

    def uses(self, measures: Collection[Measure]) -> bool:
        return any(each and each.measure and each.measure.uses(measures) for each in (self.first, self.second))


def quantity_of(table: Table, measure: Measure, selection: Selection) -> Quantity | None:
    value = table.total(measure, selection)
    if value is None:
        return None
    return Quantity(value, table.source, table, measure, selection, is_fraction=measure.operation in FRACTIONS)


def operations_for(first: Quantity, second: Quantity) -> tuple[str, ...]:
    """Return the operations that make sense for two quantities: a percentage is not added to an amount."""
    if first.value == second.value:
        return ()
    if first.is_rate and second.is_rate:
        return ("difference", "sum", "ratio")
    if first.is_rate or second.is_rate:
        return ("product",) if second.is_fraction and not second.is_derived else ()
    if first.table and first.table is second.table and first.measure is not second.measure:
        is_same_row = first.selection == second.selection
        if not (is_same_row or first.is_derived or second.is_derived):
            return ()
    products = () if first.is_derived and second.is_derived else ("product",)
    shares = ("share of both",) if first.measure is not second.measure or not first.table else ()
    return ("difference", "growth", "ratio", "sum", "margin", *shares, *products)


def combine(
    operations: tuple[str, ...], first: Quantity, second: Quantity, trend: float = 0, lead: float = 0
) -> Iterator[Derivation]:
    for operation in operations:
        value = work_out(operation, first.value, second.value)
        if value:
            signs = (trend, lead) if operation in ("difference", "growth") else (0, 0)
            yield Derivation(value, operation, first, second, *signs)


def ranges_for(figure: Stated, measure: Measure | None, is_fraction: bool = False) -> list[tuple[float, float]]:
    """Return the ranges in which a value of this measure would be written as the figure."""
    ranges = []
    for number, (low, high) in zip(figure.readings, figure.ranges, strict=True):
        size = float(number.unit.size)
        if number.unit.kind == "ratio":
            factors = {size} if is_fraction else set()
            if measure and measure.may_be_percent and not is_fraction:
                factors = {size * 100} if measure.is_in_hundreds else {size, size * 100}
        else:
            theirs = measure.scales if measure else ()
            factors = {10.0 ** (ours - their) for ours in {0, *figure.scales} for their in {0, *theirs}}
            if measure and number.unit.kind and measure.unit.kind == number.unit.kind:
                factors = {factor * size / float(measure.unit.size) for factor in factors}
            elif number.unit.kind == "money":  # cents
                factors |= {factor * size for factor in factors}
        ranges += [(float(low) * each * (1 - FLOAT_ERROR), float(high) * each * (1 + FLOAT_ERROR)) for each in factors]
    return ranges
