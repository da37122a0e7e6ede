"""Gives each column its type, and writes the finished table."""

from dataclasses import replace

from core.domain.files import Column
from core.files.queries.identifiers import quote_name, quote_text
from core.files.tables.cell_kinds import NOTHING
from core.files.tables.column_shapes import ColumnShapes, Reading, survey
from core.files.tables.column_summary import describe
from core.files.tables.dates import find_dates, read_dates
from core.files.tables.grid import BREAK, Grid
from core.files.tables.header import find_header, unique
from core.files.tables.non_data_rows import set_aside_summary, trim_body
from core.files.tables.numbers import number_formats, proven_points, read_numbers, unit_of
from core.files.tables.totals import set_aside_totals


def write_table(grid: Grid, target: str) -> tuple[int, tuple[Column, ...]] | None:
    """Its rows and columns, or None if the grid holds no data."""
    set_aside_summary(grid)
    header = find_header(grid)
    if not header:
        return None
    trim_body(grid, header)
    rows, *counts = grid.one(f"SELECT count(*), {', '.join(f'count({column})' for column in grid.columns)} FROM grid")
    if not rows:
        return None
    used = {
        column: name for column, name, count in zip(grid.columns, header.names, counts, strict=True) if name or count
    }
    names = dict(zip(used, unique(list(used.values())), strict=True))
    readings = _readings(grid, [survey(grid, column, name) for column, name in names.items()])
    if readings:
        values = ", ".join(f"({sql})::{type_} AS v{column}" for column, (sql, type_, _) in readings.items())
        grid.db.execute(f"CREATE OR REPLACE TABLE grid AS SELECT *, {values} FROM grid")
    numeric = [column for column, reading in readings.items() if reading.type not in ("DATE", "TIMESTAMP")]
    set_aside_totals(grid, numeric, [column for column in readings if column not in numeric], list(names.values()))

    output = [(name, f"v{column}" if column in readings else _text(column)) for column, name in names.items()]
    for column in readings:
        output += _strays(grid, column, names[column], "stray_numbers" if column in numeric else "stray_dates")
    quoted = [quote_name(name) for name in unique([name for name, _ in output])]
    selected = ", ".join(f"{sql} AS {name}" for name, (_, sql) in zip(quoted, output, strict=True))
    [rows] = grid.one(f"CREATE TABLE {target} AS SELECT {selected} FROM grid")
    described = zip(grid.all(f"DESCRIBE {target}"), output, strict=True)
    units = {f"v{column}": reading.unit for column, reading in readings.items()}
    return rows, tuple(
        replace(describe(grid, name, type_, sql), unit=units.get(sql, "")) for (name, type_, *_), (_, sql) in described
    )


def _readings(grid: Grid, surveys: list[ColumnShapes]) -> dict[str, Reading]:
    """What one column proves about decimal marks or the order of dates settles the columns that leave it open."""
    dated = [(column, dates) for column in surveys if (dates := find_dates(grid, column))]
    orders = {order for _, dates in dated if dates.telling for order in dates.readings}
    readings = {column.source: read_dates(grid, column, dates, orders) for column, dates in dated}
    counted = [
        (column, found) for column in surveys if column.source not in readings and (found := number_formats(column))
    ]
    points = proven_points(pair for _, numbers in counted for pair in numbers.items())
    for column, numbers in counted:
        readings[column.source] = read_numbers(grid, column, numbers, points)._replace(unit=unit_of(numbers))
    return readings


def _text(column: str) -> str:
    return f"replace({column}, '{BREAK}', chr(10))"


def _strays(grid: Grid, column: str, name: str, key: str) -> list[tuple[str, str]]:
    """Cells that could not be read get a column of their own, so that nothing is lost."""
    stray = f"v{column} ISNULL AND NOT regexp_full_match({column}, {quote_text(NOTHING)})"
    count, line, example = grid.one(f"SELECT count(*), min(line), arg_min({column}, line) FROM grid WHERE {stray}")
    if not count:
        return []
    grid.notes.add(key, column=name, count=count, line=line, example=example)
    return [(f"{name}_text", f"if({stray}, {_text(column)}, NULL)")]
