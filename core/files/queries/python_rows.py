"""A query's rows as the values that Python code gets. For the child process only."""

from collections.abc import Sequence
from decimal import Decimal

from core.domain.errors import ToolError
from core.files.queries.engine import View

MAX_ROWS = 50_000
MAX_CELLS = 500_000
MAX_CHARACTERS = 20_000_000
ADVICE = "No code was run. Filter or aggregate in the query, or select fewer columns."


def rows_as_dicts(views: Sequence[View], query: str) -> list[dict[str, object]]:
    """Return every row, or refuse. Decimals become floats, because Python cannot mix the two in arithmetic."""
    from core.files.queries.database import select

    result = select(views, query, MAX_ROWS, MAX_CELLS)
    if result.total > len(result.rows):
        raise ToolError(
            f"The query gives {result.total} rows of {len(result.columns)} columns, and the limit is {MAX_ROWS} rows "
            f"and {MAX_CELLS} cells. {ADVICE}"
        )
    if sum(len(cell) for row in result.rows for cell in row if isinstance(cell, str)) > MAX_CHARACTERS:
        raise ToolError(f"The rows hold more than the limit of {MAX_CHARACTERS} characters. {ADVICE}")
    if len(set(result.columns)) < len(result.columns):
        raise ToolError("Two columns of the query have the same name. Rename one with AS.")
    return [dict(zip(result.columns, map(_usable, row), strict=True)) for row in result.rows]


def _usable(cell: object) -> object:
    return float(cell) if isinstance(cell, Decimal) else cell
