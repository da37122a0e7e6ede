"""Builds a whole report. It loads DuckDB and matplotlib, so it is for the child process only."""

from collections.abc import Sequence

from core.files import row_choices
from core.files.queries.database import sealed
from core.files.queries.engine import View
from core.files.reports import formats, headline
from core.files.reports.arguments import ReportArguments
from core.files.reports.charts import breakdown_chart, trend_chart
from core.files.reports.earlier_uploads import Comparison, candidates, compare
from core.files.reports.job import BuiltReport, Upload
from core.files.reports.period_notes import few_rows_note, period_notes
from core.files.reports.queries import ReportQueries
from core.files.reports.row_notes import RowNotes
from core.files.reports.scope import ReportScope, choose_scope
from core.files.reports.tables import markdown_table
from core.files.reports.totals import Breakdown, Total, Totals, query_breakdowns, query_totals
from core.files.reports.translator import ReportTranslator, as_text

MAX_REMARK = 300  # characters


def build_report(
    views: Sequence[View], own: Upload, arguments: ReportArguments, language: str, earlier: Sequence[Upload] = ()
) -> BuiltReport:
    """Build the report on `own`. If that lacks the period before, it is looked for in `earlier`, newest first."""
    t = ReportTranslator(language)
    named = f"{own.name} {arguments.where}"
    with sealed(views, named) as database:
        scope = choose_scope(ReportQueries(database, own.name), own.table, arguments, t)
        uploads = candidates(scope, own, earlier)
        if not uploads:
            return _report(scope, Comparison(scope), own, arguments, t)
    with sealed(views, " ".join([named, *(upload.name for upload in uploads)])) as database:
        scope.source.use(database)
        return _report(scope, compare(scope, own, uploads, t), own, arguments, t)


def _report(
    alone: ReportScope, comparison: Comparison, own: Upload, arguments: ReportArguments, t: ReportTranslator
) -> BuiltReport:
    """Run the queries and lay out the result. `alone` is the scope of the table without any earlier upload."""
    scope, name = comparison.scope, own.name
    totals = query_totals(scope)
    breakdowns = query_breakdowns(scope, arguments.by, totals.main, t)
    row_notes = RowNotes(alone, t)
    filtering = row_notes.filtering()
    notes = period_notes(scope, totals, t, is_explained=bool(comparison.note)) + row_notes.warnings()
    if totals.is_compared:
        notes += [*RowNotes(scope, t).period_before(), _unshared(scope, totals, breakdowns, t)]
    notes += [as_text(remark.text(t.language), MAX_REMARK) for remark in row_choices.cautions(own.table)]
    notes += [row_notes.whole_table(own.table.rows), _basis(name, scope, totals, t)]
    trend = trend_chart(scope, totals.is_compared, t)
    main, period = totals.main, scope.period
    pictures = [trend] if trend else []
    if breakdowns:
        pictures.append(breakdown_chart(breakdowns[0], period, t))

    title = headline.title(period, name, t)
    if period and own.has_twin:
        title += f" · {as_text(own.table.sheet)}"
    extras = [headline.total_sentence(extra, period, t) for extra in totals.extras]
    named = headline.worth_naming(main, breakdowns)
    movers = headline.movers_sentence(main, named, t)
    leaders = headline.leaders_sentence(main, named, t)
    cautions = [*arguments.remarks, *filtering, comparison.note, few_rows_note(period, totals.rows, t)]
    cautions += [*scope.measure_notes, row_notes.mixed_signs()]
    opening = [
        f"## {title}",
        t("space").join([headline.total_sentence(main, period, t, bold=True), movers or leaders]).strip(),
        t("space").join(filter(None, [*cautions, _by_line(main, breakdowns, t)])),
        _bullets(extras),
    ]

    def laid_out(for_file: bool) -> str:
        tables = [markdown_table(breakdown, t, for_file=for_file) for breakdown in breakdowns]
        return "\n\n".join(filter(None, [*opening, *tables, f"**{t('notes')}**", _bullets(notes)]))

    text, file_text = laid_out(for_file=False), laid_out(for_file=True)
    # A small model mixes facts up when it is given several.
    group = headline.movers_sentence(main, named[:1], t) or headline.leaders_sentence(main, named[:1], t)
    findings = f"{headline.total_sentence(main, period, t)}\n{group}".strip()
    return BuiltReport(
        text, findings, _choices(scope, breakdowns), tuple(scope.source.queries), tuple(pictures), file_text
    )


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items if item)


def _unshared(scope: ReportScope, totals: Totals, breakdowns: list[Breakdown], t: ReportTranslator) -> str:
    """Return a note on the figures that have no change, because the earlier upload lacks their column."""
    names = [total.measure.name for total in totals.extras if total.before is None]
    names += [breakdown.column for breakdown in breakdowns if breakdown.total.before is None]
    if not (scope.unshared and names):
        return ""
    return t("earlier.unshared", columns=t.listed([t("quoted", text=as_text(name)) for name in names]))


def _by_line(main: Total, breakdowns: list[Breakdown], t: ReportTranslator) -> str:
    """Return a note on the tables that show something other than the main total."""
    others = [breakdown for breakdown in breakdowns if breakdown.total.measure != main.measure]
    if not others:
        return ""
    measure = others[0].total.measure
    shown = t("line_amount") if measure.is_money else as_text(measure.name)
    columns = t.listed([as_text(breakdown.column) for breakdown in others])
    return t("note.by_line", column=as_text(main.measure.name), columns=columns, shown=shown)


def _basis(name: str, scope: ReportScope, totals: Totals, t: ReportTranslator) -> str:
    """Tells the reader what the report was worked out from."""
    parts = [t("basis.rows", rows=t("row_count", count=totals.rows), table=as_text(name))]
    if scope.measure.value:
        parts.append(t("basis.measure", column=as_text(scope.measure.name)))
    if scope.period:
        parts.append(t("basis.date", column=" + ".join(map(as_text, scope.period.timeline.columns))))
        if scope.period.before and totals.is_compared:
            parts.append(t("basis.before", period=formats.span_text(scope.period.before, scope.period.timeline, t)))
    return t("clause").join(parts) + t("stop")


def _choices(scope: ReportScope, breakdowns: list[Breakdown]) -> str:
    """Tells the model what was chosen, in the names of the tool's arguments."""
    dates, period = "none", "all"
    if scope.period:
        timeline, span = scope.period.timeline, scope.period.span
        dates = " + ".join(timeline.columns)
        period = f"{span.first} to {span.last}" if timeline.has_year else scope.period.kind
    by = ", ".join(breakdown.column for breakdown in breakdowns) or "none"
    return f"Chosen: measure = {scope.measure.total}; date = {dates}; by = {by}; period = {period}."
