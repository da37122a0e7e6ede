"""Arithmetic that no single table gives: on the answer's other figures, the request's numbers and unit constants."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from math import isclose, log2
from typing import NamedTuple

from core.checks.figures.costs import Costs
from core.checks.figures.facts import ranges_for
from core.checks.figures.operations import FORMULAS, FRACTIONS, PERCENTAGES, work_out
from core.checks.figures.prose import Mention
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Measure, Table, shown
from core.checks.figures.vocabulary import listed, phrase_of, section
from core.text.numbers import NUMBER_WORDS, parse_number

MAX_OPERANDS = 36
MAX_IN_TWO_STEPS = 9  # operands
MAX_COLUMNS = 5  # that are combined three at a time
THREE_COLUMNS = [
    (inner, outer) for inner in ("difference", "sum", "product", "ratio") for outer in ("ratio", "product")
]
MAX_ADDED = 8  # figures in one sum
EXACT = 2.5  # what it is worth that a product or a ratio needs no rounding
_YEARS = re.compile(r"([\d.]+)[ -]?(?:年|year)")
STEP = 1.0  # the cost of any operation, in bits


class Operand(NamedTuple):
    cost: float
    value: float
    source: str  # empty for a constant
    is_fraction: bool = False
    formula: str = ""
    units: tuple[str, ...] = ()  # what it counts, as far as is known: its unit, the word after it, its column
    table: int = 0  # the id of the table that it comes from
    is_change: bool = False
    is_derived: bool = False  # from a table, by more than adding up or subtracting
    compared: tuple[float, ...] = ()  # the two values of which it is the difference or the growth

    def __str__(self) -> str:
        return f"({self.formula})" if self.formula else shown(self.value)


def operand_of(figure: Stated, source: str, cost: float = 0) -> Operand:
    value = figure.value * float(figure.readings[0].unit.size) if figure.is_percent else figure.value
    return Operand(cost, value, source, figure.is_percent, units=(figure.unit,))


class Arithmetic:
    def __init__(self, costs: Costs, tables: Sequence[Table], given: Sequence[Mention]) -> None:
        self.costs, self.figure, self.tables = costs, costs.figure, tables
        pool: dict[float, Operand] = {}
        self.given = list(_given(costs, given))
        for operand in sorted([*_stated(costs), *self.given, *_cells(costs, tables), *_constants(costs)]):
            if operand.value and not isclose(operand.value, costs.token.value) and len(pool) < MAX_OPERANDS:
                pool.setdefault(operand.value, operand)
        self.operands = list(pool.values())

    def matching(self, most: float, slack: float = 0) -> list[Operand]:
        """Return the ways to the figure, or to within a part of it, that cost no more than `most`. Cheapest first."""
        ranges = {}
        for is_fraction in (True, False):
            written = ranges_for(self.figure, None, is_fraction)
            ranges[is_fraction] = [(low / (1 + slack), high * (1 + slack)) for low, high in written]
        if not any(each.units for each in self.operands):  # constants alone give nothing
            return []
        halfway = list(_first_steps(self.operands[:MAX_IN_TWO_STEPS], most))
        steps = [(self.operands, self.operands), (halfway, self.operands), (self.operands, halfway)]
        found = [each for step in steps for each in self._last_steps(*step, ranges[True], most)]
        found += [
            *_sums(self.costs),
            *_subsets(self.costs, self.tables, most),
            *(each._replace(cost=each.cost - 1) for each in self.given if slack),
        ]
        found += _of_three_columns(self.costs, self.tables) if not slack else ()
        found = [each for each in found if any(low <= each.value <= high for low, high in ranges[each.is_fraction])]
        return sorted(each for each in found if each.cost <= most)

    def _last_steps(
        self, firsts: list[Operand], seconds: list[Operand], ranges: list[tuple[float, float]], most: float
    ) -> Iterator[Operand]:
        lowest, highest = min(ranges)[0], max(high for _, high in ranges)
        pairs = ((one, other) for one in firsts for other in seconds if one.cost + other.cost <= most + 1)
        for first, second in (pair for pair in pairs if pair[0] is not pair[1]):
            for operation in _operations(first, second):
                value = work_out(operation, first.value, second.value) or 0
                if not lowest <= abs(value) <= highest or (operation in PERCENTAGES and not self.figure.is_percent):
                    continue
                # A rise is measured from the smaller value, and a fall from the larger.
                is_backwards = operation == "growth" and value * self.costs.way < 0
                cost = first.cost + second.cost + self.costs.operation(operation, True) + STEP + 8 * is_backwards
                is_fraction = first.is_fraction or (operation in FRACTIONS and not second.is_fraction)
                cost += _oddness(operation, first, second, self.figure)
                if operation not in ("sum", "difference") and isclose(abs(value), self.costs.token.value):
                    cost -= EXACT
                formula = FORMULAS[operation].format(first, second)
                compared = (first.value, second.value) if operation in ("difference", "growth") else ()
                yield Operand(cost, abs(value), first.source or second.source, is_fraction, formula, compared=compared)


def _constants(costs: Costs) -> Iterator[Operand]:
    """Yield the numbers of the calendar and of units, and those that the answer writes in words."""
    words = phrase_of(costs.sentence.text)
    said = f" {' '.join(words)} "
    for number in section("constants"):
        is_named = any(f" {' '.join(phrase)} " in said for phrase in listed(number, "constants"))
        is_named |= costs.clause.is_aside and number == "1000"  # the same amount in another unit
        yield Operand(2 if is_named else 7, float(number), "")
    for word in words:
        if word in NUMBER_WORDS or word in "两三四五六七八九十":
            yield Operand(2, float(parse_number(word)), "")


def _given(costs: Costs, given: Sequence[Mention]) -> Iterator[Operand]:
    """A number of a prose result is likelier if it stands by one that the sentence states, or by the same words."""
    stated = [each.value for each in costs.sentence.figures if each.source]
    near = {(each.source, each.sentence) for each in given if any(isclose(each.value, value) for value in stated)}
    for each in given:
        is_likely = not each.source.is_result or len(each.source.text) < 30 or (each.source, each.sentence) in near
        cost = 1.5 if is_likely or each.words & costs.clause.topics else 3
        cost -= 0.5 * (not each.source.is_result)
        yield Operand(cost, each.value, each.source.label, each.unit == "ratio", units=(each.unit,))
        if f"{each.value:g}" in _YEARS.findall(each.text):
            yield Operand(cost + 0.5, each.value * 12, each.source.label, False, f"{each.value:g} × 12", ("time",))


def _stated(costs: Costs) -> Iterator[Operand]:
    """Yield the answer's backed figures and small counts, the nearer the cheaper."""
    token, sentence = costs.token, costs.sentence
    others = sorted(sentence.all_figures, key=lambda each: abs(each.start - token.start))
    others = [each for each in others[:MAX_OPERANDS] if each is not token]
    others.sort(key=lambda each: each not in sentence.figures)
    for place, each in enumerate(others):
        assert each.figure
        cost = 0.5 + log2(1 + place) + (each not in sentence.figures) * 0.5
        cost = min(cost, 2) if each.is_worked_out else cost  # it was probably worked out as a step
        operand, fact = operand_of(each.figure, each.source, cost), each.fact
        if fact:
            is_derived = (
                fact.measure.has_both_signs
                or any(len(group) > 1 for group in fact.rows)
                or not (fact.kind in ("cell", "total", "difference") or each.is_percent)
            )
            operand = operand._replace(table=id(fact.table), is_derived=is_derived)
            operand = operand._replace(
                units=(*operand.units, fact.measure.name, *fact.measure.topics), is_change=fact.is_change
            )
            if each.is_percent == fact.is_fraction:  # before it was rounded
                yield operand._replace(value=abs(fact.value))
        if each.source or each.figure.is_doubtful:
            yield operand


