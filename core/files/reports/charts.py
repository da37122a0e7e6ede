"""The trend chart and the breakdown chart of a report."""

import math
import re
from datetime import date, timedelta

from core.files.queries.chart_data import Plot, Series
from core.files.queries.plot import draw_png
from core.files.queries.result_text import one_line
from core.files.reports import formats
from core.files.reports.job import ChartImage
from core.files.reports.measures import Measure
from core.files.reports.periods import DateRange, Period, add_months, data_span, days_of, month_end, months_of
from core.files.reports.scope import ReportScope
from core.files.reports.tables import shown_groups
from core.files.reports.timeline import Grain, Timeline
from core.files.reports.totals import Breakdown
from core.files.reports.translator import ReportTranslator

MAX_DAILY_POINTS = 92  # a longer period is drawn by month
MAX_POINTS = 4000  # more than the months of all the years that a timeline allows
HISTORY_MONTHS = 13  # as far back as the same month of the year before
HISTORY_DAYS = {"day": 28, "week": 91}
FEWEST_RECENT_DATES = 7  # with fewer in those days, the months are drawn
LONGEST_NAME = 60  # characters of a chart's file name
LIGHT_GREY = "#b4bac3"


def trend_chart(scope: ReportScope, is_compared: bool, t: ReportTranslator) -> ChartImage | None:
    """Return the measure over the period. A period with one date is shown with the dates before it."""
    if not scope.period:
        return None
    period, timeline = scope.period, scope.period.timeline
    span = _trend_span(period.covered, timeline)
    if sum(map(span.holds, timeline.days)) < 2:
        return None
    step: Grain = "month" if span.length > MAX_DAILY_POINTS and not scope.is_level(scope.measure) else timeline.grain
    values = _values(scope, timeline, span, step)
    series = [Series("", list(values.values()))]
    if is_compared and period.before and (span, step) == (period.covered, "day"):
        earlier = [*_values(scope, timeline, period.before, step).values(), *[math.nan] * len(values)]
        series = _compared(series[0].values, earlier[: len(values)], period, t)
    title = t(f"chart.{step}", measure=_name(scope.measure), period=formats.span_text(span, timeline, t))
    form = "tick"
    if step == "month":
        form = "month_year" if timeline.has_year and span.first.year != span.last.year else "month"
        # A month at the end of the line may be low only because the span cuts it.
        cut = [month for month in values if not (span.holds(month) and span.holds(month_end(month)))]
        if cut:
            title += t("chart.partial", months=t.listed([formats.day_text(month, t, form) for month in cut]))
    return _picture("line", [formats.day_text(point, t, form) for point in values], series, title)


def breakdown_chart(breakdown: Breakdown, period: Period | None, t: ReportTranslator) -> ChartImage:
    total, groups = breakdown.total, shown_groups(breakdown, t)
    now = [float(group.now) for group in groups]
    series = [Series("", now)]
    title = t("chart.breakdown", measure=_name(total.measure), column=one_line(breakdown.column, 30))
    if period:
        title += f" · {formats.span_text(period.covered, period.timeline, t)}"
        if total.before is not None:
            series = _compared(now, [float(group.before) for group in groups], period, t)
    return _picture("bar", [one_line(group.label, 60) for group in groups], series, title)


def _trend_span(span: DateRange, timeline: Timeline) -> DateRange:
    if sum(map(span.holds, timeline.days)) > 1:
        return span
    first = add_months(span.last, 1 - HISTORY_MONTHS)
    if timeline.grain in HISTORY_DAYS:
        recent = DateRange(span.last - timedelta(HISTORY_DAYS[timeline.grain] - 1), span.last)
        if sum(map(recent.holds, timeline.days)) >= FEWEST_RECENT_DATES:
            first = recent.first
    return DateRange(max(min(first, span.first), data_span(timeline).first), span.last)


def _values(scope: ReportScope, timeline: Timeline, span: DateRange, step: Grain) -> dict[date, float]:
    """Return the total at each point. A point with no rows at all is a gap, or a zero if most points have none."""
    points = months_of(span) if step == "month" else days_of(span)
    if step == "week":
        points = [day for day in points if day.weekday() == timeline.days[0].weekday()]
    point, known = timeline.sql, set(timeline.days)
    if step != timeline.grain:
        point, known = f"date_trunc('month', {point})::DATE", {day.replace(day=1) for day in known}
    rows = scope.source.rows(
        f"SELECT {point} AS date, {scope.measure.total} AS total FROM {scope.source.table} "
        f"WHERE {scope.rows(span.condition(timeline))} GROUP BY 1 ORDER BY 1",
        MAX_POINTS,
    )
    totals = {day: float(total or 0) for day, total in rows}
    is_sparse = 2 * len(known.intersection(points)) < len(points)
    return {day: totals.get(day, 0) if is_sparse or day in known else math.nan for day in points}


def _compared(now: list[float], before: list[float], period: Period, t: ReportTranslator) -> list[Series]:
    earlier = t(period.before_key).removeprefix("the ").capitalize()
    return [Series(t(f"now.{period.kind}"), now), Series(earlier, before, LIGHT_GREY)]


def _name(measure: Measure) -> str:
    name = one_line(measure.name, 30)
    return name[:1].upper() + name[1:]


def _picture(kind: str, labels: list[str], series: list[Series], title: str) -> ChartImage:
    png, font_warning = draw_png(Plot(kind, labels, list(range(len(labels))), series, ""), title)
    name = " ".join(re.sub(r"[^\w–-]", " ", title).split())[:LONGEST_NAME].strip()
    return ChartImage(name, png, bool(font_warning))
