"""What a column holds, in a few words for the model."""

import unicodedata

from core.domain.files import Column
from core.files.tables.grid import Grid
from core.files.tables.notes import shorten

COMMONEST = 6
LONGEST_HINT = 120
MOST_CATEGORIES = 100


def describe(grid: Grid, name: str, type_: str, sql: str) -> Column:
    if type_ != "VARCHAR":
        least, most = grid.one(f"SELECT min({sql})::VARCHAR, max({sql})::VARCHAR FROM grid")
        return Column(name, type_, "" if least is None else least if least == most else f"{least} to {most}")
    found = grid.all(
        f"""SELECT {sql} AS x, min(line) FROM grid WHERE x NOTNULL GROUP BY x
        ORDER BY count(*) DESC, min(line) LIMIT {MOST_CATEGORIES + 1}"""
    )
    if len(found) <= MOST_CATEGORIES:
        _note_twins(grid, name, found)
    shown = [shorten(value) for value, _ in found[:COMMONEST]]
    while len(", ".join(shown)) > LONGEST_HINT - len(", …"):
        shown.pop()
    return Column(name, type_, ", ".join(shown + ["…"] * (len(shown) < len(found))))


def _note_twins(grid: Grid, name: str, categories: list[tuple[str, int]]) -> None:
    """North and north would split a group's total in two."""
    seen: dict[str, str] = {}
    for value, line in categories:
        folded = "".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".。")
        if len(folded) > 1 and seen.setdefault(folded, value) != value:
            grid.notes.add("near_twins", column=name, first=seen[folded], example=value, line=line)
            return
