"""Checks that `where` is one SQL condition, so that it cannot change the queries that it is put into."""

import re

import duckdb

from core.domain.errors import ToolError
from core.files.reports.queries import ReportQueries

NOT_ONE_CONDITION = "where must be one SQL condition, such as status <> 'refunded'."


def checked_condition(source: ReportQueries, where: str) -> str:
    """Return the condition in brackets, ready to be joined to others, or "" if there is none."""
    where = re.sub(r"(?i)^where\s+", "", where).rstrip("; \n")
    if not where:
        return ""
    _check_brackets(where)
    condition = f"({where}\n)" if "--" in where else f"({where})"
    try:
        source.inspect(f"SELECT count(*) FROM {source.table} WHERE {condition}")
    except ToolError as error:
        raise ToolError(f"{NOT_ONE_CONDITION} {error}") from None
    return condition


def _check_brackets(where: str) -> None:
    text = where.encode()  # tokens are placed in bytes
    depth = 0
    for start, _ in duckdb.tokenize(where):
        character = text[start : start + 1]
        depth += (character == b"(") - (character == b")")
        if depth < 0 or character == b";":
            raise ToolError(NOT_ONE_CONDITION)
    if depth:
        raise ToolError(NOT_ONE_CONDITION)
