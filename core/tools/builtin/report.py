"""The `report` tool: a report on a table, computed and laid out by code."""

from pathlib import PurePath
from typing import Annotated
from zlib import crc32

from pydantic import BeforeValidator

from core.domain.errors import ToolError
from core.domain.events import Report
from core.domain.files import Table
from core.domain.records import Request, StoredFile
from core.files.catalogue import named_tables, visible_files
from core.files.queries.engine import View, capped
from core.files.reports.arguments import ReportArguments, bad_choice, cleaned, find
from core.files.reports.job import build
from core.files.reports.translator import report_language
from core.routing import route
from core.routing.report_requests import may_want_report
from core.tools.chat_files import save_file
from core.tools.decorator import Output, ToolContext, builtin

LAST_LINE = (
    "This report and its charts are sent to the user as they are. Do not repeat it: add only a short commentary."
)


def _joined(value: object) -> object:
    return ", ".join(map(str, value)) if isinstance(value, list) else value


# The schema says "string", which is all that a small model needs to know, but a list is taken too.
Listed = Annotated[str, BeforeValidator(_joined)]


def _may_want_report(request: Request, small_model: bool, plans: bool) -> bool:
    """A small model hears of `report` only when it may be asked for one, and no model does for a greeting or a sum."""
    if may_want_report(request.text):
        return True
    if small_model:
        return plans
    return route(request.text).reason not in ("greeting", "arithmetic")


@builtin(order=100, needs="table", relevant=_may_want_report, only_looks_up=True)
async def report(
    context: ToolContext,
    table: str,
    measure: Listed = "",
    date: str = "",
    by: Listed = "",
    where: str = "",
    period: Listed = "week",
) -> Output:
    """Send the user a full report on a table: totals, changes, breakdowns and charts. Only table is needed.

    measure, date, by: column names. where: an SQL condition. period: week, month, all, or two dates.
    """
    request = context.request
    tables = named_tables(await visible_files(context.store.files, request))
    found, view = _find_table(cleaned(table), tables)
    arguments = ReportArguments(*map(cleaned, (measure, date, by, where, period)))
    views = [view for _, _, view in tables]
    built = await capped(build, views, view.name, found, arguments, report_language(request.text, request.language))
    charts = []
    for picture in built.pictures:
        name = f"{picture.name}_{crc32(picture.png):08x}.png"  # so that a chart drawn again is delivered once
        charts.append(await save_file(context, name, picture.png, picture.lacks_font))
    text = f"{built.text}\n\n{built.choices}\n{LAST_LINE}"
    return Output(text, report=Report(built.text, built.findings, built.queries, tuple(charts), view.name))


def _find_table(name: str, tables: list[tuple[StoredFile, Table, View]]) -> tuple[Table, View]:
    """Return the table with this name, or else the one from the file or sheet with this name."""
    if not tables:
        raise ToolError("No table has been uploaded. Ask the user for the file.")
    choices = {view.name: (table, view) for _, table, view in tables}
    names = list(choices)
    for file, table, view in sorted(tables, key=lambda each: (-each[0].id, -each[1].rows)):
        for alias in (*view.aliases, file.name, PurePath(file.name).stem, table.sheet):
            choices.setdefault(alias, (table, view))
    choices.pop("", None)
    found = find(name, choices) or find(PurePath(name).name, choices)
    if found is None:
        raise bad_choice(f"There is no table named {name}.", names)
    return found
