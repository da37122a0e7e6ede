"""Parses a table that a model wrote as CSV or in Markdown."""

import csv
import io
import re
from contextlib import suppress
from datetime import date, datetime

from core.domain.errors import ToolError
from core.files.queries.engine import QueryResult
from core.text.numbers import WITH_THOUSANDS, parse_number

RULE = re.compile(r"\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?")
NUMBER = re.compile(rf"-?(0|[1-9]\d*|{WITH_THOUSANDS})(\.\d+)?", re.ASCII)
ID = re.compile(r"0\d+|\d{16,}")  # a spreadsheet would drop the leading zeros, or the last digits
DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?")


def parse_table(content: str) -> QueryResult:
    text = re.sub(r"\A\s*```\w*\n|\n```\s*\Z", "", content.lstrip("\ufeff")).strip("\r\n")
    header, *body = _markdown(text) or _csv(text) or [[""]]
    width = max(map(len, [header, *body]))
    if any(any(row[len(header) :]) for row in body):
        advice = "Start with the header, and put a cell that holds a comma in double quotes."
        raise ToolError(f"The header has {len(header)} cells, but a row has {width}. {advice}")
    columns = [_typed([row[i] if i < len(row) else "" for row in body]) for i in range(len(header))]
    return QueryResult(header, list(zip(*columns, strict=True)), len(body))


def _markdown(text: str) -> list[list[str]]:
    lines = [line.strip() for line in text.splitlines()]
    rules = [i for i, line in enumerate(lines) if i and "|" in line and "|" in lines[i - 1] and RULE.fullmatch(line)]
    if len(rules) > 1:
        raise ToolError("The content holds several tables. Send one in each file, or end the name in .md.")
    if rules:
        lines = [lines[rules[0] - 1], *lines[rules[0] + 1 :]]
    elif not all("|" in line for line in lines) or not (lines[0].startswith("|") or " | " in lines[0]):
        return []
    rows = (re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line)) for line in lines if "|" in line)
    return [[re.sub(r"^(\*\*|`)(.+)\1$", r"\2", cell.strip()).replace("\\|", "|") for cell in row] for row in rows]


def _csv(text: str) -> list[list[str]]:
    delimiter = max(",\t;，", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [row for row in reader if row]
    except csv.Error as error:
        raise ToolError(f"The content is not CSV or a Markdown table: {error}.") from None


def _typed(cells: list[str]) -> list[object]:
    ids = any(ID.fullmatch(cell.strip()) for cell in cells)  # then 120 is as much an id as 007
    return [(cell if ids else _value(cell)) if cell else None for cell in cells]


def _value(cell: str) -> object:
    bare = cell.strip()
    if NUMBER.fullmatch(bare):
        return parse_number(bare)
    if found := DATE.fullmatch(bare):
        with suppress(ValueError):
            return datetime.fromisoformat(bare) if found[1] else date.fromisoformat(bare)
    return cell