def _cells(costs: Costs, tables: Sequence[Table]) -> Iterator[Operand]:
    """Yield the cells of the rows that the figure may be about, the totals of the columns, and the number of rows."""
    for table in tables:
        for dimension in table.dimensions:
            yield Operand(costs.cued({"unnamed", "average"}, 3) + 1.5, len(dimension.labels), table.source, units=("",))
        rows = tuple(costs.attached(each).labels for each in table.dimensions)
        near = tuple(costs.nearby(each) for each in table.dimensions)
        for measure in table.measures[:MAX_IN_TWO_STEPS]:
            cost = 1 + costs.column(table, measure) / 2
            for selection, extra in ((rows, 0), (table.everything, 1.5)):
                yield _of_column(table, measure, table.total(measure, selection) or 0, cost + extra)
            for selection, extra in ((rows, 1.5), (near, 2), (table.everything, 3.5)):
                for cell in table.cells(measure, selection)[-6:]:
                    yield _of_column(table, measure, cell.value, cost + extra)


def _of_column(table: Table, measure: Measure, value: float, cost: float) -> Operand:
    size = 0.01 if measure.is_percent and measure.is_in_hundreds else 10.0 ** max(measure.scales, default=0)
    return Operand(cost, value * size, table.source, measure.is_percent, "", (measure.name, *measure.topics), id(table))


