"""Collects the remarks on how one table was read, and keeps them few and short."""

from collections.abc import Sequence

from core.domain.files import Remark, RowChoice
from core.files.remarks import remark
from core.files.row_choices import choice_remarks

MAX_REMARKS = 8
LONGEST_QUOTE = 40
# These leave no doubt about any figure, so they are the first to give way.
ROUTINE = ("encoding", "titles", "repeats", "footnotes", "percent", "short_rows", "skipped_sheets")


def shorten(text: str, most: int = LONGEST_QUOTE) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def first_few(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:4])) + ("…" if len(items) > 4 else "")


class Notes:
    def __init__(self) -> None:
        self._remarks: dict[str, Remark] = {}
        self._other_columns: dict[str, list[str]] = {}
        self.choices: tuple[RowChoice, ...] = ()

    def add(self, key: str, **values: object) -> None:
        """Add the remark `table.<key>`. If it is already there for another column, only name this column."""
        values = {name: shorten(value) if isinstance(value, str) else value for name, value in values.items()}
        if key not in self._remarks:
            self._remarks[key] = remark(f"table.{key}", **values)
        elif "column" in values:
            self._other_columns.setdefault(key, []).append(str(values["column"]))

    def remarks(self) -> tuple[Remark, ...]:
        by_key = dict(self._remarks)
        for key, columns in self._other_columns.items():
            by_key[key] = remark("table.likewise", remark=by_key[key], columns=first_few(columns))
        remarks = choice_remarks(self.choices) + [by_key[key] for key in sorted(by_key, key=ROUTINE.__contains__)]
        if len(remarks) > MAX_REMARKS:
            remarks[MAX_REMARKS - 1 :] = [remark("table.more", count=len(remarks) - MAX_REMARKS + 1)]
        return tuple(remarks)
