"""Summarizes a column's values for the model: their range, or the commonest ones."""

import unicodedata

from core.files.tables.grid import Grid
from core.files.tables.notes import shorten

COMMONEST = 6
MAX_SUMMARY = 120
MAX_CATEGORIES = 100


def summarize(grid: Grid, name: str, type_: str, sql: str) -> str:
    if type_ != "VARCHAR":
        least, most = grid.one(f"SELECT min({sql})::VARCHAR, max({sql})::VARCHAR FROM grid")
        return f"{least} to {most}" if least != most else least or ""
    found = grid.all(
        f"""SELECT {sql} AS x, min(line) FROM grid WHERE x NOTNULL GROUP BY x
        ORDER BY count(*) DESC, min(line) LIMIT {MAX_CATEGORIES + 1}"""
    )
    if len(found) <= MAX_CATEGORIES:
        _note_near_duplicates(grid, name, found)
    shown = [shorten(value) for value, _ in found[:COMMONEST]]
    while len(", ".join(shown)) > MAX_SUMMARY - len(", …"):
        shown.pop()
    if len(shown) < len(found):
        shown.append("…")
    return ", ".join(shown)


def _note_near_duplicates(grid: Grid, name: str, categories: list[tuple[str, int]]) -> None:
    """Warn of values that differ only in case, spacing or a final dot: North and north would split a total."""
    seen: dict[str, str] = {}
    for value, line in categories:
        folded = "".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".。")
        if len(folded) > 1 and seen.setdefault(folded, value) != value:
            grid.notes.add("near_twins", column=name, first=seen[folded], example=value, line=line)
            return
