"""Writes a document as a workbook: a sheet of its prose and charts, then a sheet for each table."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any

from xlsxwriter.image import Image

from core.files.outputs.document import (
    ACCENT,
    LINK,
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
from core.files.outputs.spreadsheet_writers import LINE_HEIGHT, Workbook, row_height
from core.files.outputs.table_parsing import values_of

PROSE_WIDTH = 76  # characters
PAGE_HEIGHT = 700  # points that are printed on a page
LONGEST_CELL = 800  # characters; a row cannot be tall enough to show many more
BODY_SIZE, HEADING_SIZES = 11, {1: 16, 2: 13}
LONGEST_NAME = 31  # of a sheet, in UTF-16 units


def as_workbook(document: Document) -> bytes:
    book, taken = Workbook(), ["history"]  # Excel keeps that name for itself
    has_prose = len(document.tables) < len(document.blocks) or not document.tables
    prose = _ProseSheet(book, _sheet_name(document.title.partition(" · ")[0], taken)) if has_prose else None
    heading = ""
    for index, block in enumerate(document.blocks):
        if isinstance(block, Heading) and index:
            heading = unstyled(block.text)
        if isinstance(block, Table):
            name, heading = _sheet_name(heading or unstyled(block.header[0]), taken), ""
            values = values_of(block)
            book.add_table(name, values.columns, values.rows, block.right_aligned)
            if prose:
                prose.add_link(name)
        elif prose and not isinstance(block, Picture):
            prose.add(block)
    for block in document.blocks:
        if prose and isinstance(block, Picture):
            prose.add_picture(block)
    return book.close()


def _sheet_name(wanted: str, taken: list[str]) -> str:
    """Return a name that Excel allows and no other sheet has, and note it as taken."""
    allowed = " ".join(re.sub(r"[\[\]:*?/\\'\"!#%]", " ", wanted).split()) or "Sheet"
    stem = allowed.encode("utf-16-le")[: 2 * (LONGEST_NAME - 4)].decode("utf-16-le", "ignore").strip()
    name, number = stem, 1
    while name.lower() in taken:
        number += 1
        name = f"{stem} {number}"
    taken.append(name.lower())
    return name


class _ProseSheet:
    def __init__(self, book: Workbook, name: str) -> None:
        self._book, self._row = book, 0
        self._height = 0.0  # of the rows since the last page break
        self._sheet = book.add_sheet(name)
        self._sheet.hide_gridlines(2)
        self._sheet.set_column(0, 0, PROSE_WIDTH)

    def add(self, block: Heading | Paragraph | Code) -> None:
        match block:
            case Heading():
                size = HEADING_SIZES.get(block.level, BODY_SIZE)
                self._write([Span(unstyled(block.text))], size, bold=True, font_color=ACCENT, valign="vcenter")
            case Paragraph():
                marker = [Span(f"{block.marker} ")] if block.marker else []
                self._write([*marker, *_with_addresses(block.text)], indent=min(block.depth + block.quoted, 8))
            case Code():
                for line in block.text.split("\n"):
                    self._write([Span(line)], font_name="Consolas")

    def add_link(self, sheet: str) -> None:
        style = self._book.format(font_color=LINK, underline=1, valign="vcenter")
        self._sheet.write_url(self._row, 0, f"internal:'{sheet}'!A1", style, f"→ {sheet}")
        self._end_row(LINE_HEIGHT + 4)

    def add_picture(self, picture: Picture) -> None:
        width, height = picture.points
        dpi = Image(io.BytesIO(picture.png)).x_dpi
        scale = width / 72 * dpi / picture.pixels[0]
        options = {"image_data": io.BytesIO(picture.png), "x_scale": scale, "y_scale": scale}
        rows = math.ceil(height / LINE_HEIGHT) + 1
        if self._height + rows * LINE_HEIGHT > PAGE_HEIGHT:  # or it would be printed in two parts
            self._sheet.set_h_pagebreaks([*self._sheet.hbreaks, self._row])
            self._height = 0
        self._sheet.insert_image(self._row + 1, 0, "chart.png", options)
        for _ in range(rows):
            self._end_row(LINE_HEIGHT)

    def _end_row(self, height: float) -> None:
        self._sheet.set_row(self._row, height)
        self._row += 1
        self._height += height

    def _write(self, spans: Sequence[Span], size: int = BODY_SIZE, **properties: Any) -> None:
        text = unstyled(tuple(spans))
        style = self._book.format(**{"font_size": size, "text_wrap": True, "valign": "top", **properties})
        for start in range(0, len(text) or 1, LONGEST_CELL):
            part = text[start : start + LONGEST_CELL]
            if part == text and len(spans) > 1:
                styled = [(self._book.format(bold=s.bold, italic=s.italic, font_strikeout=s.struck), s) for s in spans]
                pieces = [piece for font, span in styled for piece in (font, span.text)]
                self._sheet.write_rich_string(self._row, 0, *pieces, style)
            else:
                self._book.write_text(self._sheet, self._row, 0, part, style)
            scale = size / BODY_SIZE
            self._end_row(scale * (row_height(part, PROSE_WIDTH / scale) + 5))


def _with_addresses(text: Text) -> list[Span]:
    """Write each link's address after it, since a part of a cell cannot be a link."""
    spans = []
    for span, following in zip(text, [*text[1:], Span("")], strict=False):
        spans.append(span)
        if span.link not in ("", span.text, following.link):
            spans.append(Span(f" ({span.link})"))
    return spans
