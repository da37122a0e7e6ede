"""An in-memory DuckDB that can reach no file or network. For the child process only.

The tables that a query names are copied into memory and their files detached before the query is read. So there is
no file that it may open and no path that it could list, whatever functions DuckDB gains.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from core.domain.errors import ToolError
from core.files.queries.engine import ADVICE, QueryResult, View
from core.files.queries.identifiers import quote_name, quote_text
from core.files.queries.result_text import one_line
from core.files.queries.statuses import macros
from core.files.row_choices import chosen_rows

MEGABYTES = 900
SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "threads": 1,  # the same query then gives the same order and the same sums
    "memory_limit": f"{MEGABYTES}MB",
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
SEAL = """
SET secret_directory = ''; SET allow_persistent_secrets = false; SET enable_external_access = false;
SET lock_configuration = true; BEGIN TRANSACTION READ ONLY
"""
FENCED = re.compile(r"\s*```(?:(?:\w*sql\w*|duckdb)\b)?(.*?)```\s*", re.DOTALL | re.IGNORECASE)
READ_STATEMENT = re.compile(rb"\(|select|with|from|(un)?pivot|describe|summarize", re.IGNORECASE)
ONE_SELECT = "Send exactly one SELECT statement. The tables are read-only."
# Any other type, such as a list or an interval, is best written out by DuckDB.
NATIVE = re.compile(r"u?(tiny|small|big|huge)int|u?integer|decimal|double|boolean|varchar|date|time|timestamp.*")
# Where an error goes on to guess at system tables, list overloads or advise INSTALL.
MISLEADING = re.compile(r'\n\s*(?:LINE \d|Candidate|Did you mean "(?:pg|duckdb|sqlite)_)|, but it exists in the')

Schema = dict[str, list[str]]


class SealedDatabase:
    """Runs SELECTs on tables that are already in memory."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, schema: Schema) -> None:
        self._connection, self._schema = connection, schema

    def select(self, query: str, most_rows: int, most_cells: int = sys.maxsize) -> QueryResult:
        """Return the first rows of the result, and the count of all."""
        try:
            relation = _relation(self._connection, query)
            most = min(most_rows, most_cells // len(relation.columns))
            cells = (_readable(number, kind.id) for number, kind in enumerate(relation.types, 1))
            rows = relation.project(", ".join(cells)).limit(most + 1).fetchall()
            total = len(rows) if len(rows) <= most else relation.aggregate("count(*)").fetchall()[0][0]
        except duckdb.Error as error:
            raise ToolError(_error_message(error, self._schema)) from None
        if relation.columns[:4] == ["column_name", "column_type", "min", "max"]:  # SUMMARIZE gives floats as text
            rows = [(*row[:2], *map(_as_float, row[2:])) if "VARCHAR" not in row[1] else row for row in rows]
        return QueryResult(relation.columns, rows[:most], total)


@contextmanager
def sealed(views: Sequence[View], text: str) -> Iterator[SealedDatabase]:
    """Open a database with the rows of the tables that the text names. The other tables are empty."""
    with duckdb.connect(config=SETTINGS) as connection:
        try:
            schema = _load(connection, views, text)
            connection.execute(macros() + SEAL)
        except duckdb.Error as error:
            raise ToolError(_error_message(error, {})) from None
        yield SealedDatabase(connection, schema)


def select(views: Sequence[View], query: str, most_rows: int, most_cells: int = sys.maxsize) -> QueryResult:
    if fenced := FENCED.fullmatch(query):
        query = fenced[1]
    query = query.encode(errors="replace").decode()  # JSON can carry half of a surrogate pair
    with sealed(views, query) as database:
        return database.select(query, most_rows, most_cells)


def _load(connection: duckdb.DuckDBPyConnection, views: Sequence[View], query: str) -> Schema:
    """Create the tables, and return their columns, starting with the tables that the query names."""
    owners: dict[str, tuple[str, View]] = {}
    for name, view in [(v.name, v) for v in views] + [(alias, v) for v in views for alias in v.aliases]:
        if name and "\0" not in name:
            owners.setdefault(name.lower(), (name, view))
    asked = _unquoted(query)
    named = {view for name, view in owners.values() if _unquoted(name) in asked}
    schema: Schema = {}
    for view in sorted(views, key=lambda view: view not in named):
        names = [name for name, owner in owners.values() if owner is view]
        if not names or (view.is_earlier and view not in named):
            continue
        table, path = quote_name(names[0]), quote_text(str(view.database))
        try:
            connection.execute(f"ATTACH {path} AS upload (TYPE duckdb, READ_ONLY)")
            rows = "" if view in named else "LIMIT 0"
            stored, choices = (f"upload.main.{quote_name(view.table + ending)}" for ending in ("", "_choices"))
            connection.execute(f"CREATE TABLE {table} AS {chosen_rows(stored, choices, view.reversed_choices)} {rows}")
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error:
            if view in named:
                raise ToolError(f"The table {table} can no longer be read. Ask for the file again.") from None
            continue
        finally:
            connection.execute("DETACH DATABASE IF EXISTS upload")
        for alias in names[1:]:
            connection.execute(f"CREATE TEMP VIEW {quote_name(alias)} AS FROM {table}")
        schema[names[0]] = connection.sql(f"FROM {table}").columns
    return schema


def _relation(connection: duckdb.DuckDBPyConnection, query: str) -> duckdb.DuckDBPyRelation:
    kinds = [statement.type.name for statement in connection.extract_statements(query)]
    text = query.encode()  # tokens are placed in bytes
    starts = [at for at, kind in duckdb.tokenize(query) if kind != duckdb.token_type.comment]
    # A statement with a PIVOT is MULTI, as it first collects its columns. A write inside a WITH meets READ ONLY.
    if kinds != ["SELECT"] and not (kinds == ["MULTI"] and READ_STATEMENT.match(text, starts[0])):
        raise ToolError(ONE_SELECT)
    if re.search(r"\b(query|query_table|json_execute_serialized_sql)\"?\s*\(", query, re.IGNORECASE):
        raise ToolError("Name the table directly after FROM.")  # one whose name is computed would seem empty
    end = next((at for at in starts[1:] if text.startswith(b";", at)), len(text))
    return connection.sql(text[:end].decode() + "\n")  # DuckDB may put it in brackets, last comment and all


def _readable(number: int, kind: str) -> str:
    if kind == "float":  # widened as it is, 0.1 becomes 0.10000000149
        return f"#{number}::VARCHAR::DOUBLE"
    return f"#{number}" if NATIVE.fullmatch(kind) else f"#{number}::VARCHAR"


def _as_float(cell: object) -> object:
    return float(cell) if isinstance(cell, str) and re.fullmatch(r"-?\d+(\.\d+)?e[-+]\d+|-?\d+\.\d+", cell) else cell


def _error_message(error: duckdb.Error, schema: Schema) -> str:
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"Stopped at the memory limit of {MEGABYTES} MB. {ADVICE}"
    if isinstance(error, duckdb.TransactionException):
        return ONE_SELECT
    if isinstance(error, duckdb.PermissionException | duckdb.IOException):
        message = "A query cannot read files or addresses, only tables."
    else:
        message = one_line(MISLEADING.split(str(error))[0], 400)
    if isinstance(error, duckdb.DataError):
        return message
    tables = [
        f"{_quote_if_needed(name)}({one_line(', '.join(map(_quote_if_needed, columns)), 1500)})"
        for name, columns in schema.items()
    ]
    if len("".join(tables)) > 3000:
        tables[1:] = map(_quote_if_needed, list(schema)[1:])
    return f"{message}\nTables: {'; '.join(tables)[:4000] or 'none has been uploaded'}"


def _quote_if_needed(name: str) -> str:
    bare = name.isidentifier() and duckdb.tokenize(name) == [(0, duckdb.token_type.identifier)]
    return name if bare else quote_name(name)


def _unquoted(text: str) -> str:
    return re.sub("[\"'`]", "", text).casefold()
