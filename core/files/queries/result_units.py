"""Names the scale of the columns that a query reads, so that the answer and its check take 120 as 120 万元."""

import re
from collections.abc import Sequence

from core.domain.files import Table
from core.files.queries.engine import View
from core.files.tables.unit_notes import split_unit

EVERY_COLUMN = re.compile(r"(?i)^\W*from\b|select\s+\*|columns\s*\(")
MAX_COLUMNS = 8


def scale_note(tables: Sequence[tuple[Table, View]], query: str) -> str:
    """Return a line that names the query's columns that are in thousands or the like, or "" if there are none."""
    written = query.lower()
    named = [table for table, view in tables if any(name.lower() in written for name in (view.name, *view.aliases))]
    parts = []
    for column in (column for table in named for column in table.columns):
        scale, unit = split_unit(column.unit)
        if scale and (column.name.lower() in written or EVERY_COLUMN.search(query)):
            spelt = f"{scale}s of {unit}".removesuffix(" of ") if scale.isascii() else column.unit
            parts.append(f"{column.name} ({spelt})")
    return f"Units in the table: {'; '.join(list(dict.fromkeys(parts))[:MAX_COLUMNS])}" if parts else ""
