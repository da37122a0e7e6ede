"""A result as a typed table: each number is a cell with a measure, and a label in each dimension.

Columns such as `q1_sales` and `q2_sales` become one measure and a dimension of periods, so the rest of the check need
not know how a query laid its periods out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

from core.checks.figures.evidence import declared_scales
from core.checks.figures.operations import FORMULAS, FRACTIONS, work_out
from core.checks.figures.periods import Period, period_of, split_period
from core.checks.figures.result_rows import Grid
from core.checks.figures.vocabulary import find_phrases, listed, phrase_of, roles_in, section, topics
from core.text.numbers import BARE, SCALES, UNITS, Unit

Selection = tuple[frozenset[str], ...]  # the labels wanted in each dimension. None at all means every one

MAX_ROWS = 2000  # later ones back figures as prose does
MAX_COLUMNS = 40
MAX_LIKE_RATIO = 300  # two columns that differ more in size are taken to be in different units
_NUMBER = re.compile(r"([-+−]?)[$€£¥]?(\d[\d,]{0,30}(?:\.\d+)?(?:e[-+]?\d\d?)?) ?(%|[万亿MB]|)元?")
_EMPTY = {"", "null", "none", "nan", "n/a", "-", "—", "–", "new", "新增"}
_CONDITION = re.compile(r"(\w{1,60})\"? ?= ?'([^']{1,60})'")


@dataclass(eq=False)
class Dimension:
    """A column of labels. They are in order of time if they are periods."""

    name: str
    labels: list[str]
    periods: dict[str, Period] = field(default_factory=dict)
    is_condition: bool = False  # its one label comes from the query's WHERE
    is_key: bool = False  # no two rows have the same label
    is_in_header: bool = False  # its labels are parts of the names of columns
    unread: list[str] = field(default_factory=list)  # the labels that the answer nowhere names

    @property
    def is_relative(self) -> bool:
        return any(period.is_relative for period in self.periods.values())

    @property
    def is_one_period(self) -> bool:
        return len(self.labels) == 1 == len(self.periods)

    @cached_property
    def is_of_bands(self) -> bool:
        """Whether its labels are ranges or grades, such as "31-60 days", of which answers add up those at one end."""
        return not self.periods and all(re.search(r"\d", label) for label in self.labels[1:-1])

    @cached_property
    def is_numbered(self) -> bool:
        return not self.periods and all(label.isdecimal() and len(label) < 3 for label in self.labels)

    @cached_property
    def places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.labels)}


@dataclass(eq=False)
class Measure:
    name: str
    cells: list["Cell"] = field(default_factory=list)
    has_percent_sign: bool = False
    operation: str = ""  # if it is worked out from two others, which are its parts
    parts: tuple["Measure", ...] = ()

    def uses(self, measures: Collection["Measure"]) -> bool:
        return self in measures or any(part in measures for part in self.parts)

    @property
    def is_comparable(self) -> bool:
        """Whether answers compare it between rows, as they do a margin or a profit."""
        return self.operation in ("ratio", "margin", "difference", "product") and not self.parts[0].parts

    @cached_property
    def topics(self) -> frozenset[str]:
        return topics(self.name)

    @cached_property
    def scales(self) -> set[int]:
        """The powers of ten that its values may be in."""
        return self.parts[0].scales if self.parts else declared_scales(f"{self.name}\n")

    @cached_property
    def unit(self) -> Unit:
        return next((UNITS[word] for word in phrase_of(self.name)[::-1] if word in UNITS), BARE)

    @cached_property
    def is_change(self) -> bool:
        roles = set() if self.parts else roles_in(self.name)
        return bool(roles & {"change", "rise"}) or ("gap" in roles and "net" not in self.topics and self.has_both_signs)

    @cached_property
    def is_percent(self) -> bool:
        if self.parts:
            return self.operation == "difference" and self.parts[0].may_be_percent
        if self.has_percent_sign or self.sizes[0] > 1000:
            return self.has_percent_sign
        return any(find_phrases(phrase_of(self.name), listed("percent")))

    @cached_property
    def may_be_percent(self) -> bool:
        """Whether its values look like percentages, where its name does not say."""
        if self.is_percent or self.parts or self.sizes[-1] > 100:
            return self.is_percent
        is_amount = not self.topics.isdisjoint(
            section("measures").keys() - {"conversion", "churn", "discount", "retention"}
        )
        return self.is_change or (any(size % 1 for size in self.sizes) and not is_amount)

    @cached_property
    def is_in_hundreds(self) -> bool:
        """Whether 12% is surely written 12 and not 0.12."""
        return self.parts[0].is_in_hundreds if self.parts else self.has_percent_sign or self.sizes[-1] > 5

    @cached_property
    def is_rate(self) -> bool:
        if self.parts:
            return self.operation in FRACTIONS
        return self.is_percent or bool(roles_in(self.name) & {"rate", "average"}) or "basket" in self.topics

    @cached_property
    def is_ratio(self) -> bool:
        """Whether "3 times" may be one of its cells."""
        return self.topics.isdisjoint(section("measures")) or bool(roles_in(self.name) & {"times"})

    @cached_property
    def by_size(self) -> list["Cell"]:
        return sorted(self.cells, key=lambda cell: abs(cell.value))

    @cached_property
    def sizes(self) -> list[float]:
        return [abs(cell.value) for cell in self.by_size]

    @cached_property
    def has_both_signs(self) -> bool:
        return {cell.value > 0 for cell in self.cells if cell.value} == {True, False}

    def is_signed(self, role: str) -> bool:
        """Whether a cell's sign must agree with a word of this role, or with a written sign if the role is empty."""
        has_negatives = any(cell.value < 0 for cell in self.cells)
        if role in ("rise", "fall"):
            return self.is_change
        return has_negatives and self.is_change if role else has_negatives or self.is_change

    @cached_property
    def is_unwanted(self) -> bool:
        if self.parts:
            return self.parts[0].is_unwanted
        return not self.topics.isdisjoint(listed("unwanted").values())

    @cached_property
    def is_duration(self) -> bool:
        return not self.parts and not self.topics.isdisjoint(("duration", "days")) and not self.is_percent

    @cached_property
    def is_known(self) -> bool:
        """Whether the vocabulary says if more of it is better."""
        return not self.topics.isdisjoint(section("measures"))


