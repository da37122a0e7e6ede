"""Turns a query's rows into what a chart shows: its kind, its labels and its series."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from core.domain.errors import ToolError
from core.files.queries.result_text import Rows, is_number, one_line, plain

KINDS = ("auto", "bar", "line", "pie", "scatter", "stacked")
MAX_SERIES = 10
MAX_LABELS = {"bar": 50, "pie": 12, "stacked": 50}
MAX_BARS = 100
FEWEST_RANKED = 4  # fewer are often in order by chance
PERIOD = re.compile(r"(19|20)\d\d(年|[-/.年 ]?[QW]?\d{1,2}([-/.月]\d{1,2})?[月日]?([ T][\d:]+)?)?")

NamedCells = tuple[str, Sequence[Any]]
ChartData = tuple[Sequence[Any], list[NamedCells], str]  # the labels, the columns of numbers, and Plot.measure


@dataclass(frozen=True)
class Series:
    name: str
    values: list[float]  # NaN where there is none
    colour: str = ""  # in place of the next one of the palette

    @property
    def size(self) -> float:
        return max((abs(value) for value in self.values if not math.isnan(value)), default=0)


@dataclass(frozen=True)
class Plot:
    kind: str
    labels: list[str]
    places: list[float]  # where a line has each label, so that a gap in time shows; a scatter's x values
    series: list[Series]
    measure: str  # what the numbers are, when the names of the series do not say
    x_name: str = ""  # what a scatter's x values are


def arrange(columns: Sequence[str], rows: Rows, kind: str) -> Plot:
    """Return the plot for a query's rows, or raise ToolError if they do not suit that kind of chart."""
    kind = kind.strip().lower() or "auto"
    if kind not in KINDS:
        raise ToolError(f"kind must be one of: {', '.join(KINDS)}.")
    names = [name.replace('"', "") for name in columns]  # as in sum("Unit Price")
    table: list[NamedCells] = list(zip(names, zip(*rows, strict=True), strict=True))
    if kind == "scatter":
        return _scatter(table)
    keys, numbers, measure = _split(table)
    if kind == "auto":
        over_time = _are_periods(keys) and len(set(keys)) > 1 and not _is_ranking(keys, numbers)
        kind = "line" if over_time else "bar"
    places = _line_places(keys) if kind == "line" else list(range(len(keys)))
    order = sorted(range(len(keys)), key=places.__getitem__)
    series = [Series(one_line(name, 40), [_float(values[i]) for i in order]) for name, values in numbers]
    plot = Plot(kind, _labels([keys[i] for i in order]), sorted(map(float, places)), series, one_line(measure, 40))
    _check(plot)
    return plot


