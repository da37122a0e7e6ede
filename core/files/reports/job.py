"""Runs the building of a report in a child process. The bot imports this, so it loads nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.events import Query
from core.domain.files import Table
from core.files.queries.engine import View, capped
from core.files.reports.arguments import ReportArguments


@dataclass(frozen=True)
class ChartImage:
    name: str
    png: bytes
    lacks_font: bool


@dataclass(frozen=True)
class BuiltReport:
    text: str
    findings: str
    choices: str  # the columns and the period, for the model
    queries: tuple[Query, ...]
    pictures: tuple[ChartImage, ...]


async def run_report(
    views: Sequence[View], name: str, table: Table, arguments: ReportArguments, language: str
) -> BuiltReport:
    return await capped(_build, views, name, table, arguments, language)


def _build(views: Sequence[View], name: str, table: Table, arguments: ReportArguments, language: str) -> BuiltReport:
    from core.files.reports.build import build_report

    return build_report(views, name, table, arguments, language)
