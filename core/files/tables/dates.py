"""Reads a column as dates."""

import re
from dataclasses import dataclass

from core.files.tables.cell_formats import MONTHS, Moment, moment
from core.files.tables.column_shapes import ColumnShapes, Reading
from core.files.tables.grid import Grid

DATE_NAME = re.compile(r"(?i:(\b|_)(date|datum)(\b|_))|[a-z]Date$|日期")
CENTURY_TURNS = 69  # a two-digit year from here on is of the 1900s
SERIALS = (20_000, 60_000)  # Excel's day numbers for 1954 to 2064


@dataclass(frozen=True)
class Dates:
    readings: dict[str, Reading]  # by the order of fields, likeliest first; more than one if the column leaves it open
    telling: bool = False  # its cells prove the order


def find_dates(grid: Grid, column: ColumnShapes) -> Dates | None:
    moments = {shape.text: found for shape in column.shapes if (found := moment(shape.text))}
    if not column.mostly([shape for shape in column.shapes if shape.text in moments]):
        return _from_numbers(grid, column)
    type_ = "TIMESTAMP" if any(found.time for found in moments.values()) else "DATE"
    fields = {field for found in moments.values() for field in found.day}
    orders = ["dmy", "mdy", "ymd"][: 3 if "C" in fields else 2 if "A" in fields else 1]
    readings, scores = {}, {}
    for order in orders:
        sql = column.by_shape({text: _value(column.cell, found, order, type_) for text, found in moments.items()})
        readings[order] = Reading(sql, type_)
        scores[order] = _score(grid, column, sql)
    most = max(score[0] for score in scores.values())
    if 2 * most < sum(shape.cells for shape in column.shapes):
        return None
    if offset := next((s for s in column.shapes if s.text in moments and moments[s.text].offset), None):
        grid.notes.add("offset", column=column.name, example=offset.example)
    best = sorted((order for order in orders if scores[order][0] == most), key=scores.__getitem__, reverse=True)
    if "dmy" in best and all("." in text[:3] for text, found in moments.items() if "A" in found.day):
        best = ["dmy"]  # nobody puts the month first with dots
    elif best[0] != "ymd" and "ymd" in best:
        best.remove("ymd")
    return Dates({order: readings[order] for order in best}, len(best) == 1 < len(orders))


def read_dates(grid: Grid, column: ColumnShapes, dates: Dates, elsewhere: set[str]) -> Reading:
    if len(settled := elsewhere & dates.readings.keys()) == 1:
        return dates.readings[settled.pop()]
    (order, reading), *others = dates.readings.items()
    if others:
        differing = f"FROM grid WHERE {reading.sql} != {others[0][1].sql} LIMIT 1"
        for line, example, day in grid.all(f"SELECT line, {column.cell}, ({reading.sql})::DATE {differing}"):
            grid.notes.add(order, column=column.name, example=example, line=line, date=day)
    return reading


def _score(grid: Grid, column: ColumnShapes, sql: str) -> tuple[int, bool, int]:
    """Cells that are valid. Then, as real dates tend to: all on the first of a month, or close together."""
    cells = f"SELECT {column.source}, count(*) AS cells FROM grid GROUP BY ALL"
    valid, firsts, span = grid.one(
        f"""SELECT sum(cells) FILTER (x NOTNULL), bool_and(day(x) = 1), max(x) - min(x)
        FROM (SELECT ({sql})::DATE AS x, cells FROM ({cells}))"""
    )
    return valid or 0, bool(firsts), -(span or 0)


def _value(cell: str, found: Moment, order: str, type_: str) -> str:
    def part(where: slice) -> str:
        return f"substr({cell}, {where.start + 1}, {where.stop - where.start})"

    # With a four-digit year last, the year cannot come first.
    names = dict(zip("ABC", order if "C" in found.day or order != "ymd" else "dmy", strict=True))
    day = {names.get(field, field): part(where) for field, where in found.day.items()}
    year = day.get("Y") or f"if({day['y']} >= '{CENTURY_TURNS}', '19', '20') || {day['y']}"
    month = day.get("m") or f"list_position({[name[:3] for name in MONTHS]}, lower(left({day['b']}, 3)))"
    text = f"{year} || '-' || {month} || '-' || {day['d']}"
    if found.time:
        hour, minute, second, *_ = *map(part, found.time), "'00'"
        if found.half:
            hour = f"(TRY_CAST({hour} AS INTEGER) % 12 + {12 * (found.half == 'pm')})"
        text += f" || ' ' || {hour} || ':' || {minute} || ':' || {second}"
    return f"TRY_CAST({text} AS {type_})"


def _from_numbers(grid: Grid, column: ColumnShapes) -> Dates | None:
    """20240105 and Excel's 45296 are dates only under a name that says so."""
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
    if _score(grid, column, sql)[0] < sum(shape.cells for shape in column.shapes):
        return None
    if texts == {"9" * 5}:
        [day] = grid.one(f"SELECT {sql} FROM grid WHERE line = {first.line}")
        grid.notes.add("serials", column=column.name, example=first.example, line=first.line, date=day)
    return Dates({"ymd": Reading(sql, "DATE")})