def _of_three_columns(costs: Costs, tables: Sequence[Table]) -> Iterator[Operand]:
    """Yield such values as (price − cost) × units, for the rows that the figure may be about."""
    for table in tables:
        measures = table.measures[:MAX_COLUMNS]
        named = tuple(costs.attached(each).labels for each in table.dimensions)
        selections = {named: 0.0}
        for cell in table.cells(measures[0], named)[:MAX_ADDED]:
            selections.setdefault(cell.selection, 1.5)
        for rows, extra in selections.items():
            cells = [_of_column(table, each, table.total(each, rows) or 0, 0) for each in measures]
            for first, second, third in permutations((each for each in cells if each.value), 3):
                for inner, outer in THREE_COLUMNS:
                    half = work_out(inner, first.value, second.value)
                    value = work_out(outer, half, third.value) if half else None
                    if value and value > 0:
                        formula = FORMULAS[outer].format(f"({FORMULAS[inner].format(first, second)})", third)
                        cost = 6 + extra - EXACT * isclose(value, costs.token.value)
                        yield Operand(cost, value, table.source, outer == "ratio", formula)


def _operations(first: Operand, second: Operand) -> tuple[str, ...]:
    """Return the operations that make sense for two operands: a percentage is not added to an amount."""
    if first.is_fraction and second.is_fraction:
        return ("difference", "sum", "ratio", "product", "growth")
    if second.is_fraction:
        return ("product", "ratio", "raised", "lowered") if second.value < 1 else ("product",)
    if first.is_fraction:
        return () if second.units else ("ratio",)
    if not (first.units and second.units):
        return ("ratio", "product") if first.units or second.units else ()
    return ("difference", "growth", "ratio", "sum", "product", "share of both")


def _oddness(operation: str, first: Operand, second: Operand, result: Stated | None = None) -> float:
    """Return the cost of a step that people seldom take, such as adding unlike things."""
    is_multiple = bool(result and result.is_multiple)
    cost = 2.0 * (operation == "share of both")
    if first.table and first.table == second.table:  # the table's own facts are the likelier way
        cost += 0.5 if first.is_derived or second.is_derived else 3.5
    if first.is_fraction:
        return cost + 2 * (operation in ("ratio", "growth", "product") and not is_multiple) + (operation == "sum")
    if second.is_fraction:
        return cost + (operation != "product")
    if operation in ("sum", "difference", "growth", "share of both") or is_multiple:
        is_unknown = ("",) in (first.units, second.units)
        is_across = (first.table == 0) != (second.table == 0)  # a column's unit is seldom known
        cost += set(first.units).isdisjoint(second.units) * (0.5 if is_unknown or is_across else 2)
        cost += 2 * (first.is_change != second.is_change)
    if result and result.is_percent and operation == "ratio":  # a part of a like whole
        cost += 1 if set(first.units).isdisjoint(second.units) else -1 * (first.value < second.value)
    if result and result.unit and operation in ("sum", "difference") and not (first.table or second.table):
        cost += result.unit not in (*first.units, *second.units)
    return cost


