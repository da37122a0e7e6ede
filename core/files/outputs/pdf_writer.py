"""Writes a document as a PDF that carries its own fonts."""

import io
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fpdf import FPDF

from core.files.outputs.document import (
    ACCENT,
    INK,
    MUTED,
    RULE,
    SHADE,
    Block,
    Code,
    Document,
    Heading,
    Paragraph,
    Picture,
    Span,
    Table,
    Text,
    unstyled,
)
from core.files.outputs.pdf_text import Line, Style, Typesetter, width_of
from core.files.outputs.table_layout import MARGIN, PADDING, FittedTable, fit, page_size

BODY, QUOTE, CODE, FOOTER = Style(10.5, INK), Style(10.5, MUTED), Style(8.5, INK), Style(8, MUTED)
HEADING_SIZES = {1: 19, 2: 13.5, 3: 11.5, 4: 10.5}
LEADING, BASELINE = 1.5, 1.12  # a line's height, and its baseline from its top, as shares of the font size
GAP, INDENT, ROW_PADDING = 7, 18, 2.5  # points
DEEPEST_INDENT = 8
SHORT_TABLE = 260  # points; such a table stays on one page
OPENING = 50  # points of a block that must fit on the page with its heading

Row = list[list[Line]]  # the lines of each cell


def as_pdf(document: Document) -> tuple[bytes, bool]:
    """Return the PDF, and whether it has a character that no font has."""
    with TemporaryDirectory() as folder:
        writer = _Writer(document, Path(folder))
        for block, following in zip(document.blocks, [*document.blocks[1:], None], strict=False):
            writer.add(block, following)
        writer.add_footers(document.title)
        return bytes(writer.pdf.output()), writer.type.lacks_font


