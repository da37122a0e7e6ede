"""What the bot and the child process exchange to build a report. The bot imports this, so it loads nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core.domain.events import Query
from core.domain.files import Table
from core.files.queries.engine import View
from core.files.reports.arguments import ReportArguments


@dataclass(frozen=True)
class Upload:
    """A table, and the upload that it came in."""

    name: str  # as a query calls it
    table: Table
    file: str = ""  # the file's name, which its versions share
    id: int = 0  # the file's
    sent: date = date.min
    has_twin: bool = False  # another sheet of its workbook has the same columns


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
    file_text: str


def build(
    views: Sequence[View], own: Upload, arguments: ReportArguments, language: str, earlier: Sequence[Upload]
) -> BuiltReport:
    """Build a report. For the child process only."""
    from core.files.reports.build import build_report

    return build_report(views, own, arguments, language, earlier)
