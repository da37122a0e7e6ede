"""Text with marked ranges, counted in Python characters until it is cut into parts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

STRUCTURE = ("heading", "table")  # kinds of mark that only a rich message shows


@dataclass(frozen=True)
class Table:
    rows: list[list["StyledText"]]  # the header first, all of one length
    flush_right: list[bool]


@dataclass(frozen=True)
class Mark:
    kind: str  # a Bot API entity type, or one of STRUCTURE
    start: int
    end: int
    details: dict[str, str] = field(default_factory=dict)  # a link's url, a block's language, a heading's level
    table: Table | None = None


@dataclass(frozen=True)
class StyledText:
    text: str
    marks: tuple[Mark, ...] = ()

    def marked(self, kind: str, **details: str) -> "StyledText":
        """Return the whole text in one more style, which replaces any range already in that style."""
        inner = (mark for mark in self.marks if mark.kind != kind)
        return StyledText(self.text, (Mark(kind, 0, len(self.text), details), *inner))


def join(pieces: Iterable[StyledText], separator: str = "") -> StyledText:
    texts: list[str] = []
    marks: list[Mark] = []
    offset = 0
    for piece in pieces:
        texts.append(piece.text)
        marks += (replace(mark, start=mark.start + offset, end=mark.end + offset) for mark in piece.marks)
        offset += len(piece.text) + len(separator)
    return StyledText(separator.join(texts), tuple(marks))