class _Writer:
    def __init__(self, document: Document, folder: Path) -> None:
        width, height = page_size(document)
        self.pdf = FPDF(unit="pt", format=(width, height))
        self.pdf.set_auto_page_break(False)
        self.pdf.set_title(document.title)
        self.pdf.set_lang(document.language)
        self.type = Typesetter(self.pdf, document, folder)
        self._room, self._bottom = width - 2 * MARGIN, height - MARGIN
        self.pdf.add_page()
        self._y = MARGIN

    def add(self, block: Block, following: Block | None) -> None:
        match block:
            case Heading():
                self._add_heading(block, following)
            case Paragraph():
                self._add_paragraph(block)
                in_list = block.depth and isinstance(following, Paragraph) and following.depth
                self._y += 2 if in_list else GAP
            case Code():
                self._add_code(block)
            case Picture():
                width, height = block.points
                self._make_room(height)
                self.pdf.image(io.BytesIO(block.png), MARGIN + (self._room - width) / 2, self._y, width, height)
                self._y += height + GAP
            case Table():
                for part in fit(block, self._room):
                    self._add_table(part)

    def add_footers(self, title: str) -> None:
        pages, baseline = self.pdf.pages_count, self._bottom + MARGIN / 2
        name = self.type.lines((Span(title),), FOOTER, self._room - 60)[0]
        for page in range(1, pages + 1):
            self.pdf.page = page
            self.pdf.current_font_is_set_on_page = False
            number = self.type.lines((Span(f"{page} / {pages}"),), FOOTER, self._room)[0]
            self.type.draw(name, FOOTER, MARGIN, baseline)
            self.type.draw(number, FOOTER, MARGIN + self._room - width_of(number), baseline)

    def _make_room(self, height: float) -> bool:
        """Start a page unless this much fits on the present one. Return whether it did."""
        is_full = self._y + height > self._bottom and self._y > MARGIN
        if is_full:
            self.pdf.add_page()
            self._y = MARGIN
        return is_full

    def _add_line(self, line: Line, style: Style, indent: float = 0) -> None:
        self._make_room(LEADING * style.size)
        self.type.draw(line, style, MARGIN + indent, self._y + BASELINE * style.size)
        self._y += LEADING * style.size

    def _fill(self, colour: str, height: float, indent: float = 0, width: float | None = None) -> None:
        with self.pdf.local_context(fill_color=colour):
            self.pdf.rect(MARGIN + indent, self._y, width or self._room, height, "F")

    def _add_heading(self, heading: Heading, following: Block | None) -> None:
        style = Style(HEADING_SIZES[heading.level], ACCENT, bold=True)
        lines = self.type.lines(heading.text, style, self._room)
        if self._y > MARGIN:
            self._y += GAP
        self._make_room(len(lines) * LEADING * style.size + GAP + self._opening(following))
        self.pdf.set_y(self._y)
        self.pdf.start_section(unstyled(heading.text), heading.level - 1, strict=False)  # a bookmark
        for line in lines:
            self._add_line(line, style)
        self._y += 3
        if heading.level == 1:
            self._fill(ACCENT, 1.2)
            self._y += 10

    def _opening(self, block: Block | None) -> float:
        """Return how much of a block cannot be parted from its start."""
        if isinstance(block, Picture):
            return block.points[1]
        if isinstance(block, Table) and len(block.rows) * LEADING * BODY.size < SHORT_TABLE:
            part = fit(block, self._room)[0]
            return _unparted(self._rows(part), part)
        return OPENING

    def _add_paragraph(self, paragraph: Paragraph) -> None:
        style = QUOTE if paragraph.quoted else BODY
        indent = INDENT * (min(paragraph.depth, DEEPEST_INDENT) + paragraph.quoted)
        lines = self.type.lines(paragraph.text, style, self._room - indent)
        self._make_room(min(len(lines), 2) * LEADING * style.size)
        if paragraph.marker:
            marker = self.type.lines((Span(paragraph.marker),), style, self._room)[0]
            self.type.draw(marker, style, MARGIN + indent - width_of(marker) - 5, self._y + BASELINE * style.size)
        for line in lines:
            self._add_line(line, style, indent)

    def _add_code(self, code: Code) -> None:
        for line in self.type.lines((Span(code.text, code=True),), CODE, self._room - 2 * PADDING):
            self._make_room(LEADING * CODE.size)
            self._fill(SHADE, LEADING * CODE.size + 0.5)
            self._add_line(line, CODE, PADDING)
        self._y += GAP

    def _rows(self, fitted: FittedTable) -> list[Row]:
        def wrapped(cells: Sequence[Text]) -> Row:
            style, widths = Style(fitted.font_size, INK), fitted.widths
            return [self.type.lines(cell, style, w - 2 * PADDING) for cell, w in zip(cells, widths, strict=True)]

        return [wrapped(cells) for cells in [fitted.table.header, *fitted.table.rows]]

    def _add_table(self, fitted: FittedTable) -> None:
        header, *rows = self._rows(fitted)
        self._y += 3
        self._make_room(_unparted([header, *rows], fitted))
        repeats_header = _height(header, fitted) <= SHORT_TABLE / 2
        for part in _parts(header, fitted):
            self._make_room(_height(part, fitted))
            self._add_row(part, fitted, is_header=True)
        for part in (part for row in rows for part in _parts(row, fitted)):
            if self._make_room(_height(part, fitted)) and repeats_header:
                self._add_row(header, fitted, is_header=True)
            self._add_row(part, fitted)
        self._y += 2 * GAP

    def _add_row(self, row: Row, fitted: FittedTable, *, is_header: bool = False) -> None:
        size, height = fitted.font_size, _height(row, fitted)
        style = Style(size, ACCENT, bold=True) if is_header else Style(size, INK)
        if is_header:
            self._fill(SHADE, height)
        left = MARGIN
        for lines, width, is_right in zip(row, fitted.widths, fitted.table.right_aligned, strict=True):
            for number, line in enumerate(lines):
                x = left + width - PADDING - width_of(line) if is_right else left + PADDING
                self.type.draw(line, style, x, self._y + ROW_PADDING + (number * LEADING + BASELINE) * size)
            left += width
        self._y += height
        self._fill(RULE, 0.5)


def _height(row: Row, fitted: FittedTable) -> float:
    return max(map(len, row)) * LEADING * fitted.font_size + 2 * ROW_PADDING


def _unparted(rows: list[Row], fitted: FittedTable) -> float:
    """Return the height of a short table, or of a long one's first rows."""
    heights = [_height(row, fitted) for row in rows]
    return sum(heights) if sum(heights) <= SHORT_TABLE else min(sum(heights[:3]), SHORT_TABLE)


def _parts(row: Row, fitted: FittedTable) -> list[Row]:
    """Return the row, cut into several if it is too tall to be sure of fitting on a page."""
    most = int(SHORT_TABLE / (LEADING * fitted.font_size))
    return [[lines[start : start + most] for lines in row] for start in range(0, max(map(len, row)), most)]
