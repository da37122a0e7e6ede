"""The period that a report covers, and the one that it is compared with."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from core.domain.errors import ToolError
from core.files.queries.result_text import one_line
from core.files.reports.timeline import FIRST_YEAR, LAST_YEAR, Timeline, read_month

Kind = Literal["week", "month", "all", "range"]

KINDS: dict[Kind, re.Pattern[str]] = {
    "week": re.compile(r"|((this|last|latest|current)[ _])?week(ly)?|(本|上|这|每|最近一)?周报?"),
    "month": re.compile(r"((this|last|latest|current)[ _])?month(ly)?|(本|上个?|这个|每|最近一个)?月[报度]?"),
    "all": re.compile(r"all([ _](time|data))?|everything|全部|所有"),
}
DAY = re.compile(r"(?<!\d)(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)|(\d\d)(\d\d))(?!\d)")
SEPARATOR = re.compile(r"\s+(?:to|and|-)\s+|\.\.+|[,，~～–—至到]")
LEAST_COVERED = 0.8  # of the period before; a comparison with less of it would mislead
ONE_DAY = timedelta(1)


@dataclass(frozen=True)
class DateRange:
    first: date
    last: date

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def is_whole_months(self) -> bool:
        return self.first.day == 1 and self.last == month_end(self.last)

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last

    def condition(self, timeline: Timeline) -> str:
        return f"{timeline.sql} BETWEEN '{self.first}' AND '{self.last}'"


@dataclass(frozen=True)
class Period:
    timeline: Timeline
    kind: Kind
    span: DateRange
    covered: DateRange  # the part of it that lies between the data's first and last dates
    before: DateRange | None = None  # None when the data does not reach back that far
    is_like_for_like: bool = False  # `before` was cut to as many days as `covered` has

    @property
    def before_key(self) -> str:
        """The key of the words for the period before, such as "the week before"."""
        return f"before.{self.kind}_part" if self.is_like_for_like else f"before.{self.kind}"


def read_period(written: str) -> Kind | DateRange:
    text = written.strip(" \"'[]()").lower()
    for kind, pattern in KINDS.items():
        if pattern.fullmatch(text):
            return kind
    try:
        spans = _days_in(text) or [_month_or_year(part) for part in SEPARATOR.split(text)]
    except ValueError:
        spans = []
    if not 1 <= len(spans) <= 2 or not all(FIRST_YEAR <= span.first.year <= LAST_YEAR for span in spans):
        choices = "week, month, all, or two dates such as 2026-03-02 to 2026-03-08"
        raise ToolError(f"period: cannot read {one_line(written, 80)}. Use {choices}.")
    return DateRange(min(span.first for span in spans), max(span.last for span in spans))


def _days_in(text: str) -> list[DateRange]:
    days = [date(*(int(part) for part in parts if part)) for parts in DAY.findall(text)]
    if len(days) == 1 and SEPARATOR.search(text):
        raise ValueError("the second date is not readable")
    return [DateRange(day, day) for day in days]


def _month_or_year(text: str) -> DateRange:
    text = text.strip(" \"'年")
    if re.fullmatch(r"\d{4}", text):
        return DateRange(date(int(text), 1, 1), date(int(text), 12, 31))
    year, month = read_month(text) or (None, 0)
    if year is None:
        raise ValueError("not a month of a year")
    return _months_around(DateRange(date(year, month, 1), date(year, month, 1)))


def choose_period(asked: Kind | DateRange, timeline: Timeline, latest: date) -> Period:
    """Return the period that was asked for. A week or a month is the one that holds `latest`."""
    data = data_span(timeline)
    kind, span = _named_span(asked, timeline, data, latest)
    if timeline.grain == "month":
        span = _months_around(span)
    if timeline.grain == "week":  # one date stands for the days around it
        data = DateRange(data.first - timedelta(6), data.last + timedelta(6))
    covered = DateRange(max(span.first, data.first), min(span.last, data.last))
    if kind == "all":
        return Period(timeline, kind, span, covered)
    before = same_part_before(Period(timeline, kind, span, covered))
    days_in_data = (before.last - max(before.first, data.first)).days + 1
    if days_in_data < LEAST_COVERED * before.length:
        return Period(timeline, kind, span, covered)
    return Period(timeline, kind, span, covered, before, covered != span)


def same_part_before(period: Period) -> DateRange:
    """Return the period before, cut at each end as the data cuts this one."""
    span, covered = period.span, period.covered
    before = _span_before(span)
    if covered == span or covered.length < 1:
        return before
    if period.timeline.grain == "month":
        months = len(months_of(span))
        return DateRange(add_months(covered.first, -months), month_end(add_months(covered.last, -months)))
    last = before.last
    if covered.last < span.last:
        last = min(last, before.first + (covered.last - span.first))
    return DateRange(min(last, before.first + (covered.first - span.first)), last)


def _named_span(asked: Kind | DateRange, timeline: Timeline, data: DateRange, latest: date) -> tuple[Kind, DateRange]:
    if isinstance(asked, DateRange):
        if asked == _months_around(DateRange(asked.first, asked.first)):
            return "month", asked
        is_week = asked.length == 7 and asked.first.weekday() == 0 and timeline.grain != "month"
        return "week" if is_week else "range", asked
    if asked == "all" or len(timeline.days) == 1:
        return "all", data
    if asked == "month" or timeline.grain == "month":
        return "month", _months_around(DateRange(latest, latest))
    monday = latest - timedelta(latest.weekday())
    return "week", DateRange(monday, monday + timedelta(6))


def last_step(timeline: Timeline, day: date) -> DateRange:
    """Return the day, week or month of the timeline that holds this day."""
    if timeline.grain == "day":
        return DateRange(day, day)
    return _named_span(timeline.grain, timeline, data_span(timeline), day)[1]


def _span_before(span: DateRange) -> DateRange:
    if span.is_whole_months:
        return DateRange(add_months(span.first, -len(months_of(span))), span.first - ONE_DAY)
    return DateRange(span.first - timedelta(span.length), span.first - ONE_DAY)


def _months_around(span: DateRange) -> DateRange:
    return DateRange(span.first.replace(day=1), month_end(span.last))


def add_months(day: date, months: int) -> date:
    """Return the first day of the month that many months away."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def month_end(day: date) -> date:
    return add_months(day, 1) - ONE_DAY


def days_of(span: DateRange) -> list[date]:
    return [span.first + timedelta(offset) for offset in range(span.length)]


def months_of(span: DateRange) -> list[date]:
    later = (span.last.year - span.first.year) * 12 + span.last.month - span.first.month
    return [add_months(span.first, offset) for offset in range(later + 1)]


def data_span(timeline: Timeline) -> DateRange:
    """From the table's first date to its last."""
    span = DateRange(timeline.days[0], timeline.days[-1])
    return _months_around(span) if timeline.grain == "month" else span
