"""The form in which every reader returns a document: its text, its tables, and remarks on what was not read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from core.domain.files import Remark
from core.files.documents.citation_labels import ranges_text
from core.files.documents.splitting import Paragraph
from core.files.remarks import UnreadableFile, remark

MAX_CHARACTERS = 3_000_000
MAX_RANGES_LISTED = 10


@dataclass(frozen=True)
class DocumentTable:
    """A table's cells, header included. One that goes on over several pages may come as one piece for each page."""

    rows: Sequence[Sequence[str]]  # all of one length, with "" for an empty cell
    page: int = 0  # on which it starts; 0 in a format that has no pages
    title: str = ""  # its caption, or the heading above it
    notes: Sequence[str] = ()  # the text around it that may state its unit
    follows_table: bool = False  # with no text between them, so that it may be the rest of that one


@dataclass
class Document:
    """Everything is in reading order. A table's text is among the paragraphs too, so that it can be searched."""

    paragraphs: list[Paragraph] = field(default_factory=list)
    tables: list[DocumentTable] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    characters: int = 0

    def add(self, paragraph: Paragraph) -> None:
        """Add a paragraph, and refuse the file as soon as it is too long."""
        self.characters += len(paragraph.text)
        check_length(self.characters)
        self.paragraphs.append(paragraph)


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UnreadableFile(remark("document.too_long", characters=MAX_CHARACTERS))


def table_text(rows: Iterable[Sequence[str]]) -> str:
    """Return one line for each row that is not empty, as in "| Tea |  | 5 |"."""
    lines = ([" ".join(cell.split()) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines if any(line))


def listed_pages(pages: Iterable[int]) -> str:
    """Return page numbers for a remark, as in "1-3, 7". A long list is cut."""
    ranges = ranges_text(pages).split(", ")
    return ", ".join(ranges[:MAX_RANGES_LISTED]) + ("…" if ranges[MAX_RANGES_LISTED:] else "")