@dataclass(eq=False, slots=True)
class Cell:
    table: "Table"
    measure: Measure
    column: str
    labels: tuple[str, ...]  # one for each dimension, empty where it has none
    value: float
    is_total: bool = False

    @property
    def selection(self) -> Selection:
        return tuple(frozenset([label] if label and not self.is_total else []) for label in self.labels)

    def __str__(self) -> str:
        row = [label for label in self.labels if label and label not in self.column]
        return f"{' · '.join([*row, self.column])} = {shown(self.value)}{'%' * self.measure.has_percent_sign}"


@dataclass(eq=False)
class Table:
    source: str
    query: str
    number: int  # of the query within a report, or 0
    dimensions: list[Dimension] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    used: list[Measure] = field(default_factory=list)  # those that the answer has worked out from two columns
    _combined: dict[tuple[str, Measure, Measure], Measure] = field(default_factory=dict)
    _totals: dict[tuple[Measure, Selection], float | None] = field(default_factory=dict)
    _selected: dict[tuple[Measure, Selection], list[Cell]] = field(default_factory=dict)
    _implied: dict[Selection, Selection] = field(default_factory=dict)
    _ranked: dict[tuple[int, Measure], list[str]] = field(default_factory=dict)

    @property
    def everything(self) -> Selection:
        return (frozenset(),) * len(self.dimensions)

    @cached_property
    def time(self) -> int | None:
        """The place of the dimension that holds periods."""
        timed = [at for at, each in enumerate(self.dimensions) if len(each.periods) > 1]
        return timed[-1] if timed else None

    def cells(self, measure: Measure, selection: Selection) -> list[Cell]:
        if (measure, selection) not in self._selected:
            cells = [cell for cell in measure.cells if not cell.is_total]
            for at, wanted in enumerate(selection):
                if wanted:
                    cells = [cell for cell in cells if cell.labels[at] in wanted or not cell.labels[at]]
            self._selected[measure, selection] = cells
        return self._selected[measure, selection]

    @cached_property
    def label_topics(self) -> frozenset[str]:
        return topics(" | ".join(dimension.name for dimension in self.dimensions))

    @cached_property
    def row_total(self) -> list[Measure]:
        """The sum of all the columns, as a measure, where there are several of one kind."""
        parts = [each for each in self.measures if not each.is_rate and not each.is_change]
        if len(parts) < 3 or len({len(each.cells) for each in parts}) > 1:
            return []
        tops = [each.sizes[-1] for each in parts]
        total = Measure(" + ".join(each.name for each in parts))
        for cells in zip(*(each.cells for each in parts), strict=True):
            value = sum(cell.value for cell in cells)
            total.cells.append(Cell(self, total, total.name, cells[0].labels, value, cells[0].is_total))
        return [total] if max(tops) <= MAX_LIKE_RATIO / 10 * min(tops) else []

    def are_alike(self, first: Measure, second: Measure) -> bool:
        """Whether two columns may be the parts of one whole, as won and lost are."""
        sizes = sorted(abs(self.total(each, self.everything) or 0) for each in (first, second))
        return sizes[1] < 5 * sizes[0]

    def is_alike(self, first: int, second: int) -> bool:
        """Whether two dimensions name the same rows, as a product's code and its name do."""
        return first == second or (self.dimensions[first].is_key and self.dimensions[second].is_key)

    def implied(self, selection: Selection) -> Selection:
        """Return the selection with the labels that follow from it, such as a product's name from its code."""
        if selection not in self._implied:
            filled = list(selection)
            for at, dimension in enumerate(self.dimensions):
                if not selection[at] and not dimension.is_in_header:
                    labels = frozenset(cell.labels[at] for cell in self.cells(self.measures[0], selection)) - {""}
                    if len(labels) == 1 or (dimension.is_key and len(labels) < len(dimension.labels)):
                        filled[at] = labels
            self._implied[selection] = tuple(filled)
        return self._implied[selection]

    def narrowed(self, selection: Selection, at: int, labels: Collection[str]) -> Selection:
        """Return the selection with other labels in one dimension, and none in those that name the same rows."""
        is_key = self.dimensions[at].is_key
        kept = [
            frozenset() if is_key and each.is_key else own for each, own in zip(self.dimensions, selection, strict=True)
        ]
        return (*kept[:at], frozenset(labels), *kept[at + 1 :])

    def combinations(self, measures: Sequence[Measure]) -> list[Measure]:
        """Return the measures that can be worked out from two of these."""
        found = []
        for first, second in permutations(measures, 2):
            for operation in _operations(first, second):
                if (operation, first, second) not in self._combined:
                    name = FORMULAS[operation].format(first.name, second.name)
                    self._combined[operation, first, second] = Measure(name, [], False, operation, (first, second))
                found.append(self._combined[operation, first, second])
        return found

    def total(self, measure: Measure, selection: Selection) -> float | None:
        if (measure, selection) not in self._totals:
            self._totals[measure, selection] = self._add_up(measure, selection)
        return self._totals[measure, selection]

    def _add_up(self, measure: Measure, selection: Selection) -> float | None:
        if not measure.parts:
            cells = self.cells(measure, selection)
            return sum(cell.value for cell in cells) if cells else None
        if measure.operation == "product":  # price × quantity is summed row by row
            rows = zip(*(self.cells(part, selection) for part in measure.parts), strict=False)
            return sum(left.value * right.value for left, right in rows) or None
        first, second = (self.total(part, selection) for part in measure.parts)
        return None if first is None or second is None else work_out(measure.operation, first, second)

    def totals_by(self, at: int, measure: Measure, selection: Selection) -> dict[str, float]:
        """Return the total for each label of one dimension, within what is selected in the others."""
        if measure.parts:
            first, second = (self.totals_by(at, part, selection) for part in measure.parts)
            values = {
                label: work_out(measure.operation, first[label], second[label]) for label in first if label in second
            }
            return {label: value for label, value in values.items() if value is not None}
        totals: dict[str, float] = defaultdict(float)
        for cell in self.cells(measure, self.narrowed(selection, at, ())):
            if cell.labels[at]:
                totals[cell.labels[at]] += cell.value
        return dict(totals)

    def ranked(self, at: int, measure: Measure) -> list[str]:
        """Return the labels of a dimension, largest first."""
        if (at, measure) not in self._ranked:
            totals = self.totals_by(at, measure, self.everything)
            self._ranked[at, measure] = sorted(totals, key=lambda label: -totals[label])
        return self._ranked[at, measure]


