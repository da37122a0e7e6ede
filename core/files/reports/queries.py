"""The table that a report reads, with a log of the queries run on it."""

from typing import Any

from core.domain.events import Query
from core.files.queries.database import SealedDatabase
from core.files.queries.identifiers import quote_name
from core.files.queries.result_text import as_text

MAX_LOGGED_ROWS = 40
DEFAULT_ROWS = 2000

Row = tuple[Any, ...]


class ReportQueries:
    def __init__(self, database: SealedDatabase, name: str) -> None:
        self._database = database
        self.table = quote_name(name)
        self.queries: list[Query] = []

    def rows(self, sql: str, most: int = DEFAULT_ROWS) -> list[Row]:
        """Run a query and log it for the trace."""
        result = self._database.select(sql, most)
        self.queries.append(Query(sql, as_text(result.columns, result.rows[:MAX_LOGGED_ROWS], result.total)))
        return [tuple(row) for row in result.rows]

    def one(self, sql: str) -> Row:
        return self.rows(sql)[0]

    def inspect(self, sql: str, most: int = DEFAULT_ROWS) -> list[Row]:
        """Run a query that only studies the columns. It gives no figure of the report, so it is not logged."""
        return [tuple(row) for row in self._database.select(sql, most).rows]


def all_of(*conditions: str) -> str:
    """Return the conditions joined by AND. Empty ones are dropped."""
    return " AND ".join(condition for condition in conditions if condition) or "true"
