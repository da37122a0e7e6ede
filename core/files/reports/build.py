"""Builds a whole report. It loads DuckDB and matplotlib, so it is for the child process only."""

from collections.abc import Sequence

from core.domain.files import Table
from core.files.queries.database import sealed
from core.files.queries.engine import View
from core.files.reports import formats, headline
from core.files.reports.arguments import ReportArguments
from core.files.reports.charts import breakdown_chart, trend_chart
from core.files.reports.columns import profile_columns
from core.files.reports.job import BuiltReport
from core.files.reports.period_notes import period_notes
from core.files.reports.queries import ReportQueries
from core.files.reports.row_notes import RowNotes
from core.files.reports.scope import ReportScope, choose_scope
from core.files.reports.tables import markdown_table
from core.files.reports.totals import Breakdown, Totals, query_breakdowns, query_totals
from core.files.reports.translator import ReportTranslator, as_text

MAX_WARNINGS_IN_FINDINGS = 3


def build_report(
    views: Sequence[View], name: str, table: Table, arguments: ReportArguments, language: str
) -> BuiltReport:
    t = ReportTranslator(language)
    with sealed(views, f"{name} {arguments.where}") as database:
        source = ReportQueries(database, name)
        scope = choose_scope(source, profile_columns(source, table.columns), arguments, t)
        totals = query_totals(source, scope)
        breakdowns = query_breakdowns(source, scope, arguments.by, totals.is_compared)
        row_notes = RowNotes(source, scope, t)
        warnings = [*scope.measures.notes, *period_notes(scope, totals, t), *row_notes.warnings()]
        background = [row_notes.whole_table(table.rows), _basis(name, scope, totals, t)]
        trend = trend_chart(source, scope, totals.is_compared, t)
    pictures = [trend] if trend else []
    if breakdowns:
        pictures.append(breakdown_chart(breakdowns[0], totals.main, scope, t))
    title = headline.title(scope, name, t)
    text = _text(title, scope, totals, breakdowns, [*warnings, *filter(None, background)], t)
    findings = _findings(title, scope, totals, breakdowns, warnings, t)
    return BuiltReport(text, findings, _choices(scope, breakdowns), tuple(source.queries), tuple(pictures))


def _text(
    title: str, scope: ReportScope, totals: Totals, breakdowns: list[Breakdown], notes: list[str], t: ReportTranslator
) -> str:
    main = totals.main
    cause = headline.movers_sentence(main, breakdowns, t) or headline.leaders_sentence(main, breakdowns, t)
    paragraphs = [
        f"## {title}",
        t("space").join([headline.total_sentence(main, scope, t, bold=True), cause]).strip(),
        _bullets([headline.total_sentence(extra, scope, t) for extra in totals.extras]),
        *(markdown_table(breakdown, main, t) for breakdown in breakdowns),
        f"**{t('notes')}**",
        _bullets(notes),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _findings(
    title: str,
    scope: ReportScope,
    totals: Totals,
    breakdowns: list[Breakdown],
    warnings: list[str],
    t: ReportTranslator,
) -> str:
    sentences = [
        title,
        *(headline.total_sentence(total, scope, t) for total in (totals.main, *totals.extras)),
        headline.movers_sentence(totals.main, breakdowns, t),
        headline.leaders_sentence(totals.main, breakdowns, t),
        *warnings[:MAX_WARNINGS_IN_FINDINGS],
    ]
    return "\n".join(filter(None, sentences))


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _basis(name: str, scope: ReportScope, totals: Totals, t: ReportTranslator) -> str:
    """Tells the reader what the report was worked out from."""
    parts = [t("basis.rows", rows=t("row_count", count=totals.rows), table=as_text(name))]
    if scope.measure.value:
        parts.append(t("basis.measure", column=as_text(scope.measure.name)))
    if scope.timeline and scope.period:
        parts.append(t("basis.date", column=" + ".join(map(as_text, scope.timeline.columns))))
        if scope.period.before and totals.is_compared:
            parts.append(t("basis.before", period=formats.span_text(scope.period.before, scope.timeline, t)))
    return t("clause").join(parts) + t("stop")


def _choices(scope: ReportScope, breakdowns: list[Breakdown]) -> str:
    """Tells the model what was chosen, in the names of the tool's arguments."""
    period = "all"
    if scope.period and scope.timeline and scope.timeline.has_year:
        period = f"{scope.period.span.first} to {scope.period.span.last}"
    elif scope.period:
        period = scope.period.kind
    dates = " + ".join(scope.timeline.columns) if scope.timeline else "none"
    by = ", ".join(breakdown.column for breakdown in breakdowns) or "none"
    return f"Chosen: measure = {scope.measure.total}; date = {dates}; by = {by}; period = {period}."
