"""Lets the user put back a row that was left out as a total, or leave out one that may be a total.

A table's database file is never changed. The choices are part of the table's description, and each query applies them
as it copies the table.
"""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.files import Remark, RowChoice, Table
from core.files.remarks import remark

MAX_LISTED = 4
# The key of the remark, by whether the rows are doubtful and whether they are counted.
STATES = {(True, True): "maybe_total", (False, False): "totals", (True, False): "left_out", (False, True): "put_back"}


def choice_remarks(choices: Sequence[RowChoice]) -> list[Remark]:
    """Return one remark for each state that some rows are in. A table's remarks start with these."""
    remarks = []
    for state, key in STATES.items():
        alike = [choice for choice in choices if (choice.is_doubtful, choice.is_counted) == state]
        if alike:
            lines = [str(line) for choice in alike for line in choice.lines]
            listed = ", ".join(lines[:MAX_LISTED]) + ("…" if len(lines) > MAX_LISTED else "")
            count = sum(choice.count for choice in alike)
            remarks.append(remark(f"table.{key}", count=count, lines=listed, example=alike[0].example))
    return remarks


def cautions(table: Table) -> list[Remark]:
    """Return the remarks that must go with any sum: on doubtful rows, and on totals that were put back."""
    return choice_remarks([choice for choice in table.choices if choice.is_doubtful or choice.is_counted])


def with_choice(table: Table, number: int, is_counted: bool) -> Table:
    """Return the table's description with the rows of one choice counted, or not."""
    choices = list(table.choices)
    chosen = choices[number]
    choices[number] = replace(chosen, is_counted=is_counted)
    rows = table.rows + chosen.count * (is_counted - chosen.is_counted)
    other_remarks = table.remarks[len(choice_remarks(table.choices)) :]
    return replace(table, rows=rows, choices=tuple(choices), remarks=(*choice_remarks(choices), *other_remarks))


def with_choices_of(table: Table, earlier: Sequence[Table]) -> Table:
    """Return the table with the choices that were made when the same file was sent before."""
    made = {(each.sheet, choice.lines): choice for each in earlier for choice in each.choices if choice.is_reversed}
    for number, choice in enumerate(table.choices):
        if before := made.get((table.sheet, choice.lines)):
            table = with_choice(table, number, before.is_counted)
    return table


def reversed_choices(table: Table) -> tuple[int, ...]:
    return tuple(number for number, choice in enumerate(table.choices) if choice.is_reversed)


def chosen_rows(table: str, choices_table: str, numbers: Sequence[int]) -> str:
    """Return a query for a stored table's rows, in the file's order, with these choices reversed."""
    if not numbers:
        return f"FROM {table}"
    # No column of a file has a name that starts with a space.
    return f"""
        WITH reversed AS (FROM {choices_table} WHERE " choice".choice IN {list(numbers)})
        SELECT * EXCLUDE (" place", " line") FROM (
            FROM (SELECT *, row_number() OVER () AS " place", NULL::INTEGER AS " line" FROM {table})
            WHERE " place" NOT IN (SELECT " choice".place FROM reversed WHERE " choice".is_doubtful)
            UNION ALL
            SELECT * EXCLUDE (" choice"), " choice".place, " choice".line FROM reversed WHERE NOT " choice".is_doubtful
        ) ORDER BY " place", " line" NULLS LAST
    """
