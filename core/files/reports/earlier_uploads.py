"""Takes the period before from earlier uploads, when the table itself lacks it.

Each day of that period comes from exactly one upload, so exports that overlap are never counted twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath

from core.files.column_changes import ColumnChanges, column_changes
from core.files.queries.identifiers import quote_name, quote_text
from core.files.reports import formats
from core.files.reports.columns import ColumnProfile
from core.files.reports.conditions import uses
from core.files.reports.job import Upload
from core.files.reports.periods import (
    LEAST_COVERED,
    DateRange,
    Period,
    add_months,
    choose_period,
    data_span,
    days_of,
    same_part_before,
)
from core.files.reports.scope import ReportScope
from core.files.reports.timeline import Timeline, find_timeline
from core.files.reports.translator import ReportTranslator, as_text

MAX_UPLOADS = 8  # opened for one report: a week of daily files, and one more
MAX_LISTED = 5
STRAY_SHARE = 0.2  # fewer rows before the period than this share of its own are late entries, not a history

RowsByDay = dict[date, int]


@dataclass(frozen=True)
class Comparison:
    scope: ReportScope  # reading the earlier uploads too, if they are used
    note: str = ""  # which uploads are used, or why none could be


def candidates(scope: ReportScope, own: Upload, earlier: Sequence[Upload]) -> list[Upload]:
    """Return the uploads that may hold the period before, newest first. There are none if the table holds it."""
    period = scope.period
    if not (earlier and period and period.timeline.has_year) or scope.asked_period == "all":
        return []
    if len(period.timeline.days) == 1:  # the other uploads will show whether it stands for a day, a week or a month
        wanted = DateRange(add_months(period.span.first, -1), period.span.first)
    else:
        wanted = same_part_before(period)
        if data_span(period.timeline).first <= wanted.first and not _has_only_strays(scope, period):
            return []
    found = []
    for upload in earlier:
        is_related = upload.file == own.file or column_changes(upload.table, own.table).is_related
        if is_related and _may_hold(upload, wanted, period.timeline):
            found.append(upload)
    return found[:MAX_UPLOADS]


def _has_only_strays(scope: ReportScope, period: Period) -> bool:
    [(older, current)] = scope.source.inspect(
        f"SELECT count(*) FILTER ({period.timeline.sql} < '{period.span.first}'), "
        f"count(*) FILTER ({scope.in_period}) FROM {scope.source.table}"
    )
    return bool(older < STRAY_SHARE * current)


def _may_hold(upload: Upload, span: DateRange, timeline: Timeline) -> bool:
    """Judge by the stored range of its dates, so that most uploads need not be opened."""
    for column in upload.table.columns:
        if column.name.lower() == timeline.columns[0].lower() and column.type in ("DATE", "TIMESTAMP"):
            first, last = column.values[:10], column.values.rpartition(" to ")[2][:10]
            return first <= str(span.last) and str(span.first) <= last
    return True


def compare(scope: ReportScope, own: Upload, uploads: Sequence[Upload], t: ReportTranslator) -> Comparison:
    """Return the scope with the period before, if the uploads cover enough of it. They must be in its database."""
    usable, obstacles = [], []
    for upload in uploads:
        changes = column_changes(upload.table, own.table)
        obstacle = _obstacle(scope, changes, upload.file == own.file, t)
        if obstacle:
            obstacles.append(t("earlier.not_comparable", upload=_title(upload, t), obstacle=obstacle))
        else:
            usable.append(upload)
    comparison = _Join(scope, own, t).run(usable) if usable else Comparison(scope)
    if comparison.note or not (obstacles and scope.period):
        return comparison
    has_its_own = scope.period.before and not _has_only_strays(scope, scope.period)
    return comparison if has_its_own else _no_comparison(scope, obstacles[0])


def _no_comparison(scope: ReportScope, why: str) -> Comparison:
    period = scope.period and replace(scope.period, before=None, is_like_for_like=False)
    return Comparison(replace(scope, period=period), why)


def _obstacle(scope: ReportScope, changes: ColumnChanges, is_version: bool, t: ReportTranslator) -> str:
    """Return the changes that rule out a comparison, or "" if there are none."""
    needed = [column.name for column in scope.columns if _is_needed(scope, column)]
    missing = [name for name in changes.added if name in needed]
    if not (is_version or changes.is_same_export):
        missing = list(changes.added)
    retyped = [name for name in changes.retyped if name in needed]
    parts = []
    if missing:
        parts.append(t("earlier.lacks", columns=_quoted(missing, t)))
    if missing and changes.removed:
        parts.append(t("earlier.has_instead", columns=_quoted(changes.removed, t)))
    if retyped:
        parts.append(t("earlier.retyped", columns=_quoted(retyped, t)))
    return t("clause").join(parts)


def _is_needed(scope: ReportScope, column: ColumnProfile) -> bool:
    is_date = scope.period is not None and column.name in scope.period.timeline.columns
    return is_date or uses(f"{scope.measure.total} {scope.written_where} {scope.in_currency}", column)


class _Join:
    """Joins the table with the days that it takes from other uploads."""

    def __init__(self, scope: ReportScope, own: Upload, t: ReportTranslator) -> None:
        assert scope.period
        self._scope, self._period, self._own, self._t = scope, scope.period, own, t

    def run(self, uploads: Sequence[Upload]) -> Comparison:
        scope, t = self._scope, self._t
        timeline = self._shared_timeline(uploads)
        own_rows = self._rows_by_day(self._own, timeline)
        rows = {upload: self._rows_by_day(upload, timeline) for upload in uploads}
        period = self._period_on(timeline, own_rows)
        before = same_part_before(period)
        taken = _days_taken(before, own_rows, rows)
        if period.kind == "all" or not taken:
            return Comparison(scope)
        for upload in taken:
            sheets = [each for each in uploads if each.id == upload.id and any(map(before.holds, rows[each]))]
            if len(sheets) > 1:
                return _no_comparison(scope, t("earlier.several_sheets", file=as_text(upload.file)))

        titles = t.listed([_title(upload, t) for upload in taken])
        known = sorted({*own_rows, *(day for upload in taken for day in rows[upload])})
        held = _part_held(before, own_rows, [rows[upload] for upload in taken], timeline)
        covered = formats.span_text(DateRange(min(held), max(held)), timeline, t)
        if len(held) < LEAST_COVERED * before.length:
            return _no_comparison(scope, t("earlier.too_little", uploads=titles, covered=covered))
        is_mixed = any(before.holds(day) for day in own_rows.keys() - set().union(*taken.values()))
        notes = [t("earlier.mixed" if is_mixed else "earlier.used", uploads=titles)]
        if len(held) < before.length:
            notes.append(t("earlier.partly", covered=covered))
        is_cut = period.covered != period.span
        period = replace(period, timeline=replace(timeline, days=known), before=before, is_like_for_like=is_cut)
        unshared = tuple(column for column in scope.columns if any(self._lacks(each, column) for each in taken))
        source = scope.source.reading(self._union(taken, timeline))
        return Comparison(replace(scope, source=source, period=period, unshared=unshared), t("space").join(notes))

    def _shared_timeline(self, uploads: Sequence[Upload]) -> Timeline:
        """Return the timeline of all the tables together. One date alone does not show that the data is monthly."""
        names = self._period.timeline.columns
        columns = [column for column in self._scope.columns if column.name in names]
        selects = [self._select(upload, columns) for upload in (self._own, *uploads)]
        timeline = find_timeline(self._scope.source.reading(" UNION ALL ".join(selects)), columns, names[-1])
        assert timeline  # a column that was asked for by name gives a timeline or an error
        return timeline

    def _period_on(self, timeline: Timeline, own_rows: RowsByDay) -> Period:
        """Return the report's period. Only the table's own rows cover it."""
        if len(self._period.timeline.days) > 1:
            return self._period
        [day] = own_rows
        period = choose_period(self._scope.asked_period, timeline, day)
        if timeline.grain == "week":
            return replace(period, covered=period.span)
        return replace(period, covered=data_span(replace(timeline, days=[day])))

    def _rows_by_day(self, upload: Upload, timeline: Timeline) -> RowsByDay:
        rows = self._scope.source.inspect(
            f"SELECT {timeline.sql}, count(*) FROM {quote_name(upload.name)} WHERE {timeline.sql} NOTNULL GROUP BY 1",
            len(timeline.days),
        )
        return {row[0]: row[1] for row in rows}

    def _union(self, taken: dict[Upload, list[date]], timeline: Timeline) -> str:
        own_days = f"({_on_days(sorted(set().union(*taken.values())), timeline)}) IS NOT TRUE"
        selects = [f"SELECT * FROM {quote_name(self._own.name)} WHERE {own_days}"]
        for upload, days in taken.items():
            selects.append(f"{self._select(upload, self._scope.columns)} WHERE {_on_days(days, timeline)}")
        return " UNION ALL BY NAME ".join(selects)

    def _select(self, upload: Upload, columns: Sequence[ColumnProfile]) -> str:
        """Return a query for those of the columns that the upload shares, typed so that a union keeps them usable."""
        theirs = {column.name.lower(): column for column in upload.table.columns}
        cells = []
        for column in columns:
            other = theirs.get(column.name.lower())
            if other is None or self._lacks(upload, column):
                continue
            is_retyped = other.type != column.type and (column.role == "date" or not other.values)
            cells.append(f"{column.sql}::{column.type} AS {column.sql}" if is_retyped else column.sql)
        return f"SELECT {', '.join(cells)} FROM {quote_name(upload.name)}"

    def _lacks(self, upload: Upload, column: ColumnProfile) -> bool:
        changes = column_changes(upload.table, self._own.table)
        return column.name in changes.added + changes.retyped


def _days_taken(before: DateRange, own: RowsByDay, uploads: dict[Upload, RowsByDay]) -> dict[Upload, list[date]]:
    """Return the days that each upload gives. The table keeps a day if it has at least half as many rows."""
    taken: dict[Upload, list[date]] = {}
    for day in sorted({day for rows in uploads.values() for day in rows if before.holds(day)}):
        spanning = [upload for upload, rows in uploads.items() if rows and min(rows) <= day <= max(rows)]
        newest = spanning[0]
        # Between its first and last dates an upload is taken at its word: a day with no rows had none.
        if uploads[newest].get(day, 0) > 2 * own.get(day, 0):
            taken.setdefault(newest, []).append(day)
    return taken


def _part_held(before: DateRange, own: RowsByDay, others: Sequence[RowsByDay], timeline: Timeline) -> list[date]:
    """Return the days of the period before that the table has, or that lie within the dates of an upload."""
    if timeline.grain == "week":  # one date stands for the days around it
        return days_of(before)
    spans = [data_span(replace(timeline, days=sorted(rows))) for rows in others]
    spans += [data_span(replace(timeline, days=[day])) for day in own if before.holds(day)]
    return [day for day in days_of(before) if any(span.holds(day) for span in spans)]


def _on_days(days: Sequence[date], timeline: Timeline) -> str:
    span = DateRange(days[0], days[-1])
    if span.length == len(days):
        return span.condition(timeline)
    return f"{timeline.sql} IN ({', '.join(quote_text(str(day)) for day in days)})"


def _title(upload: Upload, t: ReportTranslator) -> str:
    is_the_whole_file = PurePath(upload.file).stem == upload.name
    return t(
        "earlier.upload",
        table=as_text(upload.file if is_the_whole_file else upload.name),
        sent=formats.day_text(upload.sent, t),
    )


def _quoted(names: Sequence[str], t: ReportTranslator) -> str:
    return t.listed([t("quoted", text=as_text(name)) for name in names], MAX_LISTED)
