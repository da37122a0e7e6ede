"""Every value that a table gives in a step or two: cells, totals, averages, shares, changes and ratios."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations, islice, pairwise, permutations, product
from statistics import fmean, median
from typing import NamedTuple, TypeVar

from core.checks.figures.operations import FORMULAS, FRACTIONS, PERCENTAGES, work_out
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Cell, Dimension, Measure, Selection, Table, shown

MAX_FACTS = 30_000  # of all tables
MAX_MEASURES = 8
MAX_COMBINED = 5  # measures that are combined two at a time
MAX_LABELS = 40  # of a dimension, about which facts are worked out
MAX_MATCHES = 300  # of one measure
MAX_NEAR = 60  # of one measure, on either side of a figure
MAX_SHOWN = 6  # terms of a sum
FEW_LABELS = 8  # up to which each is compared with every other
FLOAT_ERROR = 1e-12

Group = frozenset[str]


class Fact(NamedTuple):
    value: float
    table: Table
    measure: Measure
    rows: Selection
    operation: str  # "cell", "total", a summary such as "mean", or one of FORMULAS
    operands: tuple[float, ...] = ()
    other: Selection = ()  # the rows that it compares `rows` with
    at: int = -1  # the dimension in which the two differ
    of: str = ""  # what it compares, if not totals: "mean", "change", "share", or a "whole" of another result
    cell: Cell | None = None

    @property
    def kind(self) -> str:
        """The last operation: the total of "profit ÷ sales" is a ratio."""
        return self.operation if self.other else self.measure.operation or self.operation

    @property
    def is_fraction(self) -> bool:
        """Whether a value of 0.12 may be written as 12%."""
        return self.operation in FRACTIONS or self.measure.operation in FRACTIONS or self.of == "share"

    @property
    def is_change(self) -> bool:
        return self.kind in ("difference", "growth") or (self.measure.is_change and not self.other)

    @property
    def name(self) -> str:
        if self.cell:
            return str(self.cell)
        names = []
        for rows in filter(None, (self.rows, self.other)):
            labels = [" + ".join(sorted(group)[:MAX_SHOWN]) for group in rows if group]
            names.append(" · ".join(filter(None, [*labels, self.measure.name])))
        return "; ".join(names) or self.measure.name

    @property
    def formula(self) -> str:
        if self.other:
            return FORMULAS[self.operation].format(*map(shown, self.operands))
        if self.measure.operation == "product" and len(self.table.cells(self.measure.parts[0], self.rows)) > 1:
            return f"Σ({self.measure.name})"
        if self.measure.parts:
            parts = (shown(self.table.total(part, self.rows) or 0) for part in self.measure.parts)
            return FORMULAS[self.measure.operation].format(*parts)
        terms = [*map(shown, self.operands[:MAX_SHOWN]), *["…"] * (len(self.operands) > MAX_SHOWN)]
        return " + ".join(terms) if self.operation in ("cell", "total") else f"{self.operation}({'; '.join(terms)})"


Shelf = tuple[Measure, bool, bool]  # a measure, whether the facts are fractions of it, and whether they compare rows
Valued = TypeVar("Valued", Fact, Cell)


class Facts:
    """The facts of one table, sorted for look-up. `named` has the labels that the answer names together,
    and `wholes` the cells of other results that its values may be shares of.
    """

    def __init__(self, table: Table, named: dict[Dimension, list[Group]], wholes: list[Cell], most: int) -> None:
        self.table = table
        self.sorted: dict[Shelf, list[Fact]] = defaultdict(list)
        for fact in islice(_facts(table, named, wholes), most):
            self.sorted[fact.measure, fact.operation in FRACTIONS or fact.of == "share", bool(fact.other)].append(fact)
        for facts in self.sorted.values():
            facts.sort(key=_size)

    def matching(self, figure: Stated, slack: float = 0) -> Iterator[Fact]:
        """Yield the facts that may be written as the figure, or the simpler ones that come within a part of it."""
        ranges = cache(partial(ranges_for, figure))
        for measure in (each for each in self.table.measures if each.is_ratio or not figure.is_multiple):
            for cell in _within(measure.by_size, ranges(measure, False), slack):
                yield Fact(cell.value, self.table, measure, cell.selection, "cell", cell=cell)
        for (measure, is_relative, is_comparison), facts in self.sorted.items():
            if slack and is_comparison and measure.parts and measure not in self.table.used:
                continue
            is_fraction = is_relative or measure.operation in FRACTIONS
            is_amount = measure.operation == "ratio" and not is_relative and measure.scales  # 万元 for each order
            for fact in _within(facts, ranges(measure if is_amount or not is_fraction else None, is_fraction), slack):
                if figure.is_percent or figure.is_multiple or fact.kind not in PERCENTAGES:
                    yield fact


def _within(ordered: list[Valued], ranges: list[tuple[float, float]], slack: float) -> Iterator[Valued]:
    most = MAX_NEAR if slack else MAX_MATCHES
    for low, high in ranges:
        middle = bisect_left(ordered, low, key=_size)
        first = max(bisect_left(ordered, low / (1 + slack), key=_size), middle - most)
        yield from ordered[first : min(bisect_right(ordered, high * (1 + slack), key=_size), middle + most)]


def _size(fact: Fact | Cell) -> float:
    return abs(fact.value)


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


def _facts(table: Table, named: dict[Dimension, list[Group]], wholes: list[Cell]) -> Iterator[Fact]:
    """Yield the likelier facts first, since there is a limit to how many are kept."""
    plain = [*table.measures[:MAX_MEASURES], *table.row_total]
    combined = table.combinations(table.measures[:MAX_COMBINED])
    combined += [each for whole in table.row_total for part in plain[:-1] for each in table.combinations([part, whole])]
    sums = [each for each in combined if each.operation == "sum" and len(table.measures) <= 4]
    for both, third in product(sums, table.measures):  # stock + in transit − safety stock
        if third not in both.parts and not third.is_rate:
            combined.append(Measure(f"{both.name} − {third.name}", [], False, "difference", (both, third)))
    singles = [_singles(table, at, named.get(each, [])) for at, each in enumerate(table.dimensions)]
    selections, pairs = {table.everything: None}, []
    for at, dimension in enumerate(table.dimensions):
        groups = _groups(table, at, named.get(dimension, []))
        compared = list(_pairs(dimension, singles[at], groups, named.get(dimension, [])))
        for rows in _contexts(table, at, singles):
            selections |= {with_labels(rows, at, group): None for group in (*singles[at], *groups)}
            pairs += [(at, with_labels(rows, at, ours), with_labels(rows, at, theirs)) for ours, theirs in compared]
    for rows in selections:
        yield from _levels(table, [*plain, *combined], rows)
        for measure, whole in product(plain, wholes):
            part = table.total(measure, rows)
            if part and whole.table is not table and 0 < part < whole.value and measure.topics & whole.measure.topics:
                operands = (part, whole.value)
                yield Fact(part / whole.value, table, measure, rows, "share", operands, table.everything, of="whole")
    for at, rows, other in pairs:
        yield from _comparisons(table, plain, at, rows, other)
    for at, rows, other in pairs:
        if len(rows[at]) == 1 >= len(other[at]):
            yield from _comparisons(table, [each for each in combined if each.is_comparable], at, rows, other)


def with_labels(rows: Selection, at: int, group: Group) -> Selection:
    return (*rows[:at], group, *rows[at + 1 :])


def _singles(table: Table, at: int, named: list[Group]) -> list[Group]:
    labels = table.dimensions[at].labels
    if len(labels) > MAX_LABELS / 2:
        ranked = table.ranked(at, table.measures[0])
        wanted = {*ranked[:3], *ranked[-1:], *labels[:1], *labels[-2:], *(label for each in named for label in each)}
        labels = [label for label in labels if label in wanted][:MAX_LABELS]
    return [frozenset([label]) for label in labels]


def _groups(table: Table, at: int, named: list[Group]) -> list[Group]:
    """Return the sets of labels that may be added up: those named together, the top or bottom few, and the like."""
    dimension = table.dimensions[at]
    labels = dimension.labels
    groups = [*named[:MAX_LABELS]]
    for order in (labels, table.ranked(at, table.measures[0])):
        for size in (*range(2, min(len(labels), 7)), 10):
            groups += [frozenset(order[:size]), frozenset(order[-size:])]
    if len(labels) <= 2 * FEW_LABELS:
        groups += [frozenset(labels) - group for group in named[:MAX_LABELS]]
    if dimension.periods and len(labels) <= 3 * FEW_LABELS:
        groups += [frozenset(labels[first : first + size]) for size in (2, 3) for first in range(len(labels))]
    elif len(labels) < FEW_LABELS:
        groups += map(frozenset, combinations(labels, 2))
    return [group for group in dict.fromkeys(groups) if 1 < len(group) < len(labels)]


def _pairs(
    dimension: Dimension, singles: list[Group], groups: list[Group], named: list[Group]
) -> Iterator[tuple[Group, Group]]:
    if len(dimension.labels) < 2:
        return
    yield from ((group, frozenset()) for group in (*singles, *groups))
    if len(singles) <= FEW_LABELS:
        yield from permutations(singles, 2)
    else:
        together = [[frozenset([label]) for label in group] for group in named[:MAX_LABELS] if len(group) <= 4]
        near = [*pairwise(singles), *((singles[0], each) for each in singles[2:])]
        near += zip(singles, singles[12 if len(singles) > 12 else 7 :], strict=False)  # a year or a week before
        near += [pair for group in together for pair in combinations(group, 2)]
        yield from dict.fromkeys(pair for first, second in near for pair in ((first, second), (second, first)))
    if 2 < len(dimension.labels) <= 2 * FEW_LABELS:
        yield from ((group, frozenset(dimension.labels) - group) for group in (*singles, *groups))
        yield from ((one, group) for one in singles for group in groups if one | group in named and not one & group)


def _contexts(table: Table, at: int, singles: list[list[Group]]) -> Iterator[Selection]:
    """Yield what may be selected in the other dimensions while one is varied."""
    options: list[list[Group]] = []
    ours = table.dimensions[at]
    for theirs, labels in zip(table.dimensions, singles, strict=True):
        is_same_rows = (ours.is_key or theirs.is_key) and not (ours.is_in_header or theirs.is_in_header)
        is_fixed = theirs is ours or is_same_rows or len(theirs.labels) < 2
        options.append([frozenset()] if is_fixed else [frozenset(), *labels])
    yield from islice(product(*options), MAX_LABELS)


def _levels(table: Table, measures: Sequence[Measure], rows: Selection) -> Iterator[Fact]:
    for measure in measures:
        total = table.total(measure, rows)
        if total is None:
            continue
        values = () if measure.parts else tuple(cell.value for cell in table.cells(measure, rows))
        if len(values) != 1 or measure in table.row_total:
            yield Fact(total, table, measure, rows, "total", values)
        if len(values) > 1:
            yield Fact(total / len(values), table, measure, rows, "mean", values)
            for at in (at for at, each in enumerate(table.dimensions) if each.is_numbered and min(values) > 0):
                scores = tuple(float(cell.labels[at] or 0) for cell in table.cells(measure, rows))  # such as stars
                yield Fact(fmean(scores, values), table, measure, rows, "weighted mean", scores)
            yield Fact(median(values), table, measure, rows, "median", values)
            for weight in table.measures[:MAX_COMBINED] if measure.is_rate or measure.sizes[-1] <= 100 else ():
                weights = [cell.value for cell in table.cells(weight, rows)]
                if weight is not measure and not weight.is_rate and len(weights) == len(values) and min(weights) > 0:
                    yield Fact(fmean(values, weights), table, measure, rows, "weighted mean", values)


def _comparisons(table: Table, measures: list[Measure], at: int, rows: Selection, other: Selection) -> Iterator[Fact]:
    sizes = len(rows[at]), len(other[at] or table.dimensions[at].labels)
    for measure in measures:
        ours, theirs = table.total(measure, rows), table.total(measure, other)
        if ours is None or not theirs:
            continue
        if measure.operation == "difference" and ours < 0 and theirs < 0:  # the other order has the same sizes
            continue
        is_additive = measure.operation not in FRACTIONS
        compared = {"": (ours, theirs)}
        if is_additive and sizes[0] != sizes[1]:
            compared["mean"] = (ours / sizes[0], theirs / sizes[1])
        for of, operands in compared.items():
            is_share = is_additive and not of and not other[at]
            for operation in ("share",) if is_share else ("difference", "growth", "ratio"):
                if value := work_out(operation, *operands):
                    yield Fact(value, table, measure, rows, operation, operands, other, at, of)
        if at == table.time and sizes == (1, 1) and not measure.parts and ours / theirs > 0:
            places = table.dimensions[at].places
            steps = places.get(min(rows[at]), 0) - places.get(min(other[at]), 0)
            if steps > 1:
                rate = (ours / theirs) ** (1 / steps) - 1
                yield Fact(rate, table, measure, rows, "compound growth", (ours, theirs, steps), other, at)
        if table.time not in (None, at) and not measure.parts and not other[at] and not rows[table.time or 0]:
            yield from _of_the_change(table, measure, at, rows, other)


def _of_the_change(table: Table, measure: Measure, at: int, rows: Selection, whole: Selection) -> Iterator[Fact]:
    """Yield the rows' share of the change over time, and the change of their share."""
    time = table.time or 0
    periods = [frozenset([label]) for label in table.dimensions[time].labels]
    for first in dict.fromkeys([periods[0], periods[-2]]):
        ends = product((rows, whole), (first, periods[-1]))
        was, now, all_were, all_now = (table.total(measure, with_labels(each, time, end)) for each, end in ends)
        if was and now and all_were and all_now and all_now != all_were:
            changes, shares = (now - was, all_now - all_were), (now / all_now, was / all_were)
            yield Fact(changes[0] / changes[1], table, measure, rows, "share", changes, whole, at, "change")
            later, earlier = with_labels(rows, time, periods[-1]), with_labels(rows, time, first)
            yield Fact(shares[0] - shares[1], table, measure, later, "difference", shares, earlier, time, "share")
