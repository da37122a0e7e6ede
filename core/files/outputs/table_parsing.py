"""Parses a table that a model wrote as CSV, or as lines of cells between bars."""

import csv
import io
import re
from collections.abc import Sequence

from core.domain.errors import ToolError
from core.files.outputs.cell_values import typed_column
from core.files.outputs.document import Table, unstyled
from core.files.queries.engine import QueryResult


def without_fence(content: str) -> str:
    """Return the content without a code fence around the whole of it."""
    found = re.fullmatch(r"\s*```(?:csv|tsv|markdown|md|text)?\n(.*)\n```\s*", content, re.DOTALL)
    return found[1] if found and "```" not in found[1] else content


def parse_table(content: str) -> QueryResult:
    text = content.strip("\r\n")
    header, *body = _between_bars(text) or _csv(text) or [[""]]
    width = max(map(len, [header, *body]))
    if any(any(row[len(header) :]) for row in body):
        advice = "Start with the header, and put a cell that holds a comma in double quotes."
        raise ToolError(f"The header has {len(header)} cells, but a row has {width}. {advice}")
    return _typed(header, body)


def values_of(table: Table) -> QueryResult:
    return _typed(list(map(unstyled, table.header)), [list(map(unstyled, row)) for row in table.rows])


def _typed(header: list[str], body: Sequence[Sequence[str]]) -> QueryResult:
    columns = [typed_column([row[i] if i < len(row) else "" for row in body]) for i in range(len(header))]
    return QueryResult(header, list(zip(*columns, strict=True)), len(body))


def _between_bars(text: str) -> list[list[str]]:
    lines = [line.strip() for line in text.splitlines()]
    if not lines or not all("|" in line for line in lines) or not (lines[0].startswith("|") or " | " in lines[0]):
        return []
    rows = (re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line)) for line in lines)
    cells = [[re.sub(r"^(\*\*|`)(.+)\1$", r"\2", cell.strip()).replace("\\|", "|") for cell in row] for row in rows]
    return [row for row in cells if not all(re.fullmatch(":?-{2,}:?", cell) for cell in row)]


def _csv(text: str) -> list[list[str]]:
    delimiter = max(",\t;，", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [row for row in reader if row]
    except csv.Error as error:
        raise ToolError(f"The content is not CSV or a Markdown table: {error}.") from None
