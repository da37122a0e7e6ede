"""Gives each column its type, and writes the finished table."""

import unicodedata
from typing import NamedTuple

from core.domain.files import Column
from core.files.queries.identifiers import quote_name, quote_text
from core.files.tables.cell_kinds import NOTHING
from core.files.tables.column_shapes import ColumnShapes, Reading, find_shapes
from core.files.tables.column_units import column_units, take_unit_notes
from core.files.tables.dates import find_dates, read_dates
from core.files.tables.durations import find_durations
from core.files.tables.error_cells import clear_errors
from core.files.tables.grid import LINE_BREAK, Grid
from core.files.tables.header import LONGEST_NAME, find_header, unique_names
from core.files.tables.non_data_rows import set_aside_non_data, set_aside_summary
from core.files.tables.notes import shorten
from core.files.tables.numbers import number_formats, proven_points, read_numbers
from core.files.tables.totals import set_aside_totals
from core.files.tables.unit_notes import is_money

COMMONEST = 6
MAX_SUMMARY = 120
MAX_CATEGORIES = 100


class _Output(NamedTuple):
    name: str
    sql: str
    unit: str = ""
    unit_column: str = ""
    errors: str = ""


def write_table(grid: Grid, target: str) -> tuple[int, tuple[Column, ...]] | None:
    """Write the grid's data to the table `target`. Return its row count and columns, or None if there is no data."""
    written, unit_notes = _keep_only_data(grid)
    if not written or not grid.rows(most=1):
        return None
    names = _column_names(grid, written)
    errors = clear_errors(grid, names)
    durations = find_durations(grid, names)
    shapes = {column: find_shapes(grid, column, name) for column, name in names.items() if column not in durations}
    readings = _readings(grid, list(shapes.values())) | durations
    if readings:
        values = ", ".join(f"({sql})::{type_} AS v{column}" for column, (sql, type_, _) in readings.items())
        grid.db.execute(f"CREATE OR REPLACE TABLE grid AS SELECT *, {values} FROM grid")
    dated = [column for column in readings if readings[column].type in ("DATE", "TIMESTAMP")]
    numeric = [column for column in readings if column not in dated]
    set_aside_totals(grid, numeric, dated, list(names.values()))

    scaled = [column for column in numeric if column in shapes and _has_scale(shapes[column])]
    units = column_units(grid, unit_notes, names, {column: readings[column] for column in numeric}, scaled)
    output = {column: _Output(name, _text(column), errors=errors.get(column, "")) for column, name in names.items()}
    for column in readings:
        output[column] = output[column]._replace(sql=f"v{column}", unit=units.get(column, ""))
    return _create_table(grid, target, _with_added_columns(grid, output, shapes, dated, list(readings)))


def _with_added_columns(
    grid: Grid, output: dict[str, _Output], shapes: dict[str, ColumnShapes], dated: list[str], typed: list[str]
) -> list[_Output]:
    """Return the columns, followed by those that keep what their numbers and dates cannot hold."""
    names, added = [column.name for column in output.values()], []
    for column in typed:
        if output[column].unit == "mixed":
            added.append(_unit_column(grid, shapes[column], names))
            output[column] = output[column]._replace(unit_column=added[-1].name)
        added += _unread_cells(grid, column, output[column].name, "stray_dates" if column in dated else "stray_numbers")
    return [*output.values(), *added]


def _keep_only_data(grid: Grid) -> tuple[list[str], list[str]]:
    """Remove the header and other rows that are not data. Return the names, and the texts that may state a unit."""
    if grid.names:
        return [shorten(name, LONGEST_NAME) for name in grid.names], list(grid.captions)
    set_aside_summary(grid)
    header = find_header(grid)
    if not header:
        return [], []
    unit_notes = take_unit_notes(grid, header)
    set_aside_non_data(grid, header)
    return header.names, unit_notes


def _has_scale(column: ColumnShapes) -> bool:
    return any(found.power for found in number_formats(column).values())


def _unit_column(grid: Grid, column: ColumnShapes, taken: list[str]) -> _Output:
    """Return an extra column with each row's currency or unit, for a column that mixes several."""
    formats = {shape.text: found for shape, found in number_formats(column).items()}
    units = list(dict.fromkeys(found.unit for found in formats.values() if found.unit))
    name = unique_names([*taken, f"{column.name}_{'currency' if all(map(is_money, units)) else 'unit'}"])[-1]
    grid.notes.add("mixed_column", column=column.name, units=", ".join(units), added=name)
    by_shape = {text: quote_text(found.unit) if found.unit else "NULL" for text, found in formats.items()}
    return _Output(name, f"if(v{column.source} NOTNULL, {column.by_shape(by_shape)}, NULL)")