def _operations(first: Measure, second: Measure) -> tuple[str, ...]:
    if first.is_percent and second.is_percent:
        return ("difference",)
    if first.is_percent or second.is_percent:
        return ("product",) if second.is_percent and not second.is_in_hundreds else ()
    if "budget" in first.topics - second.topics:
        return ("ratio",)
    is_first = first.name < second.name  # of the two orders, where order makes no difference
    prices = {"price", "cost", "pay"}
    is_price = any(each.is_rate or each.may_be_percent or each.topics & prices for each in (first, second))
    found = ["ratio", *["product"] * (is_first and is_price)]
    sizes = sorted((first.sizes[-1], second.sizes[-1]))
    if sizes[1] <= MAX_LIKE_RATIO * sizes[0] and (first.is_rate == second.is_rate or sizes[1] <= 10 * sizes[0]):
        found += ["difference", "growth", "margin", "share of both", *["sum"] * is_first]
    return tuple(found)


def shown(value: float) -> str:
    return f"{value:,.{2 if abs(value) >= 10 else 4}f}".rstrip("0").rstrip(".")


def read_table(grid: Grid, table: Table, echoes: Collection[float]) -> Table:
    """Fill an empty table from a grid. A number in `echoes` only repeats the call, and makes no cell."""
    header, *rows = (row[:MAX_COLUMNS] for row in _with_measures_across(grid)[: MAX_ROWS + 1])
    columns = list(zip(*rows, strict=True))
    numeric = [at for at, column in enumerate(columns) if _holds_numbers(header[at], column, header)]
    if len(numeric) == len(header) > 1 and len(rows) > 1 and "group by" in table.query.lower():
        del numeric[0]  # the rows are grouped by a number, such as stars
    labelled = [at for at in range(len(columns)) if at not in numeric]
    conditions = list(_conditions(table.query, header))
    table.dimensions = [*(_dimension(header[at], columns[at]) for at in labelled), *conditions]
    for dimension in table.dimensions:
        dimension.is_key = len(dimension.labels) == len(rows) > 1
    split = _periods_in_columns({at: header[at] for at in numeric})
    if split:
        table.dimensions.append(_dimension("", [period for period, _ in split.values()]))
        table.dimensions[-1].is_in_header = True
    totals = listed("totals").values()
    row_labels = [(*(row[at] for at in labelled), *(each.labels[0] for each in conditions)) for row in rows]
    measures: dict[str, Measure] = {}
    for at in numeric:
        period, name = split.get(at, ("", header[at]))
        measure = measures.setdefault(name, Measure(name))
        for labels, text in zip(row_labels, columns[at], strict=True):
            value = _value(text)
            if value is not None and abs(value) not in echoes:
                is_total = any(label.lower() in totals for label in labels[: len(labelled)])
                place = (*labels, period) if split else labels
                measure.cells.append(Cell(table, measure, header[at], place, value, is_total))
                measure.has_percent_sign |= text.endswith("%")
    table.measures = [measure for measure in measures.values() if measure.cells]
    return table


