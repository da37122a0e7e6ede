"""What is on a page. Units are points; x grows along the page's text, and y grows from one line to the next."""

from dataclasses import dataclass, field

Interval = tuple[float, float]


@dataclass(slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is in this box."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom


@dataclass(slots=True)
class Word(Box):
    """Characters that touch. The height is the font's size."""

    text: str
    spaces: int = 0  # how many space characters were drawn before it
    starts_run: bool = True  # whether it was placed by itself, and not by the operator that drew the word before
    sideways: bool = False
    centres: list[float] = field(default_factory=list)  # the x of each character


@dataclass(slots=True)
class Grid(Box):
    """A table, or the part of one that is on a page."""

    rows: list[list[str]]
    columns: list[Interval]
    is_ruled: bool = False

    def in_columns(self, columns: list[Interval]) -> list[list[str]] | None:
        """Return the rows as they fall in another table's columns, or nothing if they do not fit."""
        rows = [[""] * len(columns) for _ in self.rows]
        for index, (left, right) in enumerate(self.columns):
            hits = overlapping(columns, left, right)
            if len(hits) != 1:
                return None
            for row, cells in zip(rows, self.rows, strict=True):
                if row[hits[0]] and cells[index]:
                    return None
                row[hits[0]] += cells[index]
        return rows


def upright(turns: int, left: float, bottom: float, right: float, top: float) -> tuple[float, float, float, float]:
    """Convert a PDF rectangle to a box's sides, for text that is turned clockwise by so many quarters."""
    if turns == 0:
        return left, -top, right, -bottom
    if turns == 1:
        return -top, -right, -bottom, -left
    if turns == 2:
        return -right, bottom, -left, top
    return bottom, left, top, right


def merged(intervals: list[Interval], gap: float = 0) -> list[Interval]:
    """Return the intervals in order, with those that are at most `gap` apart made one."""
    result: list[Interval] = []
    for start, end in sorted(intervals):
        if result and start - result[-1][1] <= gap:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def overlapping(intervals: list[Interval], start: float, end: float) -> list[int]:
    return [index for index, (low, high) in enumerate(intervals) if low < end and start < high]
