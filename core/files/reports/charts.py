"""The trend chart and the breakdown chart of a report."""

import math
from datetime import date, timedelta

from core.files.queries.chart_data import Plot, Series
from core.files.queries.plot import draw_png
from core.files.queries.result_text import one_line
from core.files.reports import formats
from core.files.reports.job import ChartImage
from core.files.reports.periods import DateRange, Period, add_months, data_span, days_of, month_end, months_of
from core.files.reports.queries import ReportQueries
from core.files.reports.scope import ReportScope
from core.files.reports.tables import shown_groups
from core.files.reports.timeline import Timeline
from core.files.reports.totals import Breakdown, Total
from core.files.reports.translator import ReportTranslator

MAX_DAILY_POINTS = 92  # a longer period is drawn by month
MAX_POINTS = 4000  # more than the months of all the years that a timeline allows
HISTORY_MONTHS = 13  # as far back as the same month of the year before
HISTORY_DAYS = {"day": 28, "week": 91}
FEWEST_RECENT_DATES = 7  # with fewer in those days, the months are drawn
LIGHT_GREY = "#b4bac3"


def trend_chart(source: ReportQueries, scope: ReportScope, is_compared: bool, t: ReportTranslator) -> ChartImage | None:
    """Return the measure over the period. A period with one date is shown with the dates before it."""
    timeline, period = scope.timeline, scope.period
    if not (timeline and period):
        return None
    span = _trend_span(period, timeline)
    if sum(map(span.holds, timeline.days)) < 2:
        return None
    by_month = timeline.grain == "month" or span.length > MAX_DAILY_POINTS
    points = _points(span, timeline, by_month)
    values = _values(source, scope, timeline, span, by_month)
    series = [Series("", values)]
    step = "month" if by_month else timeline.grain
    if is_compared and period.before and (span, step) == (period.covered, "day"):
        earlier = _values(source, scope, timeline, period.before, by_month)
        earlier = (earlier + [math.nan] * len(points))[: len(points)]
        series = _compared(values, earlier, period, t)
    labels = [_label(point, span, timeline, by_month, t) for point in points]
    title = t(f"chart.{step}", measure=_measure_name(scope), period=formats.span_text(span, timeline, t))
    title += _incomplete_months(span, timeline, step, t)
    return _picture("trend", Plot("line", labels, _places(labels), series, ""), title)


def breakdown_chart(breakdown: Breakdown, total: Total, scope: ReportScope, t: ReportTranslator) -> ChartImage:
    groups = shown_groups(breakdown, total, t)
    now = [float(group.now) for group in groups]
    series = [Series("", now)]
    if total.before is not None and scope.period:
        series = _compared(now, [float(group.before) for group in groups], scope.period, t)
    labels = [one_line(group.label or "", 60) for group in groups]
    title = t("chart.breakdown", measure=_measure_name(scope), column=one_line(breakdown.column, 30))
    if scope.period and scope.timeline:
        title += f" · {formats.span_text(scope.period.covered, scope.timeline, t)}"
    return _picture("breakdown", Plot("bar", labels, _places(labels), series, ""), title)


def _trend_span(period: Period, timeline: Timeline) -> DateRange:
    span = period.covered
    if sum(map(span.holds, timeline.days)) > 1:
        return span
    first = add_months(span.last, 1 - HISTORY_MONTHS)
    if timeline.grain in HISTORY_DAYS:
        recent = DateRange(span.last - timedelta(HISTORY_DAYS[timeline.grain] - 1), span.last)
        if sum(map(recent.holds, timeline.days)) >= FEWEST_RECENT_DATES:
            first = recent.first
    return DateRange(max(min(first, span.first), data_span(timeline).first), span.last)


def _points(span: DateRange, timeline: Timeline, by_month: bool) -> list[date]:
    if by_month:
        return months_of(span)
    if timeline.grain == "week":
        return [day for day in days_of(span) if day.weekday() == timeline.days[0].weekday()]
    return days_of(span)


def _values(
    source: ReportQueries, scope: ReportScope, timeline: Timeline, span: DateRange, by_month: bool
) -> list[float]:
    """Return the total at each point. A point with no rows at all is a gap, or a zero if most points have none."""
    point, known = timeline.sql, set(timeline.days)
    if by_month and timeline.grain != "month":
        point, known = f"date_trunc('month', {point})::DATE", {day.replace(day=1) for day in known}
    rows = source.rows(
        f"SELECT {point} AS date, {scope.measure.total} AS total FROM {source.table} "
        f"WHERE {scope.rows(span.condition(timeline))} GROUP BY 1 ORDER BY 1",
        MAX_POINTS,
    )
    totals = {day: float(total or 0) for day, total in rows}
    points = _points(span, timeline, by_month)
    is_sparse = 2 * len(known.intersection(points)) < len(points)
    return [totals.get(day, 0) if is_sparse or day in known else math.nan for day in points]


def _label(point: date, span: DateRange, timeline: Timeline, by_month: bool, t: ReportTranslator) -> str:
    if not by_month:
        return formats.day_text(point, t, "tick")
    form = "month" if span.first.year == span.last.year or not timeline.has_year else "month_year"
    return formats.day_text(point, t, form)


def _incomplete_months(span: DateRange, timeline: Timeline, step: str, t: ReportTranslator) -> str:
    """Names the months at the ends of a line that are low only because the span cuts them."""
    if step != "month":
        return ""
    cut = [month for month in months_of(span) if not (span.holds(month) and span.holds(month_end(month)))]
    names = [_label(month, span, timeline, True, t) for month in cut]
    return t("chart.partial", months=t.listed(names)) if names else ""


def _compared(now: list[float], before: list[float], period: Period, t: ReportTranslator) -> list[Series]:
    suffix = "_part" if period.is_like_for_like else ""
    earlier = t(f"before.{period.kind}{suffix}").removeprefix("the ").capitalize()
    return [Series(t(f"now.{period.kind}"), now), Series(earlier, before, LIGHT_GREY)]


def _places(labels: list[str]) -> list[float]:
    return [float(place) for place in range(len(labels))]


def _measure_name(scope: ReportScope) -> str:
    name = one_line(scope.measure.name, 30)
    return name[:1].upper() + name[1:]


def _picture(name: str, plot: Plot, title: str) -> ChartImage:
    png, font_warning = draw_png(plot, title)
    return ChartImage(name, png, bool(font_warning))
