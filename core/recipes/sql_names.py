"""Finds the tables and columns that a query names, and points a query at other tables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from core.files.queries.identifiers import quote_name

TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|\w+|\S""", re.DOTALL)
FENCE = re.compile(r"\A\s*```(?:\w*sql\w*|duckdb)?|```\s*\Z", re.IGNORECASE)
READS = ("from", "join", "pivot", "unpivot", "describe", "summarize")  # a table's name may follow these


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.text.casefold()

    @property
    def name(self) -> str:
        """The text without its quotes."""
        mark = self.text[0]
        return self.text[1:-1].replace(mark * 2, mark) if mark in "'\"" else self.text


def table_key(name: str) -> str:
    """Return one spelling for a table's name and its alias, as "Sales 2026" is one of `sales_2026`."""
    return re.sub(r"\W+", "_", name).strip("_").casefold()


def names_in(sql: str) -> set[str]:
    """Return the words and quoted names outside texts and comments, in lower case."""
    return {token.name.casefold() for token in _tokens(sql) if not token.text.startswith("'")}


def tables_in(sql: str) -> set[str]:
    """Return the keys of the names that stand where a table can."""
    return {table_key(token.name) for token in _table_tokens(_tokens(sql))}


def rebound_query(query: str, tables: Mapping[str, str]) -> str:
    """Define each old table as its new one in a WITH clause, so that DuckDB decides which words mean a table."""
    bare = FENCE.sub("", query).strip()
    tokens, renamed = _tokens(bare), _renamed(tables)
    written = {token.name.casefold(): token.name for token in _table_tokens(tokens) if table_key(token.name) in renamed}
    if not written:
        return query
    # With its schema, the new name cannot be taken for another of these definitions.
    defined = ", ".join(
        f"{quote_name(name)} AS (FROM main.{quote_name(renamed[table_key(name)])})" for name in written.values()
    )
    if tokens[0].word in ("describe", "summarize"):  # these take no WITH clause
        return f"WITH {defined} FROM ({bare.rstrip(';')}\n)"
    if tokens[0].word != "with":
        return f"WITH {defined}\n{bare}"
    opening = tokens[1] if tokens[1].word == "recursive" else tokens[0]
    return f"{bare[: opening.end]} {defined},{bare[opening.end :]}"


def filtered_query(query: str, table: str, condition: str) -> str:
    """Return the query with the table narrowed to the rows that meet the condition."""
    tokens = _tokens(query)
    is_qualifier = any(table_key(one.name) == table_key(table) and after.text == "." for one, after in pairwise(tokens))
    for token in sorted(_table_tokens(tokens), key=lambda token: -token.start):
        if table_key(token.name) == table_key(table):
            alias = f" AS {token.text}" if is_qualifier else ""
            query = f"{query[: token.start]}(FROM {token.text} WHERE {condition}){alias}{query[token.end :]}"
    return query


def rebound_condition(condition: str, tables: Mapping[str, str]) -> str:
    """Rename the tables in a condition, which has no room for a WITH clause: in subqueries, and before a dot."""
    tokens, renamed = _tokens(condition), _renamed(tables)
    qualifiers = [token for token, after in pairwise(tokens) if after.text == "."]
    for token in sorted({*_table_tokens(tokens), *qualifiers}, key=lambda token: -token.start):
        if new := renamed.get(table_key(token.name)):
            condition = condition[: token.start] + quote_name(new) + condition[token.end :]
    return condition


def _renamed(tables: Mapping[str, str]) -> dict[str, str]:
    return {table_key(old): new for old, new in tables.items() if table_key(old) != table_key(new)}


def _tokens(sql: str) -> list[Token]:
    return [Token(found[0], *found.span()) for found in TOKEN.finditer(sql) if not found[0].startswith(("--", "/*"))]


def _table_tokens(tokens: list[Token]) -> Iterator[Token]:
    in_from = [False]  # for each open bracket: whether a comma there separates tables
    expects_table, before = False, ""
    for token in tokens:
        if token.word == "(":
            in_from.append(expects_table)
        elif token.word == ")":
            in_from = in_from[:-1] or [False]
        elif token.word in READS and before != "distinct":  # IS DISTINCT FROM compares values
            in_from[-1] = expects_table = True
        elif token.word in ("select", "where", "group", "order", "having", "qualify", "window", "values", "with"):
            in_from[-1] = expects_table = False
        elif token.word == ",":
            expects_table = in_from[-1]
        elif expects_table:
            expects_table = False
            yield token
        before = token.word
