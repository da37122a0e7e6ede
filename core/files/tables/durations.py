"""Reads a column of durations, such as 30:15:00, as hours."""

import re

from core.files.tables.column_shapes import Reading
from core.files.tables.grid import Grid

DURATION = r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"  # for both Python and DuckDB
DURATION_NAME = re.compile(r"(?i)duration|elapsed|时长|時長|耗时|用时")
HOURS_NAME = re.compile(r"(?i)(\b|_)(hours|hrs|overtime)(\b|_)|工时|工時|小时数")
SAMPLE_ROWS = 20


def find_durations(grid: Grid, names: dict[str, str]) -> dict[str, Reading]:
    """Return how to read each column of durations. A time of day, and a score such as 25:21, stay text."""
    sample = grid.rows(most=SAMPLE_ROWS)
    readings = {}
    for column, name in names.items():
        cells = [row.cells[grid.columns.index(column)] for row in sample]
        is_likely = column in grid.durations or any(re.fullmatch(DURATION, cell) for cell in cells)
        if is_likely and _holds_durations(grid, column, name):
            sign, hours, minutes, seconds = (f"regexp_extract({column}, '^{DURATION}$', {n})" for n in range(1, 5))
            total = f"TRY_CAST({hours} AS DOUBLE) * 3600 + TRY_CAST({minutes} AS DOUBLE) * 60"
            total += f" + ('0' || {seconds})::DOUBLE"
            readings[column] = Reading(f"if({sign} = '-', -1, 1) * ({total}) / 3600", "DOUBLE", "h")
            grid.notes.add("durations", column=name)
    return readings


def _holds_durations(grid: Grid, column: str, name: str) -> bool:
    matches = f"regexp_full_match({column}, '{DURATION}')"
    cells, matching, with_seconds, longest = grid.one(
        f"""SELECT count({column}), count(*) FILTER ({matches}), count(*) FILTER ({matches} AND {column} LIKE '%:%:%'),
        max(TRY_CAST(split_part({column}, ':', 1) AS INTEGER)) FILTER ({matches}) FROM grid"""
    )
    if 2 * matching < max(cells, 1):
        return False
    if column in grid.durations or HOURS_NAME.search(name):
        return True
    # Without seconds, 45:30 may as well be minutes.
    return with_seconds == matching and (longest > 24 or bool(DURATION_NAME.search(name)))
