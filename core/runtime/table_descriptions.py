"""Describes a table for a model: its columns, some of their values, and the values that the request mentions."""

from typing import Literal

from core.domain.files import Column, Table
from core.files.queries.identifiers import quote_name
from core.files.queries.mentions import as_condition
from core.files.queries.survey import Survey
from core.prompts import prompt_text

Detail = Literal["full", "short", "names"]

SHORT_VALUES = 48  # bytes of one column's sample values; reading the prompt is most of a small model's time


def describe_table(name: str, table: Table, survey: Survey, detail: Detail) -> str:
    """Describe the table. `short` is for a small model; `names` omits the values, to fit a wide table in."""
    # Shown a column that never varies, a small model filters on it, and misspells the value.
    hidden = survey.constant if detail == "short" and len(survey.constant) < len(table.columns) else ()
    lines = [prompt_text("executor", "table", name=quote_name(name), rows=table.rows)]
    for column in table.columns:
        if column.name not in hidden:
            lines.append(_column_line(column, detail, has_blanks=column.name in survey.with_blanks))
    if hidden:
        values = "; ".join(column.values for column in table.columns if column.name in hidden)
        lines.append(prompt_text("executor", "constant_columns", values=values))
    if detail != "short":
        lines += [f"({remark.en})" for remark in table.remarks]
    conditions = [as_condition(mention) for mention in survey.mentions if mention.column not in hidden]
    if conditions:
        lines.append(prompt_text("executor", "mentions", values="; ".join(conditions)))
    return "\n".join(lines)


def _column_line(column: Column, detail: Detail, *, has_blanks: bool) -> str:
    line = f"{quote_name(column.name)} {column.type.partition('(')[0]}"
    if detail == "names" or not column.values:
        return line
    values = _first_values(column.values) if detail == "short" else column.values
    return f"{line}: {values}, or NULL" if has_blanks else f"{line}: {values}"


def _first_values(values: str) -> str:
    kept, *rest = values.split(", ")
    for value in rest:
        if len(f"{kept}, {value}".encode()) > SHORT_VALUES:
            return f"{kept}, …"
        kept = f"{kept}, {value}"
    return kept
