"""What the bot and the child process exchange to build a report. The bot imports this, so it loads nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.events import Query
from core.domain.files import Table
from core.files.queries.engine import View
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


def build(views: Sequence[View], name: str, table: Table, arguments: ReportArguments, language: str) -> BuiltReport:
    """Build a report. For the child process only."""
    from core.files.reports.build import build_report

    return build_report(views, name, table, arguments, language)