def _with_measures_across(grid: Grid) -> Grid:
    """Turn a result that has a row for each measure and a column for each period."""
    header = grid[0]
    if len(header) < 3 or len(grid) > MAX_COLUMNS or not all(map(period_of, header[1:])):
        return grid
    names = {phrase_of(row[0]) for row in grid[1:]}
    if phrase_of(header[0]) not in listed("measure_names") and names.isdisjoint(listed("top_lines")):
        return grid
    return [["period", *(row[0] for row in grid[1:])], *map(list, list(zip(*grid, strict=True))[1:])]


def _value(text: str) -> float | None:
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    size = float(found[2].replace(",", "")) * 10.0 ** SCALES.get(found[3].lower(), 0)
    return -size if found[1] in ("-", "−") else size


def _holds_numbers(name: str, cells: tuple[str, ...], header: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in _EMPTY]
    if not filled or not all(map(_NUMBER.fullmatch, filled)):
        return False
    words, plural = phrase_of(name), name.endswith("s")
    names_labels = words in listed("labels") or words[-1:] in (("id",), ("no",), ("code",), ("号",))
    names_labels |= words[:1] in (("is",), ("has",)) and set(filled) <= {"0", "1"}
    is_answer = name.endswith("no") and f"{name[:-2]}yes" in header
    return plural or is_answer or len(header) == 1 or not (names_labels and all(map(str.isdigit, filled)))


