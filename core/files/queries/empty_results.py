"""A warning for a query that found nothing. That is far more often a wrong condition than the answer."""

import re
from collections.abc import Sequence

from core.files.queries.engine import QueryResult, View
from core.files.queries.identifiers import quote_text
from core.files.queries.mentions import as_condition
from core.files.queries.result_text import is_number, one_line
from core.files.queries.survey import find_mentions

NOTHING_MATCHED = "(Nothing matched, so a condition may be wrong or not needed. Check with another query.)"
MAX_LITERALS = 3
TEXT_LITERAL = re.compile(r"'((?:[^']|'')*)'")
HAS_CONDITION = re.compile(r"\b(where|having|join|when)\b", re.IGNORECASE)


def is_empty(result: QueryResult) -> bool:
    """No rows, or one row of nothing but zeros and NULLs."""
    if result.total != 1:
        return result.total == 0
    return all(cell is None or (is_number(cell) and cell == 0) for cell in result.rows[0])


def warning(views: Sequence[View], query: str, result: QueryResult) -> str:
    """With the cells that are close to each text in the query that no cell equals. For the child process only."""
    queried = [view for view in views if view.name.casefold() in query.casefold()]
    if not (queried and is_empty(result) and HAS_CONDITION.search(query)):
        return ""
    lines = [NOTHING_MATCHED]
    literals = dict.fromkeys(found.replace("''", "'") for found in TEXT_LITERAL.findall(query))
    for literal in list(literals)[:MAX_LITERALS]:
        close = find_mentions(queried[0], literal)
        in_named_column = any(cell.value == literal and cell.column.casefold() in query.casefold() for cell in close)
        if close and not in_named_column:
            values = "; ".join(as_condition(cell) for cell in close)
            lines.append(f"(No cell is {quote_text(one_line(literal, 120))}. Close to it: {values})")
    return "\n".join(lines)
