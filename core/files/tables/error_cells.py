"""Finds the cells that show an error such as #REF!, names them, and empties them."""

from core.domain.files import Remark
from core.files.queries.identifiers import quote_text
from core.files.tables.cell_kinds import ERROR
from core.files.tables.findings import cell_name
from core.files.tables.grid import Grid
from core.files.tables.notes import shorten

MAX_NAMED = 4


def clear_errors(grid: Grid, names: dict[str, str]) -> dict[str, str]:
    """Empty the error cells. Return the first few of each column that has any, such as "B3 #REF!, B4 #N/A"."""
    tests = {column: _is_error(column) for column in names}
    counts = grid.one(f"SELECT {', '.join(f'count(*) FILTER ({test})' for test in tests.values())} FROM grid")
    places = {}
    for (column, test), count in zip(tests.items(), counts, strict=True):
        if count:
            first = grid.all(f"SELECT line, {column} FROM grid WHERE {test} ORDER BY line LIMIT {MAX_NAMED}")
            places[column] = [f"{cell_name(line - 1, grid.columns.index(column))} {text}" for line, text in first]
            places[column] += ["…"] * (count > MAX_NAMED)
            grid.db.execute(f"UPDATE grid SET {column} = NULL WHERE {test}")
    listed = {column: ", ".join(cells) for column, cells in places.items()}
    if listed:
        text = "; ".join(f"{shorten(names[column])}: {cells}" for column, cells in list(listed.items())[:MAX_NAMED])
        text += "; …" * (len(listed) > MAX_NAMED)
        grid.notes.add("errors", count=sum(counts), cells=Remark(text, text))  # a plain string would be cut short
    return listed


def _is_error(column: str) -> str:
    # The pattern is slow, and is tried only on the few cells that could match.
    could_match = f"starts_with({column}, '#') OR starts_with({column}, 'Err:')"
    return f"CASE WHEN {could_match} THEN regexp_full_match({column}, {quote_text('(?i)' + ERROR)}) END"
