"""Turns the blocks that anydoc reads from a Word, PowerPoint or HTML file into a Document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

import anydoc

from core.domain.files import Remark
from core.files.documents import marks, table_notes
from core.files.documents.document import Document, DocumentTable, check_length, listed_pages, table_text
from core.files.documents.equations import equation_text
from core.files.documents.list_numbers import list_label, spell_numbers
from core.files.documents.marks import PAGE_BREAK
from core.files.documents.splitting import Paragraph
from core.files.remarks import UnreadableFile, remark
from core.files.tables.cell_kinds import KEY_NAME, kind

LONGEST_REPEATED = 200  # of a merged cell's text

_GAPS = re.compile(f" ?{marks.GAP}+ ?")


@dataclass(frozen=True)
class _Piece:
    """A paragraph or a table, with its page breaks still in the text."""

    text: str
    is_heading: bool = False
    rows: Sequence[Sequence[str]] = ()


def to_document(source: anydoc.Document, first_page: int, left_out: Iterable[str]) -> Document:
    """`first_page` is 0 if there are no pages. `left_out` has the keys of remarks on what was taken from the file."""
    reader, document = _Reader(source.notes), Document()
    page, heading, last = first_page, "", _Piece("")
    follows_table = False
    above: list[str] = []  # the paragraphs since the last table or heading
    for piece in reader.with_notes(source.blocks):
        plain = spell_numbers(piece.text).replace(PAGE_BREAK, "").strip()
        if piece.rows:
            title = table_notes.caption_among(above) or heading[: table_notes.LONGEST_TITLE]
            if document.tables and table_notes.says_continued(above):
                title, follows_table = document.tables[-1].title, True
            start = page + piece.text.startswith(PAGE_BREAK)
            document.tables.append(
                DocumentTable(piece.rows, start, title, table_notes.notes_above(above), follows_table)
            )
            above = []
        elif piece.is_heading:
            above = []
        elif last.rows and table_notes.is_note_below(plain):
            document.tables[-1] = replace(document.tables[-1], notes=[*document.tables[-1].notes, plain])
        elif plain:
            above.append(plain)
        for turned, text in enumerate(spell_numbers(piece.text).split(PAGE_BREAK)):
            page += bool(turned)
            document.add(Paragraph(text, page, plain if piece.is_heading and text.strip() else ""))
        if plain:
            follows_table = bool(piece.rows) or (follows_table and piece.is_heading)  # a slide repeats its title
            last = replace(piece, text=plain)
            heading = plain if piece.is_heading else heading
    if not any(marks.without_placeholders(each.text).strip("| \n\t") for each in document.paragraphs):
        raise UnreadableFile(remark("document.no_text"))
    keys = sorted({*left_out, *(["struck"] if reader.has_struck_text else [])})
    document.remarks += [*_unread(document.paragraphs), *(remark(f"document.{key}") for key in keys)]
    return document


def _unread(paragraphs: Sequence[Paragraph]) -> Iterator[Remark]:
    """Yield a remark for each kind of placeholder, with their number and pages."""
    found = [(name, each.page) for each in paragraphs for name in marks.placeholders_in(each.text)]
    for name, count in Counter(name for name, _ in found).items():
        pages = {page for other, page in found if other == name and page}
        where = remark("document.on_pages", pages=listed_pages(pages)) if pages else ""
        yield remark(f"document.unread_{name}", count=count, where=where)


class _Reader:
    def __init__(self, notes: Iterable[anydoc.Note]) -> None:
        self.has_struck_text = False
        self._notes = {note.id: note for note in notes}
        self._numbers: dict[str, int] = {}  # of the notes, in the order in which they are cited
        self._due: list[str] = []  # cited, and not yet given

    def with_notes(self, blocks: Iterable[anydoc.Block]) -> Iterator[_Piece]:
        """Yield each footnote or endnote after the text that cites it, so that a search finds the two together."""
        for piece in self._pieces(blocks):
            yield piece
            due, self._due = self._due, []
            for note in due:
                text = " ".join(each.text for each in self._pieces(self._notes[note].blocks))
                yield _Piece(f"[^{self._numbers[note]}]: {text.replace(PAGE_BREAK, '').strip()}")

    def _pieces(self, blocks: Iterable[anydoc.Block]) -> Iterator[_Piece]:
        for block in blocks:
            if block.table:
                yield from self._table(block.table)
            elif block.list:
                yield from self._list(block.list)
            elif block.blocks:
                yield from self._pieces(block.blocks)
            elif block.kind == "math":
                yield _Piece(equation_text(block.text or ""))
            elif block.kind == "heading":
                text = self._text(block.content or ())  # its automatic number would stay on the page before
                yield _Piece(PAGE_BREAK * text.count(PAGE_BREAK) + text.replace(PAGE_BREAK, ""), is_heading=True)
            else:
                yield _Piece(block.text or self._text(block.content or ()))

    def _list(self, items: anydoc.List) -> Iterator[_Piece]:
        for number, item in enumerate(items.items, items.start):
            pieces = self._pieces(item.blocks)
            first = next(pieces, _Piece(""))  # a table's column of row numbers is a list of empty items
            text = first.text.lstrip(PAGE_BREAK)
            breaks = PAGE_BREAK * (len(first.text) - len(text))
            label = item.marker_label or list_label(items.marker, number)
            is_bare_bullet = label == "-" and not text
            yield first if is_bare_bullet else replace(first, text=f"{breaks}{label} {text}")
            yield from pieces

    def _table(self, table: anydoc.Table) -> Iterator[_Piece]:
        grid = table.grid
        if all(len(row) == 1 for row in grid):  # a frame around text
            yield from self._pieces(block for (slot,) in grid if slot.cell for block in slot.cell.blocks)
            return
        rows: list[list[str]] = []
        inner: list[_Piece] = []
        length = 0
        for slots in grid:
            rows.append([])
            for column, slot in enumerate(slots):
                pieces = list(self._pieces(slot.cell.blocks)) if slot.cell else []
                inner += [_Piece("", rows=piece.rows) for piece in pieces if piece.rows]
                text = "\n".join(piece.text for piece in pieces)
                if slot.origin_row is not None and slot.origin_col == column:
                    text = _merged_down(rows[slot.origin_row][column], rows[0][column])
                rows[-1].append(text)
                length += len(text) + 1
            check_length(length)
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
        cells = [[spell_numbers(cell).replace(PAGE_BREAK, "").strip() for cell in row] for row in rows]
        yield from inner
        yield _Piece("".join(map(_row_text, rows)), rows=() if inner else cells)

    def _text(self, inlines: Iterable[anydoc.Inline]) -> str:
        pieces: list[str] = []
        for is_struck, run in groupby(inlines, key=lambda inline: bool(inline.style and inline.style.strike)):
            words = "".join(map(self._inline, run))
            if is_struck and words.strip():
                self.has_struck_text, words = True, marks.struck(words)
            pieces.append(words)
        return _GAPS.sub(" ", "".join(pieces))

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "math":
            return marks.GAP + equation_text(inline.text or "") + marks.GAP
        if inline.kind == "line_break":
            return "\n"
        if inline.note_id in self._notes:
            if inline.note_id not in self._numbers:
                self._numbers[inline.note_id] = len(self._numbers) + 1
                self._due.append(inline.note_id)
            return f"[^{self._numbers[inline.note_id]}]"
        return inline.text or self._text(inline.content or ())


def _merged_down(text: str, header: str) -> str:
    """Return what a merged cell shows in its later rows. A label is repeated, and an amount counts once."""
    if len(text) > LONGEST_REPEATED:
        return marks.AS_ABOVE
    text = text.replace(PAGE_BREAK, "")
    is_amount = kind(marks.cell_value(text)) == "number" and not KEY_NAME.search(header[:LONGEST_REPEATED])
    return marks.AS_ABOVE if is_amount else text


def _row_text(row: Sequence[str]) -> str:
    """Return a table row as one line for each page that it is on. Every cell may record the same page break."""
    cells = [cell.split(PAGE_BREAK) for cell in row]
    broken = next((parts for parts in cells if parts != [""]), [""])
    if len(broken) > 1 and not broken[0].strip():  # the whole row starts a page
        cells = [parts if len(parts) > 1 else ["", *parts] for parts in cells]
    lines = (table_text([parts]) for parts in zip_longest(*cells, fillvalue=""))
    return PAGE_BREAK.join(line and f"{line}\n" for line in lines)
