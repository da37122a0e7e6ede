"""Notes on a report's period: how complete it is, and what it is compared with."""

from datetime import date

from core.files.reports import formats
from core.files.reports.periods import DateRange, Period, data_span, days_of, months_of
from core.files.reports.scope import ReportScope
from core.files.reports.timeline import Timeline
from core.files.reports.totals import Totals
from core.files.reports.translator import ReportTranslator

MAX_LISTED = 5
FEW_ROWS = 3
LONG_HISTORY = 31  # days
DAYS_FOR_A_ROUTINE = 10  # two working weeks show on which weekdays there are never rows


def period_notes(scope: ReportScope, totals: Totals, t: ReportTranslator, is_explained: bool) -> list[str]:
    """Return the notes. With `is_explained`, the report says elsewhere why it has no period before."""
    if not scope.period:
        return [t("note.no_dates")]
    period, timeline = scope.period, scope.period.timeline
    if len(timeline.days) == 1:
        return [t("note.one_month" if timeline.grain == "month" else "note.one_day")]
    notes = []
    if scope.asked_period == "week" and timeline.grain == "month":
        notes.append(t("note.months_only"))
    if not timeline.has_year:
        notes.append(t("note.no_year"))
    if period.covered != period.span:
        notes.append(t("note.incomplete", covered=formats.span_text(period.covered, timeline, t)))
    if period.before or not is_explained:
        notes += _comparison_notes(period, timeline, totals.is_compared, t)
    notes += _gap_notes(period, timeline, totals.is_compared, t)
    return notes


def few_rows_note(period: Period | None, rows: int, t: ReportTranslator) -> str:
    """Return a warning if a week of a long table has too few rows to say much, or else ""."""
    if not (period and period.kind == "week" and period.timeline.grain == "day"):
        return ""
    is_thin = rows <= FEW_ROWS and data_span(period.timeline).length > LONG_HISTORY
    return t("note.few_rows", rows=t("row_count", count=rows)) if is_thin else ""


def _comparison_notes(period: Period, timeline: Timeline, is_compared: bool, t: ReportTranslator) -> list[str]:
    if period.kind == "all":
        return []
    if period.before is None:
        return [t("note.no_history")]
    before = formats.span_text(period.before, timeline, t)
    if not is_compared:
        return [t("note.empty_before", before=before)]
    if period.is_like_for_like:
        return [t("note.like_for_like", before=before)]
    if timeline.grain == "week":
        now, earlier = (sum(map(span.holds, timeline.days)) for span in (period.span, period.before))
        if now != earlier:
            return [t("note.uneven_weeks", now=now, before=earlier)]
    return []


def _gap_notes(period: Period, timeline: Timeline, is_compared: bool, t: ReportTranslator) -> list[str]:
    spans = {"note.gaps": period.covered}
    if is_compared and period.before:
        spans["note.gaps_before"] = period.before
    notes, present = [], set(timeline.days)
    for key, span in spans.items():
        if timeline.grain == "month":
            missing = [formats.month_text(day, timeline, t) for day in months_of(span) if day not in present]
        else:
            missing = [formats.day_text(day, t) for day in _working_days(span, timeline) if day not in present]
        if missing:
            unit = t("months" if timeline.grain == "month" else "days", count=len(missing))
            notes.append(t(key, length=unit, dates=t.listed(missing, MAX_LISTED)))
    return notes


def _working_days(span: DateRange, timeline: Timeline) -> list[date]:
    """Return the days on which rows are to be expected."""
    if timeline.grain == "day" and len(timeline.days) < DAYS_FOR_A_ROUTINE:
        return days_of(span)
    weekdays = {day.weekday() for day in timeline.days}
    return [day for day in days_of(span) if day.weekday() in weekdays]
