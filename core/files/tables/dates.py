"""Reads a column as dates."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from core.files.tables.cell_formats import MONTHS, DateFormat, date_format
from core.files.tables.column_shapes import ColumnShapes, Reading
from core.files.tables.grid import Grid

DATE_NAME = re.compile(r"(?i:(\b|_)(date|datum)(\b|_))|[a-z]Date$|日期")
CENTURY_PIVOT = 69  # a two-digit year from here on is of the 1900s
SERIALS = (20_000, 60_000)  # Excel's day numbers for 1954 to 2064


@dataclass(frozen=True)
class DateReadings:
    readings: dict[str, Reading]  # by the order of fields, likeliest first; more than one if the column leaves it open
    proves_order: bool = False


class _Score(NamedTuple):
    """How plausible one order of fields is. Real dates tend to start a month, or to lie close together."""

    valid: int
    all_first_of_month: bool
    closeness: int


def find_dates(grid: Grid, column: ColumnShapes) -> DateReadings | None:
    """Return the ways to read the column as dates, or None if most of its cells are no dates."""
    formats = {shape.text: found for shape in column.shapes if (found := date_format(shape.text))}
    dated = [shape for shape in column.shapes if shape.text in formats]
    if not column.mostly(dated):
        return _from_numbers(grid, column)
    type_ = "TIMESTAMP" if any(found.time for found in formats.values()) else "DATE"
    readings = {}
    for order in _possible_orders(formats):
        by_shape = {text: _date_sql(column.cell, found, order, type_) for text, found in formats.items()}
        readings[order] = Reading(column.by_shape(by_shape), type_)
    scores = {order: _score(grid, column, reading.sql) for order, reading in readings.items()}
    if 2 * max(scores.values()).valid < column.cell_count:
        return None
    for shape in dated:
        if formats[shape.text].offset:
            grid.notes.add("offset", column=column.name, example=shape.example)
            break
    best = _best_orders(scores, formats)
    return DateReadings({order: readings[order] for order in best}, proves_order=len(best) == 1 < len(readings))


def _possible_orders(formats: dict[str, DateFormat]) -> list[str]:
    fields = {field for found in formats.values() for field in found.day}
    if "C" in fields:  # as in 01/02/03
        return ["dmy", "mdy", "ymd"]
    return ["dmy", "mdy"] if "A" in fields else ["dmy"]


def _best_orders(scores: dict[str, _Score], formats: dict[str, DateFormat]) -> list[str]:
    """Return the orders that give the most valid dates, likeliest first."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    best = [order for order in ranked if scores[order].valid == scores[ranked[0]].valid]
    if "dmy" in best and all("." in text[:3] for text, found in formats.items() if "A" in found.day):
        return ["dmy"]  # nobody puts the month first with dots
    if "ymd" in best[1:]:
        best.remove("ymd")
    return best


def read_dates(grid: Grid, column: ColumnShapes, dates: DateReadings, elsewhere: set[str]) -> Reading:
    """Choose the order that other columns prove (`elsewhere`), or else the likeliest, with a warning."""
    settled = elsewhere & dates.readings.keys()
    if len(settled) == 1:
        return dates.readings[settled.pop()]
    (order, reading), *others = dates.readings.items()
    if others:
        differing = f"FROM grid WHERE {reading.sql} != {others[0][1].sql} LIMIT 1"
        for line, example, day in grid.all(f"SELECT line, {column.cell}, ({reading.sql})::DATE {differing}"):
            grid.notes.add(order, column=column.name, example=example, line=line, date=day)
    return reading


def _score(grid: Grid, column: ColumnShapes, sql: str) -> _Score:
    cells = f"SELECT {column.source}, count(*) AS cells FROM grid GROUP BY ALL"
    valid, firsts, span = grid.one(
        f"""SELECT sum(cells) FILTER (x NOTNULL), bool_and(day(x) = 1), max(x) - min(x)
        FROM (SELECT ({sql})::DATE AS x, cells FROM ({cells}))"""
    )
    return _Score(valid or 0, bool(firsts), -(span or 0))


def _date_sql(cell: str, found: DateFormat, order: str, type_: str) -> str:
    def part(where: slice) -> str:
        return f"substr({cell}, {where.start + 1}, {where.stop - where.start})"

    # With a four-digit year last, the year cannot come first.
    names = dict(zip("ABC", order if "C" in found.day or order != "ymd" else "dmy", strict=True))
    day = {names.get(field, field): part(where) for field, where in found.day.items()}
    year = day.get("Y") or f"if({day['y']} >= '{CENTURY_PIVOT}', '19', '20') || {day['y']}"
    month = day.get("m") or f"list_position({[name[:3] for name in MONTHS]}, lower(left({day['b']}, 3)))"
    text = f"{year} || '-' || {month} || '-' || {day['d']}"
    if found.time:
        hour, minute, second, *_ = *map(part, found.time), "'00'"
        if found.half:
            hour = f"(TRY_CAST({hour} AS INTEGER) % 12 + {12 * (found.half == 'pm')})"
        text += f" || ' ' || {hour} || ':' || {minute} || ':' || {second}"
    return f"TRY_CAST({text} AS {type_})"


def _from_numbers(grid: Grid, column: ColumnShapes) -> DateReadings | None:
    """Read 20240105 or Excel's 45296 as dates, but only in a column whose name says that it holds dates."""
    if not column.shapes or not DATE_NAME.search(column.name):
        return None
    first, texts = column.shapes[0], {shape.text for shape in column.shapes}
    serial = f"TRY_CAST({column.cell} AS INTEGER)"
    if texts == {"9" * 8}:
        sql = f"try_strptime({column.cell}, '%Y%m%d')::DATE"
    elif texts == {"9" * 5}:
        sql = f"if({serial} BETWEEN {SERIALS[0]} AND {SERIALS[1]}, DATE '1899-12-30' + {serial}, NULL)"
    else:
        return None
    if _score(grid, column, sql).valid < column.cell_count:
        return None
    if texts == {"9" * 5}:
        [day] = grid.one(f"SELECT {sql} FROM grid WHERE line = {first.line}")
        grid.notes.add("serials", column=column.name, example=first.example, line=first.line, date=day)
    return DateReadings({"ymd": Reading(sql, "DATE")})
