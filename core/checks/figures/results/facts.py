"""A value that the results give, with the way to it."""

from typing import NamedTuple

from core.checks.figures.results.measure import Measure
from core.checks.figures.results.operations import FORMULAS, shown
from core.checks.figures.results.tables import Rows

MAX_SHOWN = 6  # terms of a sum
MAX_QUOTE = 60  # characters


class Fact(NamedTuple):
    """A measure of some rows, or a comparison of it with other rows."""

    value: float
    measure: Measure
    rows: Rows
    step: str = ""  # the comparison: "difference", "growth" or "ratio"
    baseline: Rows = frozenset()

    @property
    def is_cell(self) -> bool:
        return self.measure.operation == "column" and len(self.rows) == 1 and not self.step

    @property
    def is_copy(self) -> bool:
        return self.is_cell

    @property
    def source(self) -> str:
        return self.measure.columns[0].source

    @property
    def operation(self) -> str:
        return self.step or self.measure.operation

    @property
    def operands(self) -> tuple[float, ...]:
        if self.step:
            return self.measure.value(self.rows) or 0, self.measure.value(self.baseline) or 0
        return self.measure.operands(self.rows)

    @property
    def name(self) -> str:
        """Its rows and its measure, and its value if it is a cell: "North · sales = 41,250"."""
        if self.is_cell:
            column = self.measure.columns[0]
            value = shown(self.value / column.scale)
            sign = "%" if column.has_percent_sign else ""
            return f"{self._path(self.rows)} = {value}{sign}"
        return "; ".join(self._path(rows) for rows in (self.rows, self.baseline) if rows)

    @property
    def formula(self) -> str:
        if self.is_cell:
            return ""
        if self.operation == "product" and len(self.rows) > 1:
            return f"Σ({self.measure.name})"
        if self.operands:
            return FORMULAS[self.operation].format(*map(shown, self.operands))
        values = self._terms()
        terms = [shown(value) for value in values[:MAX_SHOWN]]
        if len(values) > MAX_SHOWN:
            terms.append("…")
        return _sum_or_mean(self.operation, terms)

    def _terms(self) -> list[float]:
        """Return the values that are added up or averaged."""
        if self.operation == "row total":
            return [part.value(self.rows) or 0 for part in self.measure.parts]
        cells = self.measure.columns[0].cells
        return [cells[row] for row in sorted(self.rows) if row in cells]

    def _path(self, rows: Rows) -> str:
        """Return the labels that pick the rows, and then the measure's name."""
        names = []
        for dimension in self.measure.table.dimensions:
            labels = sorted(dimension.labels_of(rows), key=dimension.places.__getitem__)
            if len(labels) == 1 or len(labels) < len(dimension.labels):
                names.append(" + ".join(labels[:MAX_SHOWN]))
        return " · ".join([*names, self.measure.name])


class Worked(NamedTuple):
    """A value that is worked out from the answer's other figures, or from numbers that no table holds."""

    value: float
    source: str
    operation: str = ""  # empty for a number that is only copied
    operands: tuple[float, ...] = ()
    quote: str = ""  # the words around a copied number

    @property
    def is_copy(self) -> bool:
        return not self.operation

    @property
    def name(self) -> str:
        return self.quote[:MAX_QUOTE]

    @property
    def formula(self) -> str:
        terms = [shown(each) for each in self.operands]
        if self.operation in FORMULAS:
            return FORMULAS[self.operation].format(*terms)
        return _sum_or_mean(self.operation, terms)


def _sum_or_mean(operation: str, terms: list[str]) -> str:
    if operation.endswith("mean"):
        arguments = "; ".join(terms)
        return f"{operation}({arguments})"
    return (" − " if operation == "remainder" else " + ").join(terms)
