"""Finds the dates of a table's rows, and whether they are days, weeks or months."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from core.files.queries.identifiers import quote_text
from core.files.reports.arguments import bad_choice, find
from core.files.reports.columns import ColumnProfile, first_named
from core.files.reports.queries import ReportQueries
from core.files.reports.vocabulary import mentions, role_of_name
from core.files.tables.cell_formats import MONTHS

FIRST_YEAR, LAST_YEAR = 1901, 2199  # a date outside them is a placeholder, such as 9999-12-31
MAX_DAYS = 110_000  # every day of those years
MAX_MONTH_LABELS = 240
LEAST_READABLE = 0.8  # of a column's values, for it to be one of months
NO_YEAR = 2000  # stands in for the year of months that have none
CHINESE_MONTHS = "一 二 三 四 五 六 七 八 九 十 十一 十二".split()
YEAR_FIRST = re.compile(r"(?P<year>(?:19|20)\d\d)\s*[-/.年m ]?\s*(?P<month>\w{1,9}?)月?份?")
YEAR_LAST = re.compile(r"(?P<month>\w{1,9})[-/., ]+(?P<year>(?:19|20)\d\d)")
SHORT_YEAR = re.compile(r"(?P<month>[a-z]{3,9})[-' ]+(?P<year>\d\d)")

Grain = Literal["day", "week", "month"]


@dataclass(frozen=True)
class Timeline:
    columns: tuple[str, ...]
    sql: str  # a row's date; with the grain "month", the first day of its month
    grain: Grain
    days: list[date]  # those with rows, in order
    has_year: bool = True


def find_timeline(source: ReportQueries, columns: Sequence[ColumnProfile], asked: str) -> Timeline | None:
    """Return the timeline of the column that was asked for, or else of the likeliest one."""
    candidates = sorted(columns, key=_rank)
    if not asked:
        return next(filter(None, (_read(source, column, columns) for column in candidates)), None)
    column = find(asked, {column.name: column for column in columns})
    timeline = _read(source, column, columns) if column else None
    if timeline:
        return timeline
    usable = [column.name for column in candidates if _read(source, column, columns)]
    raise bad_choice(f"date: {asked} is not a column of dates.", usable)


def read_month(text: str) -> tuple[int | None, int] | None:
    """Return the year and month of a text such as 2026-03, 2026年3月, Mar-26 or Jan."""
    text = text.strip().lower()
    for pattern in (YEAR_FIRST, YEAR_LAST, SHORT_YEAR):
        found = pattern.fullmatch(text)
        month = _month_number(found["month"]) if found else None
        if found and month:
            year = int(found["year"])
            return (year if year > 99 else 2000 + year), month
    month = _month_number(text.rstrip("月份."))
    return (None, month) if month else None


def _month_number(text: str) -> int | None:
    if text.isdecimal():
        return int(text) if 1 <= int(text) <= 12 else None
    if text in CHINESE_MONTHS:
        return CHINESE_MONTHS.index(text) + 1
    return next((number for number, name in enumerate(MONTHS, 1) if len(text) >= 3 and name.startswith(text)), None)


def _rank(column: ColumnProfile) -> tuple[bool, bool, bool, int]:
    name = column.name
    return mentions(name, "other_date"), column.role != "date", not mentions(name, "main_date"), -column.filled


def _read(source: ReportQueries, column: ColumnProfile, columns: Sequence[ColumnProfile]) -> Timeline | None:
    if column.role == "date":
        return _from_dates(source, column)
    if column.distinct > MAX_MONTH_LABELS:
        return None
    if role_of_name(column.name) == "calendar" and (column.role == "text" or mentions(column.name, "month")):
        return _from_months(source, column, columns)
    return None


def _from_dates(source: ReportQueries, column: ColumnProfile) -> Timeline | None:
    sql = column.sql if column.type == "DATE" else f"{column.sql}::DATE"
    plausible = f"year({sql}) BETWEEN {FIRST_YEAR} AND {LAST_YEAR}"
    if source.inspect(f"SELECT 1 FROM {source.table} WHERE NOT {plausible} LIMIT 1"):
        sql = f"if({plausible}, {sql}, NULL)"
    days = _days(source, sql)
    if not days:
        return None
    grain = _grain(days)
    if grain == "month":
        months = [day.replace(day=1) for day in days]
        return Timeline((column.name,), f"date_trunc('month', {sql})::DATE", "month", months)
    return Timeline((column.name,), sql, grain, days)


def _grain(days: list[date]) -> Grain:
    if len(days) == 1:
        return "day"
    all_firsts = all(day.day == 1 for day in days)
    all_lasts = all((day + timedelta(1)).day == 1 for day in days)
    if all_firsts or all_lasts:
        return "month"
    return "week" if len({day.weekday() for day in days}) == 1 else "day"


def _from_months(source: ReportQueries, column: ColumnProfile, columns: Sequence[ColumnProfile]) -> Timeline | None:
    """Return the timeline of a column of months. Bare months take their years from another column, if there is one."""
    text = f"{column.sql}::VARCHAR"
    labels = source.inspect(f"SELECT DISTINCT {text} FROM {source.table} WHERE {text} NOTNULL ORDER BY 1")
    read = {label: read_month(label) for (label,) in labels}
    months = {label: month for label, month in read.items() if month}
    if len(months) < LEAST_READABLE * len(labels):
        return None
    dated = {label: f"DATE '{year}-{month:02}-01'" for label, (year, month) in months.items() if year}
    if dated:
        return _monthly(source, (column.name,), _lookup(text, dated))
    numbers = {label: month for label, (_, month) in months.items()}
    calendars = [other for other in columns if other is not column and role_of_name(other.name) == "calendar"]
    years = first_named(calendars, "year")
    if not years:
        return _monthly(source, (column.name,), _lookup(text, _without_year(numbers)), has_year=False)
    year = f"TRY_CAST(regexp_extract({years.sql}::VARCHAR, '(19[1-9]|20\\d)\\d') AS INTEGER)"
    return _monthly(source, (years.name, column.name), f"make_date({year}, {_lookup(text, numbers)}, 1)")


def _without_year(numbers: dict[str, int]) -> dict[str, str]:
    """SQL dates for months that have no year. In Nov, Dec, Jan, the first two are of the year before."""
    present = set(numbers.values())
    first = 1
    if {1, 12} <= present:
        first = max(month for month in present if month - 1 not in present)
    dates = {}
    for label, month in numbers.items():
        year = NO_YEAR + 1 if month < first else NO_YEAR
        dates[label] = f"DATE '{year}-{month:02}-01'"
    return dates


def _lookup(text: str, values: Mapping[str, object]) -> str:
    cases = " ".join(f"WHEN {quote_text(label)} THEN {value}" for label, value in values.items())
    return f"CASE {text} {cases} END"


def _monthly(source: ReportQueries, names: tuple[str, ...], sql: str, has_year: bool = True) -> Timeline | None:
    days = _days(source, sql)
    return Timeline(names, sql, "month", days, has_year) if days else None


def _days(source: ReportQueries, sql: str) -> list[date]:
    rows = source.inspect(f"SELECT DISTINCT {sql} FROM {source.table} WHERE {sql} NOTNULL ORDER BY 1", MAX_DAYS)
    return [day for (day,) in rows]