def _dimension(name: str, cells: Collection[str]) -> Dimension:
    totals = listed("totals").values()
    labels = [label for label in dict.fromkeys(cells) if label and label.lower() not in totals]
    is_monthly = len(labels) > 1 and all(label[7:10] == "-01" for label in labels)
    periods = {}
    for label in labels:
        period = period_of(label, name, is_monthly)
        if not period:
            return Dimension(name, labels)
        periods[label] = period
    # Names of months with no year keep the query's order if that runs over a year's end.
    orders = [period.order for period in periods.values()]
    if not ((0, 12) in orders and (0, 1) in orders and orders.index((0, 12)) + 1 == orders.index((0, 1))):
        labels.sort(key=lambda label: periods[label].order)
    return Dimension(name, labels, periods)


def _conditions(query: str, header: list[str]) -> Iterator[Dimension]:
    """Yield a dimension for each `column = 'label'` that holds for the whole query."""
    lowered = query.lower()
    if lowered.count("select") != 1 or lowered.count("where") != 1 or " or " in lowered or "filter" in lowered:
        return
    for name, label in _CONDITION.findall(query[lowered.index("where") :])[:3]:
        if name not in header:
            yield Dimension(name, [label], is_condition=True)


def _periods_in_columns(names: dict[int, str]) -> dict[int, tuple[str, str]]:
    """Return the period and the measure of each column whose measure has another column, for another period."""
    split = {at: split_period(name) for at, name in names.items()}
    earlier = {rest for period, rest in split.values() if (found := period_of(period)) and found.is_relative}
    if len(split) == 2 and len(earlier) == 1 and not topics(min(earlier)):  # `promo_week` beside `prior_week`
        split = {at: (period, "") for at, (period, _) in split.items()}
    split = {at: (period or "now" * (rest in earlier), rest) for at, (period, rest) in split.items()}
    for at, (period, rest) in list(split.items()):  # `sales_usd` beside `prev_month_usd`
        fuller = [name for when, name in split.values() if not when and name.endswith(f"_{rest}")]
        if period and rest in earlier and len(fuller) == 1 and not topics(rest):
            split = {each: ("now", own[1]) if own == ("", fuller[0]) else own for each, own in split.items()}
            split[at] = (period, fuller[0])
    counts = Counter(rest for period, rest in set(split.values()) if period)
    return {at: (period, rest) for at, (period, rest) in split.items() if period and counts[rest] > 1}
