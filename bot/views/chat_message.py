"""A message as styled text and buttons, which each front end renders in its own way."""

from dataclasses import dataclass
from typing import Literal

from core.domain.records import StoredFile

# Only "markdown" is ever parsed. "fold" is a block that starts collapsed.
Style = Literal["plain", "bold", "italic", "code", "pre", "fold", "markdown"]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = "plain"


@dataclass(frozen=True)
class Button:
    label: str
    action: str  # "verb:argument:…", at most 64 bytes


@dataclass(frozen=True)
class ChatMessage:
    spans: tuple[Span, ...]  # joined as they stand: line breaks are part of the text
    buttons: tuple[tuple[Button, ...], ...] = ()
    files: tuple[StoredFile, ...] = ()  # sent ahead of the text

    @classmethod
    def of(cls, *pieces: str | Span, buttons: list[list[Button]] | None = None) -> "ChatMessage":
        spans = tuple(Span(piece) if isinstance(piece, str) else piece for piece in pieces)
        return cls(spans, tuple(tuple(row) for row in buttons or [] if row))

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def utf16_length(text: str) -> int:
    """Return the length as Telegram counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def in_rows(buttons: list[Button], width: int) -> list[list[Button]]:
    return [buttons[start : start + width] for start in range(0, len(buttons), width)]
