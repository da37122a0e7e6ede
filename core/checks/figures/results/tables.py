"""A result as a typed table: columns of numbers, and columns of labels that name the rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from core.checks.figures.results.periods import Period
from core.checks.figures.vocabulary import listed, phrase_of, roles_in, section, topics
from core.text.language import has_chinese
from core.text.numbers import BARE, UNITS, Unit

Rows = frozenset[int]

_PER_TIME = re.compile(r"per[_ ](?:hour|hr|min|day)|每(?:小时|分钟|天)", re.IGNORECASE)
LARGEST_PERCENTAGE = 1000  # in a column whose name says that it holds percentages
LARGEST_UNMARKED_PERCENTAGE = 200
LARGEST_FRACTION = 5  # that may stand for a percentage, as 1.2 does for 120%
MAX_LIKE_RATIO, MAX_MONEY_RATIO = 6, 100  # of the sizes of two columns in one unit


def trend_of(values: list[float]) -> str:
    """Return the order that three or more values are in."""
    if len(values) < 3 or sorted(values) not in (values, values[::-1]):
        return "unsorted"
    return "descending" if values[0] > values[-1] else "ascending"


@dataclass(eq=False)
class Dimension:
    """A column of labels. They are in order of time if they are periods."""

    name: str
    rows: dict[str, Rows]  # by label
    periods: dict[str, Period] = field(default_factory=dict)

    @cached_property
    def labels(self) -> list[str]:
        return list(self.rows)

    @cached_property
    def places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.labels)}

    @property
    def is_time(self) -> bool:
        return len(self.periods) > 1

    @cached_property
    def is_key(self) -> bool:
        """Whether no two rows have the same label."""
        return all(len(rows) == 1 for rows in self.rows.values())

    @cached_property
    def _by_row(self) -> dict[int, str]:
        return {row: label for label, rows in self.rows.items() for row in rows}

    def labels_of(self, rows: Rows) -> frozenset[str]:
        return frozenset(self._by_row[row] for row in rows if row in self._by_row)

    def rows_of(self, labels: Iterable[str]) -> Rows:
        return frozenset(row for label in labels for row in self.rows.get(label, ()))


@dataclass(eq=False)
class Column:
    """A column of numbers."""

    name: str
    source: str
    query: int = 0  # the number of its query, within a report
    cells: dict[int, float] = field(default_factory=dict)  # by row
    total: float | None = None  # if the result has a row of totals
    has_percent_sign: bool = False
    scale: float = 1  # 10,000 for a column in 万
    period: str = ""  # "q1" for `q1_sales`, if another column has another period
    subject: str = ""  # its name without the period

    def is_period_of(self, other: "Column") -> bool:
        """Whether the two hold one measure at different times."""
        return bool(self.period and other.period) and self.subject == other.subject and self.period != other.period

    def is_like(self, other: "Column") -> bool:
        """Whether the two hold the same measure."""
        return self is other or self.is_period_of(other)

    def shares_unit_with(self, other: "Column") -> bool:
        """Whether their names and sizes suggest that one can be subtracted from the other."""
        if self.is_like(other):
            return True
        if self.is_percent or other.is_percent:
            return self.is_percent and other.is_percent
        small, large = sorted(each.largest * each.scale for each in (self, other))
        kinds = {self.kind, other.kind}
        is_counted = any(each.kind == "count" and each.merit != "unknown" for each in (self, other))
        if "money" in kinds and is_counted and large > 2 * small:
            return False
        return large <= (MAX_MONEY_RATIO if kinds == {"money"} else MAX_LIKE_RATIO) * small

    @cached_property
    def trend(self) -> str:
        """The order of its cells in the result."""
        return trend_of([value for _, value in sorted(self.cells.items())])

    @cached_property
    def topics(self) -> frozenset[str]:
        return topics(self.subject if self.period else self.name)

    @cached_property
    def known_topics(self) -> list[str]:
        """The measures of the vocabulary that its name speaks of."""
        return sorted(self.topics.intersection(section("measures")))

    @cached_property
    def characters(self) -> frozenset[str]:
        """The Chinese characters of its name."""
        return frozenset(filter(has_chinese, self.name))

    @cached_property
    def largest(self) -> float:
        return max(map(abs, self.cells.values()))

    @cached_property
    def unit(self) -> Unit:
        words = [form for word in phrase_of(self.name)[::-1] for form in (word, word.removesuffix("s"))]
        if self.characters:
            words.insert(0, self.name[-2:])  # 毫升 ends in 升
        return next((UNITS[word] for word in words if word in UNITS), BARE)

    @cached_property
    def is_percent(self) -> bool:
        if self.has_percent_sign:
            return True
        return self.largest <= LARGEST_PERCENTAGE and any(listed("percent").find(phrase_of(self.name)))

    @cached_property
    def to_percent(self) -> tuple[float, ...]:
        """What a cell may be multiplied by to give a percentage. Among small numbers, 0.4 may mean 0.4% or 40%."""
        if not self.is_percent and (self.largest > LARGEST_UNMARKED_PERCENTAGE or self.kind == "money"):
            has_fractions = any(0 < value < 1 for value in self.cells.values())  # as when each row is another measure
            return (100,) if has_fractions else ()
        return (1,) if self.has_percent_sign or self.largest > LARGEST_FRACTION else (1, 100)

    @cached_property
    def kind(self) -> str:
        """What its name and its values say that it holds."""
        roles = roles_in(self.name)
        if roles & {"change", "rise"}:
            return "change"
        if self.is_percent:
            return "percent"
        if roles & {"rate", "average"} or self.topics & {"basket", "price", "score"}:
            return "average"
        if not self.topics.isdisjoint(listed("money").values()):
            return "money"
        return "count" if all(value % 1 == 0 for value in self.cells.values()) else "decimal"

    @cached_property
    def merit(self) -> str:
        """Whether more of it is better, as far as the vocabulary knows."""
        if self.topics & {"waiting", "response"} and not self.is_percent:
            return "waiting"
        if self.topics & {"duration", "days"} and not _PER_TIME.search(self.name):
            return "duration"
        if not self.topics.isdisjoint(listed("unwanted").values()):
            return "unwanted"
        return "wanted" if self.known_topics else "unknown"


@dataclass(eq=False)
class Table:
    dimensions: list[Dimension]
    columns: list[Column]
    everything: Rows  # all of its rows
    periods: Dimension  # those in the names of columns, which name no rows
    query: str = ""

    @cached_property
    def varied(self) -> list[Dimension]:
        """The dimensions that tell some rows from others."""
        return [dimension for dimension in self.dimensions if len(dimension.labels) > 1]

    @cached_property
    def time(self) -> Dimension | None:
        """The last dimension that holds periods."""
        return next((dimension for dimension in self.dimensions[::-1] if dimension.is_time), None)

    def is_ordered_by(self, column: Column) -> bool:
        return f"order by {column.name.lower()}" in self.query.lower().replace('"', "")

    def across(self, rows: Rows, dimension: Dimension) -> Rows:
        """Return the rows that differ from these only in one dimension: from North in May to every region in May."""
        wider = self.everything
        for other in self.varied:
            if other is not dimension and not other.is_key:
                wider &= other.rows_of(other.labels_of(rows))
        return self.everything if dimension.is_key or wider == rows else wider

    def in_period_before(self, rows: Rows) -> Rows:
        """Return the rows that match one period's rows in the period before, or none if there is no such period."""
        if not self.time:
            return frozenset()
        labels = self.time.labels_of(rows)
        if len(labels) != 1:
            return frozenset()
        place = self.time.places[min(labels)]
        if place == 0:
            return frozenset()
        return self.across(rows, self.time) & self.time.rows[self.time.labels[place - 1]]
