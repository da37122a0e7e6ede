"""Reads a run's results into typed tables. Results with the same columns of labels are joined."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from core.checks.figures.results.evidence import echoes
from core.checks.figures.results.numeric_columns import Cells, cell_value, column_scale, numeric_columns
from core.checks.figures.results.period_columns import mark_periods
from core.checks.figures.results.periods import period_of, runs_into_next_cycle
from core.checks.figures.results.result_rows import Grid, grids
from core.checks.figures.results.tables import Column, Dimension, Table
from core.checks.figures.results.texts import Source
from core.checks.figures.vocabulary import listed

MAX_ROWS = 2000  # later ones back figures as prose does
MAX_COLUMNS = 40
MAX_CONDITIONS = 2  # of a query with one row, which become its labels

_CONDITION = re.compile(r"(\w{1,60})\"? ?= ?'([^']{1,60})'")
_MONTH_EDGE = re.compile(r"\d{4}-(?:\d\d-(?:01|3[01])|02-2[89])")

Key = tuple[tuple[str, ...], int]  # a row's labels, and how many rows before it have the same


class _Origin(NamedTuple):
    """Where a grid comes from."""

    source: str
    query: str
    number: int = 0  # of the query, within a report
    repeated: Collection[float] = ()  # the numbers that only repeat the call


@dataclass
class _Joined:
    """The results that have the same dimensions."""

    names: tuple[str, ...]
    rows: dict[Key, int] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    query: str = ""

    def add(self, column: Column) -> None:
        """Add a column, unless one of its name has the same cells. If that one has only other rows, extend it."""
        namesakes = [each for each in self.columns if each.name == column.name]
        if not column.cells or any(each.cells == column.cells for each in namesakes):
            return
        if namesakes and namesakes[-1].cells.keys().isdisjoint(column.cells):
            namesakes[-1].cells |= column.cells
        else:
            self.columns.append(column)


def result_tables(sources: Sequence[Source]) -> list[Table]:
    joined: dict[tuple[str, ...], _Joined] = {}
    for source in (each for each in sources if each.is_result):
        for grid in grids(source.text):
            _read(joined, grid, _Origin(source.label, source.arguments, repeated=echoes(source.arguments)))
        for number, query in enumerate(source.queries, 1):
            for grid in grids(query.result):
                _read(joined, grid, _Origin(source.label, query.sql, number))
    return [_table(each) for each in joined.values() if each.columns]


def _read(joined: dict[tuple[str, ...], _Joined], grid: Grid, origin: _Origin) -> None:
    """Add a grid to the results that have its dimensions."""
    header, *rows = (row[:MAX_COLUMNS] for row in grid[: MAX_ROWS + 1])
    columns = list(zip(*rows, strict=True))
    numeric = numeric_columns(header, columns, origin.query)
    labelled = {header[at]: cells for at, cells in enumerate(columns) if at not in numeric}
    if len(rows) == 1:
        labelled |= {name: (label,) for name, label in _conditions(origin.query) if name not in header}
    result = joined.setdefault(tuple(labelled), _Joined(tuple(labelled)))
    result.query += f"{origin.query}\n"
    labels = [tuple(cells[row] for cells in labelled.values()) for row in range(len(rows))]
    numbers = _row_numbers(result, labels)
    for at in numeric:
        result.add(_column(header[at], columns[at], numbers, origin))


def _column(name: str, cells: Cells, rows: list[int | None], origin: _Origin) -> Column:
    column = Column(name, origin.source, origin.number, scale=column_scale(name))
    column.has_percent_sign = any(text.endswith("%") for text in cells)
    for row, value in zip(rows, map(cell_value, cells), strict=True):
        if row is None:
            column.total = value
        elif value is not None and abs(value) not in origin.repeated:
            column.cells[row] = value
    return column


def _row_numbers(result: _Joined, rows: list[tuple[str, ...]]) -> list[int | None]:
    """Return each row's number in the joined table, or None for a row of totals."""
    totals = listed("totals").values()
    seen: Counter[tuple[str, ...]] = Counter()
    numbers: list[int | None] = []
    for labels in rows:
        if len(rows) > 1 and any(label.lower() in totals for label in labels):
            numbers.append(None)
        else:
            numbers.append(result.rows.setdefault((labels, seen[labels]), len(result.rows)))
            seen[labels] += 1
    return numbers


def _table(result: _Joined) -> Table:
    columns = result.columns[-MAX_COLUMNS:]
    dimensions = []
    may_skip = len(result.rows) > 2 and "desc" not in result.query.lower()  # rows are often sorted by a value
    for at, name in enumerate(result.names):
        rows = defaultdict(set)
        for (labels, _), row in result.rows.items():
            rows[labels[at] or "null"].add(row)
        dimensions.append(_dimension(name, {label: frozenset(each) for label, each in rows.items()}, may_skip))
    mark_periods(columns)
    periods = _dimension("", {column.period: frozenset() for column in columns if column.period}, may_skip=True)
    return Table(dimensions, columns, frozenset(result.rows.values()), periods, result.query)


def _dimension(name: str, rows: dict[str, frozenset[int]], may_skip: bool) -> Dimension:
    """Return a dimension, in order of time if all of its labels are periods.

    With `may_skip`, an order such as "autumn, spring" is taken to be that of time. "Dec, Jan" always is.
    """
    is_monthly = _is_monthly(rows)
    periods = {}
    for label in rows:
        period = period_of(label, name, is_monthly)
        if not period:
            return Dimension(name, rows)
        periods[label] = period
    if not runs_into_next_cycle(list(periods.values()), may_skip=may_skip):
        rows = dict(sorted(rows.items(), key=lambda each: periods[each[0]].order))
    return Dimension(name, rows, periods)


def _is_monthly(labels: Collection[str]) -> bool:
    """Whether each label is the first or the last day of a different month."""
    months = {label[: len("2024-01")] for label in labels}
    return len(months) == len(labels) > 1 and all(map(_MONTH_EDGE.match, labels))


def _conditions(query: str) -> Iterator[tuple[str, str]]:
    """Yield the two sides of each `column = 'label'` that holds for the whole query."""
    lowered = query.lower()
    if lowered.count("select") == lowered.count("where") == 1 and " or " not in lowered and "filter" not in lowered:
        yield from _CONDITION.findall(query[lowered.index("where") :])[:MAX_CONDITIONS]