def _column_names(grid: Grid, header: list[str]) -> dict[str, str]:
    """Return a unique name for each of the grid's columns that has a header or a filled cell."""
    counts = grid.one(f"SELECT {', '.join(f'count({column})' for column in grid.columns)} FROM grid")
    used = {column: name for column, name, count in zip(grid.columns, header, counts, strict=True) if name or count}
    return dict(zip(used, unique_names(list(used.values())), strict=True))


def _create_table(grid: Grid, target: str, output: list[_Output]) -> tuple[int, tuple[Column, ...]]:
    names = unique_names([column.name for column in output])
    selected = ", ".join(f"{column.sql} AS {quote_name(name)}" for name, column in zip(names, output, strict=True))
    [rows] = grid.one(f"CREATE TABLE {target} AS SELECT {selected} FROM grid")
    if grid.notes.choices:
        grid.db.execute(f'CREATE TABLE {target}_choices AS SELECT {selected}, choices.choice AS " choice" FROM choices')
    columns = []
    for (name, type_, *_), column in zip(grid.all(f"DESCRIBE {target}"), output, strict=True):
        values = _summary(grid, name, type_, column.sql)
        columns.append(Column(name, type_, values, column.unit, column.unit_column, column.errors))
    return rows, tuple(columns)


def _readings(grid: Grid, columns: list[ColumnShapes]) -> dict[str, Reading]:
    """Return how to read each column of dates or numbers.

    A column that proves the decimal mark or the order of dates settles it for the columns that are ambiguous.
    """
    dated = [(column, dates) for column in columns if (dates := find_dates(grid, column))]
    orders = {order for _, dates in dated if dates.proves_order for order in dates.readings}
    readings = {column.source: read_dates(grid, column, dates, orders) for column, dates in dated}
    undated = [column for column in columns if column.source not in readings]
    counted = [(column, found) for column in undated if (found := number_formats(column))]
    points = proven_points(pair for _, numbers in counted for pair in numbers.items())
    for column, numbers in counted:
        readings[column.source] = read_numbers(grid, column, numbers, points)
    return readings


def _text(column: str) -> str:
    return f"replace({column}, '{LINE_BREAK}', chr(10))"


def _unread_cells(grid: Grid, column: str, name: str, key: str) -> list[_Output]:
    """Return an extra column for the cells that could not be read, if there are any, so that nothing is lost."""
    stray = f"v{column} ISNULL AND NOT regexp_full_match({column}, {quote_text(NOTHING)})"
    count, line, example = grid.one(f"SELECT count(*), min(line), arg_min({column}, line) FROM grid WHERE {stray}")
    if not count:
        return []
    grid.notes.add(key, column=name, count=count, line=line, example=example)
    return [_Output(f"{name}_text", f"if({stray}, {_text(column)}, NULL)")]


def _summary(grid: Grid, name: str, type_: str, sql: str) -> str:
    """Return a column's values for the model: their range, or the commonest ones."""
    if type_ != "VARCHAR":
        least, most = grid.one(f"SELECT min({sql})::VARCHAR, max({sql})::VARCHAR FROM grid")
        return f"{least} to {most}" if least != most else least or ""
    found = grid.all(
        f"""SELECT {sql} AS x, min(line) FROM grid WHERE x NOTNULL GROUP BY x
        ORDER BY count(*) DESC, min(line) LIMIT {MAX_CATEGORIES + 1}"""
    )
    if len(found) <= MAX_CATEGORIES:
        _note_near_duplicates(grid, name, found)
    shown = [shorten(value) for value, _ in found[:COMMONEST]]
    while len(", ".join(shown)) > MAX_SUMMARY - len(", …"):
        shown.pop()
    if len(shown) < len(found):
        shown.append("…")
    return ", ".join(shown)


def _note_near_duplicates(grid: Grid, name: str, categories: list[tuple[str, int]]) -> None:
    """Warn of values that differ only in case, spacing or a final dot: North and north would split a total."""
    seen: dict[str, str] = {}
    for value, line in categories:
        folded = "".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".。")
        if len(folded) > 1 and seen.setdefault(folded, value) != value:
            grid.notes.add("near_twins", column=name, first=seen[folded], example=value, line=line)
            return
