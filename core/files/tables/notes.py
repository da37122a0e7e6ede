"""Gathers the remarks on one table, and keeps them few and short."""

from collections.abc import Sequence

from core.domain.files import Remark
from core.files.remarks import remark

MOST_REMARKS = 8
LONGEST_QUOTE = 40
# These leave no doubt about any figure, so they are the first to give way.
ROUTINE = ("encoding", "titles", "repeats", "footnotes", "percent", "short_rows", "skipped_sheets")


def shorten(text: str, most: int = LONGEST_QUOTE) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def some(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:4])) + ("…" if len(items) > 4 else "")


class Notes:
    def __init__(self) -> None:
        self._said: dict[str, Remark] = {}
        self._likewise: dict[str, list[str]] = {}

    def add(self, key: str, **values: object) -> None:
        """What holds for several columns is said of the first, and the others are named."""
        values = {name: shorten(value) if isinstance(value, str) else value for name, value in values.items()}
        if key not in self._said:
            self._said[key] = remark(f"table.{key}", **values)
        elif "column" in values:
            self._likewise.setdefault(key, []).append(str(values["column"]))

    def remarks(self) -> tuple[Remark, ...]:
        said = [self._whole(key) for key in sorted(self._said, key=ROUTINE.__contains__)]
        if len(said) > MOST_REMARKS:
            said[MOST_REMARKS - 1 :] = [remark("table.more", count=len(said) - MOST_REMARKS + 1)]
        return tuple(said)

    def _whole(self, key: str) -> Remark:
        first = self._said[key]
        if key not in self._likewise:
            return first
        return remark("table.likewise", remark=first, columns=some(self._likewise[key]))