def _first_steps(operands: list[Operand], most: float) -> Iterator[Operand]:
    for first, second in permutations(operands, 2):
        cost = first.cost + second.cost + STEP + 2
        for operation in _operations(first, second) if cost < most else ():
            value = work_out(operation, first.value, second.value)
            if (
                value
                and value > 0
                and value != 1
                and (operation not in ("sum", "product") or first < second or second.is_fraction)
            ):
                is_fraction = first.is_fraction or operation in PERCENTAGES
                formula = FORMULAS[operation].format(first, second)
                source, oddness = first.source or second.source, _oddness(operation, first, second)
                yield Operand(cost + oddness, value, source, is_fraction, formula, first.units + second.units)


def _subsets(costs: Costs, tables: Sequence[Table], most: float) -> Iterator[Operand]:
    """Yield the sums of any three or four rows of a short table, which the answer may have named in its own way."""
    cost = 6 + costs.cued({"total"}, 3)
    for table in tables if cost <= most and not costs.figure.is_percent else ():
        for measure in (each for each in table.measures[:MAX_IN_TWO_STEPS] if len(each.cells) <= 12):
            for cells in (*combinations(measure.cells, 3), *combinations(measure.cells, 4)):
                total = sum(cell.value for cell in cells) * 10.0 ** max(measure.scales, default=0)
                yield Operand(cost, total, table.source, formula=" + ".join(shown(cell.value) for cell in cells))


def _sums(costs: Costs) -> Iterator[Operand]:
    """Yield the sums and means of the figures just before or after, and what percentages leave of the whole."""
    figure, figures = costs.figure, costs.sentence.all_figures
    place = figures.index(costs.token)
    for run in (figures[:place][::-1], figures[place + 1 :]):
        alike = [each for each in run[: 3 * MAX_ADDED] if each.source and each.is_percent == figure.is_percent]
        terms = [operand_of(each.figure, each.source) for each in alike if each.figure]
        terms = [each for each in terms if not figure.unit or each.units[0] in (figure.unit, "")]
        # A table's own totals are facts, and have the signs that its figures may not.
        is_of_one_table = len({each.fact.table if each.fact else each for each in alike[:3]}) == 1
        for cost, chosen in ((2, terms), (3, terms[1:]), (4, terms[::2]), (5, terms[1::2])):
            for count in range(1, min(len(chosen), MAX_ADDED) + 1):
                yield from _added_up(costs, chosen[:count], cost + 5 * is_of_one_table)


def _added_up(costs: Costs, terms: list[Operand], cost: float) -> Iterator[Operand]:
    count, is_percent = len(terms), costs.figure.is_percent
    total = Operand(cost, sum(each.value for each in terms), terms[0].source, is_percent, " + ".join(map(str, terms)))
    if count > 1:
        yield total._replace(cost=cost + costs.cued({"total"}, 2))
        extra = costs.cued({"average"}, 4) + 3 * is_percent
        yield total._replace(cost=cost + extra, value=total.value / count, formula=f"{total} ÷ {count}")
    if is_percent:
        extra = costs.cued({"unnamed"}, 2) + 2 * (count > 1)
        yield total._replace(cost=cost + extra, value=1 - total.value, formula=f"1 − {total}")
