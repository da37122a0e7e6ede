"""Draws a query's rows as a PNG chart."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.errors import ToolError
from core.files.queries.chart_data import arrange
from core.files.queries.engine import View
from core.files.queries.result_text import Rows, as_text

MAX_POINTS = 5000


@dataclass(frozen=True)
class Chart:
    png: bytes
    data: str  # the rows, for the model, which cannot see the picture
    warning: str


def from_query(views: Sequence[View], query: str, kind: str, title: str) -> Chart:
    """Draw a query's result. For the child process only."""
    from core.files.queries.database import select

    result = select(views, query, MAX_POINTS)
    _check_size(result.total)
    return render(result.columns, result.rows, kind, title)


def render(columns: Sequence[str], rows: Rows, kind: str, title: str) -> Chart:
    """Draw the rows. This imports matplotlib, so the bot calls it in the child process."""
    _check_size(len(rows))
    plot = arrange(columns, rows, kind)
    from core.files.queries.plot import draw_png  # slow, so only once the rows are known to be good

    png, warning = draw_png(plot, title)
    return Chart(png, as_text(columns, rows, len(rows)), warning)


def _check_size(rows: int) -> None:
    if not rows:
        raise ToolError("The query gave no rows, so there is nothing to draw.")
    if rows > MAX_POINTS:
        raise ToolError(f"{rows} rows are too many to draw; the limit is {MAX_POINTS}. Use GROUP BY.")
