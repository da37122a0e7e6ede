"""Reads a report's `where`: the columns that it uses, the values that it names, and the statuses that it leaves out."""

import re
from collections.abc import Sequence

from core.files.queries.identifiers import quote_text
from core.files.queries.statuses import ANY_COLUMN, KINDS
from core.files.reports.columns import ColumnProfile
from core.files.reports.queries import ReportQueries, all_of

MAX_VALUES = 10  # looked up
TEXT = r"'(?:[^']|'')*'"
EQUALS = rf"\s*(?:=|<>|!=|IS (?:NOT )?DISTINCT FROM|(?:NOT )?IN\s*\()\s*({TEXT}(?:\s*,\s*{TEXT})*)"
NOT_OF_KIND = re.compile(rf'NOT is_({"|".join(KINDS)})\((?:\w+|"[^"]*"|COLUMNS\(\*\))\)', re.IGNORECASE)


def uses(sql: str, column: ColumnProfile) -> bool:
    """Whether an SQL expression names the column."""
    return column.sql in sql or bool(re.search(_name(column), re.sub(TEXT, "''", sql), re.IGNORECASE))


def _name(column: ColumnProfile) -> str:
    return rf'(?:{re.escape(column.sql)}|(?<![\w"]){re.escape(column.name)}(?![\w"(]))'


def for_each_column(where: str, columns: Sequence[ColumnProfile]) -> str:
    """Write COLUMNS(*) out for each column of text. DuckDB would expand a negation of the condition wrongly."""
    if "COLUMNS(*)" not in re.sub(TEXT, "", where):
        return where
    texts = [column for column in columns if column.type == "VARCHAR"] or columns
    return f"({all_of(*(where.replace('COLUMNS(*)', column.sql) for column in texts))})"


def unmatched_values(source: ReportQueries, columns: Sequence[ColumnProfile], where: str) -> list[str]:
    """Return the texts that the condition compares a column with, and that no cell of that column equals."""
    cells = {_name(column): column.sql for column in columns if column.type == "VARCHAR"}
    cells[re.escape(ANY_COLUMN)] = ANY_COLUMN
    compared = []
    for pattern, cell in cells.items():
        for listed in re.findall(pattern + EQUALS, where, re.IGNORECASE):
            compared += [(cell, text[1:-1].replace("''", "'")) for text in re.findall(TEXT, listed)]
    unmatched = []
    for cell, value in compared[:MAX_VALUES]:
        [found] = source.inspect(f"SELECT bool_or({cell} = {quote_text(value)}) FROM {source.table}")
        if value and not any(found):
            unmatched.append(value)
    return unmatched


def left_out_kinds(where: str) -> list[str]:
    """Return the kinds of status, such as "refund", if the bracketed condition does nothing but leave those out."""
    parts = [NOT_OF_KIND.fullmatch(part.strip()) for part in re.split("(?i) AND ", where[1:-1])]
    return list(dict.fromkeys(part[1].lower() for part in parts if part)) if all(parts) else []
