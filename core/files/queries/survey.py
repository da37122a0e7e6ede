"""Finds what a model should know of a table before it writes a query: mentioned values, constant and blank columns."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.domain.errors import ToolError
from core.domain.files import Mention
from core.files.queries.engine import View, capped
from core.files.queries.identifiers import quote_name
from core.files.queries.mentions import mentioned, terms

if TYPE_CHECKING:
    from core.files.queries.database import SealedDatabase

log = logging.getLogger(__name__)

MAX_CELLS = 1_000_000  # looked at in one table, from its first row on
MAX_VALUE = 120  # characters; a longer cell is prose, which nobody quotes
MAX_CANDIDATES = 20_000


@dataclass(frozen=True)
class Survey:
    mentions: tuple[Mention, ...] = ()
    constant: tuple[str, ...] = ()  # the columns that hold the same value in every row
    with_blanks: tuple[str, ...] = ()


async def survey_tables(views: Sequence[View], text: str) -> dict[str, Survey]:
    """Return each table's survey, by its name. A run can do without them, so a failure returns none."""
    if not (views and text):
        return {}
    try:
        return await capped(_survey_all, views, text)
    except ToolError as error:
        log.warning("The tables could not be searched for the request's words: %s", error)
        return {}


def _survey_all(views: Sequence[View], text: str) -> dict[str, Survey]:
    return {view.name: _survey(view, text) for view in views}


def _survey(view: View, text: str) -> Survey:
    from core.files.queries.database import sealed

    table = quote_name(view.name)
    counts = f"SELECT count(*), count(COLUMNS(*)), min(COLUMNS(*)) = max(COLUMNS(*)) FROM {table}"
    with sealed([view], view.name) as database:
        result = database.select(counts, 1)
        mentions = _mentions(database, table, text)
    rows, *cells = result.rows[0]
    width = len(cells) // 2
    constant, with_blanks = [], []
    for name, filled, alike in zip(result.columns[1:], cells[:width], cells[width:], strict=False):
        if filled != rows:
            with_blanks.append(name)
        elif alike and rows != 1:
            constant.append(name)
    return Survey(mentions, tuple(constant), tuple(with_blanks))


def find_mentions(view: View, text: str) -> tuple[Mention, ...]:
    """Return the values of text columns that the text mentions. For the child process only."""
    from core.files.queries.database import sealed

    with sealed([view], view.name) as database:
        return _mentions(database, quote_name(view.name), text)


def _mentions(database: "SealedDatabase", table: str, text: str) -> tuple[Mention, ...]:
    pattern = "|".join(sorted(terms(text)))  # terms are letters and digits, so they need no escaping
    if not pattern:
        return ()
    query = f"""
        WITH cells AS (
            FROM (UNPIVOT (SELECT COLUMNS(*)::VARCHAR FROM {table}) ON COLUMNS(*) INTO NAME name VALUE cell)
            LIMIT {MAX_CELLS}
        ), distinct_cells AS (
            SELECT name, cell, count(*) AS uses FROM cells
            WHERE name IN (SELECT column_name FROM (DESCRIBE {table}) WHERE column_type = 'VARCHAR')
            GROUP BY ALL
        )
        SELECT name, cell FROM distinct_cells
        WHERE length(cell) <= {MAX_VALUE} AND regexp_matches(lower(strip_accents(cell)), strip_accents('{pattern}'))
        ORDER BY uses DESC, name, cell
    """
    found = database.select(query, MAX_CANDIDATES).rows
    return mentioned([Mention(name, cell) for name, cell in found], text)