def _scatter(table: list[NamedCells]) -> Plot:
    """The first column of numbers is x and the others y. A column of text names the points, or groups them."""
    numbers = list(filter(_holds_numbers, table))
    if len(numbers) < 2:
        raise ToolError("A scatter needs two columns of numbers, x then y. A column of text may name the points.")
    (x_name, xs), *ys = numbers
    texts = next((column[1] for column in table if not _holds_numbers(column)), [""] * len(xs))
    labels = [one_line(plain(text), 40) for text in texts]
    groups = list(dict.fromkeys(labels))
    measure = one_line(ys[0][0], 40) if len(ys) == 1 else ""
    if len(ys) == 1 and 1 < len(groups) <= min(MAX_SERIES, len(labels) // 2):
        points = list(zip(labels, ys[0][1], strict=True))
        ys = [(group, [y if label == group else None for label, y in points]) for group in groups]
        labels = [""] * len(labels)
    series = [Series(one_line(name, 40), list(map(_float, values))) for name, values in ys]
    plot = Plot("scatter", labels, list(map(_float, xs)), series, measure, one_line(x_name, 40))
    if all(map(math.isnan, plot.places)):
        raise ToolError("Every value is NULL, so there is nothing to draw.")
    _check(plot)
    return plot


def _are_periods(keys: Sequence[Any]) -> bool:
    return all(isinstance(key, date) or PERIOD.fullmatch(plain(key)) for key in keys if key is not None)


def _line_places(keys: Sequence[Any]) -> Sequence[float]:
    """Return each label's place on the x axis. Dates and numbers are to scale, and periods are in order of time."""
    if len(set(keys)) < len(keys):
        raise ToolError("A line needs one row for each label, but labels repeat. GROUP BY the first column.")
    if all(isinstance(key, date) for key in keys) or all(math.isfinite(_float(key)) for key in keys):
        return [_place(key) for key in keys]
    ordered = sorted(keys, key=_period) if _are_periods(keys) else keys
    places = {key: place for place, key in enumerate(ordered)}
    return [places[key] for key in keys]


def _split(table: list[NamedCells]) -> ChartData:
    """Tell the labels from the columns of numbers."""
    numeric = [_holds_numbers(column) for column in table]
    if all(numeric) and _is_row_of_totals(table):
        return [name for name, _ in table], [("", [cells[0] for _, cells in table])], ""
    if not numeric[-1] and numeric == sorted(numeric, reverse=True):  # any numbers come before the labels
        first = numeric.index(False)
        table = table[first:] + table[:first]
    numbers = list(filter(_holds_numbers, table[1:]))
    if not numbers:
        names = one_line(", ".join(name for name, _ in table), 300)
        raise ToolError(f"Select a column of labels, then columns of numbers (CAST text). The query gave: {names}.")
    if len(table) == 3 and _holds_numbers(table[2]) and (pivoted := _pivot(table)):
        return pivoted
    return _keys(table), numbers, numbers[0][0] if len(numbers) == 1 else ""


def _holds_numbers(column: NamedCells) -> bool:
    return all(is_number(cell) for cell in column[1] if cell is not None)


def _is_row_of_totals(table: list[NamedCells]) -> bool:
    first = table[0][1]
    return len(first) == 1 and (len(table) == 1 or not PERIOD.fullmatch(plain(first[0])))


def _keys(table: list[NamedCells]) -> Sequence[Any]:
    """Return the first column, joined with any other columns of text."""
    texts = [column[1] for column in table[1:] if not _holds_numbers(column)]
    if not texts:
        return table[0][1]
    return [" · ".join(map(plain, row)) for row in zip(table[0][1], *texts, strict=True)]


def _pivot(table: list[NamedCells]) -> ChartData | None:
    """Turn rows of label, group and value into one series for each group."""
    (_, labels), (_, groups), (measure, values) = table
    keys, names = list(dict.fromkeys(labels)), dict.fromkeys(groups)
    if len(names) == len(groups) or len(keys) == len(labels):
        return None  # groups that never repeat, such as the cities of provinces, are part of the label
    cells = dict(zip(zip(labels, groups, strict=True), values, strict=True))
    if len(cells) < len(labels):
        raise ToolError("Some label and group come twice. GROUP BY the first two columns.")
    _check_series(len(names))
    return keys, [(plain(name), [cells.get((key, name)) for key in keys]) for name in names], measure


def _is_ranking(periods: Sequence[Any], numbers: list[NamedCells]) -> bool:
    """Whether the periods are sorted by value. A line through the best few days would pass for the whole period."""

    def in_order(values: list[Any]) -> bool:
        return sorted(values) in (values, values[::-1])

    if not FEWEST_RANKED <= len(periods) <= min(MAX_LABELS["bar"], MAX_BARS // len(numbers)):
        return False
    by_value = any(None not in values and in_order(list(values)) for _, values in numbers)
    return by_value and not in_order([_period(key) for key in periods])


def _period(key: Any) -> tuple[bool, list[int]]:
    return key is None, [int(part) for part in re.findall(r"\d+", plain(key))]


def _float(value: Any) -> float:
    return float(value) if is_number(value) and abs(float(value)) < 1e300 else math.nan


def _place(key: Any) -> float:
    if isinstance(key, datetime):
        return (key.replace(tzinfo=None) - datetime.min).total_seconds() / 86400 + 1
    return key.toordinal() if isinstance(key, date) else float(key)


def _labels(keys: Sequence[object]) -> list[str]:
    labels = [one_line(plain(key), 60) for key in keys]
    for start in ("-01-01", "-01"):  # date_trunc gives a year or a month as its first day
        if len(keys) > 1 and all(isinstance(key, date) and plain(key).endswith(start) for key in keys):
            return [label.removesuffix(start) for label in labels]
    return labels


def _check(plot: Plot) -> None:
    _check_series(len(plot.series))
    labels, values = len(plot.labels), [value for series in plot.series for value in series.values]
    advice = "Use GROUP BY, or ORDER BY with LIMIT, or another kind."
    if all(map(math.isnan, values)):
        raise ToolError("Every value is NULL, so there is nothing to draw.")
    most = MAX_LABELS.get(plot.kind, labels)
    if labels > most:
        raise ToolError(f"{labels} labels are too many for a {plot.kind} chart; the limit is {most}. {advice}")
    if plot.kind == "bar" and len(values) > MAX_BARS:
        raise ToolError(f"{len(values)} bars are too many; the limit is {MAX_BARS}. {advice}")
    if plot.kind == "pie" and (len(plot.series) > 1 or any(value < 0 for value in values) or not plot.series[0].size):
        raise ToolError('A pie needs one column of numbers, none negative and not all zero. Use kind "bar".')


def _check_series(number: int) -> None:
    if number > MAX_SERIES:
        raise ToolError(f"{number} series are too many; the limit is {MAX_SERIES}. Select fewer columns or groups.")
