"""Describes a table for a model: its columns, some of their values, and the values that the request mentions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from core.domain.files import Column, Table
from core.domain.records import StoredFile
from core.files.catalogue import NamedTable
from core.files.column_changes import column_changes
from core.files.queries.identifiers import quote_name
from core.files.queries.mentions import as_condition
from core.files.queries.survey import Survey
from core.files.row_choices import cautions
from core.prompts import prompt_text

Detail = Literal["full", "short", "names"]

SHORT_VALUES = 48  # bytes of one column's sample values; reading the prompt is most of a small model's time
LISTED_VERSIONS = {"full": 11, "short": 2}  # the older ones share a line
MAX_SHEETS = 3  # named for each version
MAX_CHANGED = 6  # columns named for each version
UNIT_PROMPTS = {"%": "unit_fraction", "h": "unit_hours", "mixed": "unit_mixed"}


def describe_table(name: str, table: Table, survey: Survey, detail: Detail) -> str:
    """Describe the table. `short` is for a small model; `names` omits the values, to fit a wide table in."""
    # Shown a column that never varies, a small model filters on it, and misspells the value.
    hidden = survey.constant if detail == "short" and len(survey.constant) < len(table.columns) else ()
    lines = [prompt_text("executor", "table", name=quote_name(name), rows=table.rows)]
    if place := ", ".join(filter(None, [table.title, f"p. {table.page}" if table.page else ""])):
        lines[0] = prompt_text("documents", "table_place", table=lines[0].removesuffix(":"), place=place)
    for column in table.columns:
        if column.name not in hidden:
            lines.append(_column_line(column, detail, has_blanks=column.name in survey.with_blanks))
    if hidden:
        values = "; ".join(column.values for column in table.columns if column.name in hidden)
        lines.append(prompt_text("executor", "constant_columns", values=values))
    if detail != "short":
        lines += [f"({remark.en})" for remark in table.remarks]
    else:
        lines += [f"({remark.en})" for remark in cautions(table)]
    conditions = [as_condition(mention) for mention in survey.mentions if mention.column not in hidden]
    if conditions:
        lines.append(prompt_text("executor", "mentions", values="; ".join(conditions)))
    return "\n".join(lines)


def describe_versions(file: StoredFile, tables: Sequence[NamedTable], zone: str, detail: Detail) -> str:
    """Say whether the file is the newest of several, and list its earlier versions with their dates."""
    lines = []
    latest = {source.id for source, _, _ in tables if not source.is_earlier and source.contents.kind == "table"}
    if len(latest) > 1 and file.id == max(latest):
        lines.append(prompt_text("executor", "newest_table"))
    versions: dict[int, list[NamedTable]] = {}  # the newest first
    for named in tables:
        if named[0].is_earlier and named[0].name == file.name:
            versions.setdefault(named[0].id, []).append(named)
    uploads, most = list(versions.values()), LISTED_VERSIONS[detail]
    if uploads:
        lines.append(prompt_text("executor", "versions"))
        lines += [_version_line(sheets, file, zone, detail) for sheets in uploads[:most]]
    if len(uploads) > most:
        lines.append(prompt_text("executor", "oldest_version", version=_version_line(uploads[-1], file, zone, detail)))
    return "\n".join(lines)


def _version_line(sheets: Sequence[NamedTable], latest: StoredFile, zone: str, detail: Detail) -> str:
    file, table, _ = max(sheets, key=lambda named: named[1].rows)
    names = ", ".join(quote_name(view.name) for _, _, view in sheets[:MAX_SHEETS])
    if len(sheets) > MAX_SHEETS:
        names += ", …"
    parts = [
        prompt_text("executor", "version", names=names, sent=datetime.fromtimestamp(file.sent, ZoneInfo(zone)).date())
    ]
    if table.dates:
        parts.append(prompt_text("executor", "version_dates", dates=table.dates))
    now = next((each for each in latest.contents.tables if each.sheet == table.sheet), latest.contents.tables[0])
    changes = column_changes(table, now)
    for key, columns in (("version_lacks", changes.added), ("version_has", changes.removed)):
        if columns and detail == "full":
            parts.append(prompt_text("executor", key, columns=", ".join(map(quote_name, columns[:MAX_CHANGED]))))
    return "; ".join(parts)


def _column_line(column: Column, detail: Detail, *, has_blanks: bool) -> str:
    line = f"{quote_name(column.name)} {column.type.partition('(')[0]}"
    if meaning := _meaning(column):
        line += f" ({meaning})"
    if detail == "names" or not column.values:
        return line
    values = _first_values(column.values) if detail == "short" else column.values
    return f"{line}: {values}, or NULL" if has_blanks else f"{line}: {values}"


def _meaning(column: Column) -> str:
    """Return what a column's values do not show: their unit, and the error cells. A small model gets no remarks."""
    parts = []
    if column.unit_column:
        parts.append(prompt_text("executor", "unit_by_row", column=quote_name(column.unit_column)))
    elif column.unit:
        parts.append(prompt_text("executor", UNIT_PROMPTS.get(column.unit, "unit"), unit=column.unit))
    if column.errors:
        parts.append(prompt_text("executor", "error_cells", cells=column.errors))
    return "; ".join(parts)


def _first_values(values: str) -> str:
    kept, *rest = values.split(", ")
    for value in rest:
        if len(f"{kept}, {value}".encode()) > SHORT_VALUES:
            return f"{kept}, …"
        kept = f"{kept}, {value}"
    return kept
