"""Adds up a table's columns on the way down, and says whether a row's figures are the sums of other rows."""

from collections.abc import Sequence
from operator import add, sub
from typing import NamedTuple

ROUNDING = 1e-4
MAX_NESTED = 32  # subtotals under one total


class Sums(NamedTuple):
    """What some rows hold in each column of numbers."""

    figures: Sequence[float]
    counts: Sequence[int]  # of the cells that are neither empty nor 0
    rows: int

    @classmethod
    def zero(cls, width: int) -> "Sums":
        return cls([0.0] * width, [0] * width, 0)

    def plus(self, other: "Sums") -> "Sums":
        figures, counts = map(add, self.figures, other.figures), map(add, self.counts, other.counts)
        return Sums([*figures], [*counts], self.rows + other.rows)

    def minus(self, other: "Sums") -> "Sums":
        figures, counts = map(sub, self.figures, other.figures), map(sub, self.counts, other.counts)
        return Sums([*figures], [*counts], self.rows - other.rows)


class Match(NamedTuple):
    share: float  # of the row's figures that are sums
    addends: int  # the most cells that one of them adds up


class RunningSums:
    """The sums of the data rows so far, and what they were at each total."""

    def __init__(self, width: int) -> None:
        self.sums = Sums.zero(width)
        self._marks = [self.sums]

    def add(self, sums: Sums) -> None:
        self.sums = self.sums.plus(sums)

    def mark_total(self) -> None:
        self._marks.append(self.sums)

    def spans(self) -> list[Sums]:
        """Return all rows so far, and those since the last total. Right after a total, also since earlier ones."""
        recent = self._marks[-MAX_NESTED:] if self.sums.rows == self._marks[-1].rows else self._marks[-1:]
        return [self.sums, *(self.sums.minus(mark) for mark in recent)]


def best_match(row: Sums, spans: Sequence[Sums]) -> Match:
    """Compare a row's figures with the sums of each span of rows, and return the closest match."""
    best = Match(0, 0)
    for span in spans:
        cells = zip(row.figures, span.figures, span.counts, strict=True)
        addends = [count for figure, total, count in cells if figure and is_close(figure, total)]
        if addends:
            best = max(best, Match(len(addends) / sum(row.counts), max(addends)))
    return best


def is_average(row: Sums, spans: Sequence[Sums]) -> bool:
    """Whether one of a row's figures is the mean of a span of rows, to the nearest whole number."""
    for span in spans:
        for figure, total, count in zip(row.figures, span.figures, span.counts, strict=True):
            if figure and count > 1 and min(abs(figure - total / count), abs(figure - total / span.rows)) <= 0.5:
                return True
    return False


def is_close(figure: float, total: float) -> bool:
    return abs(figure - total) <= ROUNDING * abs(figure)
