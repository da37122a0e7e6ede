"""Groups a column's cells by shape: their text with every digit as 9, so that 12.50 has the shape 99.99.

A million cells have a few dozen shapes, which Python can examine one by one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from core.files.tables.cell_kinds import LONGEST_VALUE, NARROW, NOTHING, WIDE, kind
from core.files.tables.grid import Grid
from core.files.tables.total_labels import LABEL

SAMPLE_CELLS = 200
MAX_SHAPES = 5000


class Shape(NamedTuple):
    text: str
    zero_first: bool
    cells: int
    line: int
    example: str


class Reading(NamedTuple):
    """The SQL that converts a column's text, and the type that it gives."""

    sql: str
    type: str
    unit: str = ""


@dataclass(frozen=True)
class ColumnShapes:
    name: str
    source: str  # the grid's column
    cell: str  # SQL for it, without full-width forms
    shapes: list[Shape] = field(default_factory=list)  # none for what is plainly text
    complete: bool = False  # no shape was left out, as those of N/A and Total are

    @property
    def cell_count(self) -> int:
        return sum(shape.cells for shape in self.shapes)

    def mostly(self, shapes: list[Shape]) -> bool:
        return 2 * sum(shape.cells for shape in shapes) >= max(1, self.cell_count)

    def by_shape(self, readings: Mapping[str, str]) -> str:
        """Return SQL that reads each shape with its own expression, and any other shape as NULL."""
        groups = defaultdict(list)
        for shape, reading in readings.items():
            groups[reading].append("".join("[0-9]" if each == "9" else f"\\x{{{ord(each):x}}}" for each in shape))
        ways = [
            f"WHEN regexp_full_match({self.cell}, '{'|'.join(patterns)}') THEN {way}"
            for way, patterns in groups.items()
        ]
        if self.complete and all(shape.text in readings for shape in self.shapes):  # the last test can be spared
            last = list(groups)[-1]
            return f"CASE {' '.join(ways[:-1])} ELSE {last} END" if ways[:-1] else last
        return f"CASE {' '.join(ways)} END"


def find_shapes(grid: Grid, column: str, name: str) -> ColumnShapes:
    sample = grid.all(f"SELECT {column} FROM grid WHERE {column} NOTNULL ORDER BY hash(line) LIMIT {SAMPLE_CELLS}")
    kinds = Counter(kind(cell) for (cell,) in sample)
    values = kinds["number"] + kinds["date"]
    if kinds["text"] > 3 * values + SAMPLE_CELLS / 10 or (not values and len(sample) < SAMPLE_CELLS):
        return ColumnShapes(name, column, column)
    repeats = len(set(sample)) < len(sample) - 1  # then studying each value once saves time
    cell, found = column, _shapes(grid, column, column, repeats)
    if any(set(shape.text) & set(WIDE) for shape in found):
        for wide, narrow in zip(WIDE, NARROW, strict=True):
            cell = f"replace({cell}, '{wide}', '{narrow}')"
        found = _shapes(grid, column, cell, repeats)
    shapes = [shape for shape in found if not re.fullmatch(NOTHING, shape.text) and not re.search(LABEL, shape.text)]
    complete = len(shapes) == len(found) < MAX_SHAPES
    return ColumnShapes(name, column, cell, sorted(shapes, key=lambda shape: shape.line), complete)


def _shapes(grid: Grid, column: str, cell: str, repeats: bool) -> list[Shape]:
    shape = "cell"
    for digit in "012345678":  # several times faster than translate() or a pattern
        shape = f"replace({shape}, '{digit}', '9')"
    filled = f"FROM grid WHERE {column} NOTNULL"
    counted = (
        f"count(*) AS cells, min(line) AS line {filled} GROUP BY {column}" if repeats else f"1 AS cells, line {filled}"
    )
    found = grid.all(
        f"""SELECT {shape}, regexp_matches(cell, '^[^0-9]*0'), sum(cells), min(line), arg_min(cell, line)
        FROM (SELECT left({cell}, {LONGEST_VALUE}) AS cell, {counted})
        GROUP BY ALL ORDER BY 3 DESC, 4 LIMIT {MAX_SHAPES}"""
    )
    return [Shape(*each) for each in found]
