"""Reads a PDF page by page, with its bookmarks as headings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from core.files.documents.document import Document, DocumentTable, listed_pages, table_text
from core.files.documents.splitting import MAX_HEADING, Paragraph
from core.files.remarks import UnreadableFile, remark

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

    from core.files.documents.pdf.layout import TablePart

MAX_PAGES = 2000


def read_pdf(data: bytes) -> Document:
    from core.files.documents.pdf.layout import Layout, TablePart
    from core.files.documents.pdf.page import read_page

    document, layout = Document(), Layout()
    remarked_pages: dict[str, set[int]] = defaultdict(set)
    tables: list[tuple[int, TablePart]] = []
    with closing(_open(data)) as pdf:
        titles = _bookmarks(pdf)
        if pdf.count_attachments():
            remarked_pages["pdf.attachments"] = set()
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as source:
                page = read_page(source)
            for key in page.remarks:
                remarked_pages[key].add(number)
            parts = layout.arrange(page.words, page.rules)
            if layout.has_stray_row:
                remarked_pages["pdf.stray_row"].add(number)
            texts = [part if isinstance(part, str) else _add_table(tables, number, part) for part in parts]
            for paragraph in _paragraphs("\n\n".join(texts), number, titles[number]):
                document.add(paragraph)
    if not any(paragraph.text.strip() for paragraph in document.paragraphs):
        raise UnreadableFile(
            remark("pdf.no_characters" if "pdf.unknown_characters" in remarked_pages else "document.scanned")
        )
    for number, table in tables:
        if len(table.rows) > 1:
            document.tables.append(DocumentTable(table.rows, number, table.title, table.notes))
    document.remarks = [remark(key, pages=listed_pages(pages)) for key, pages in remarked_pages.items()]
    return document


def _open(data: bytes) -> "PdfDocument":
    from pypdfium2 import PdfDocument, PdfiumError, raw

    try:
        pdf = PdfDocument(data)
    except PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableFile(remark("file.encrypted" if is_locked else "file.corrupt")) from error
    if len(pdf) > MAX_PAGES:
        raise UnreadableFile(remark("document.too_many_pages", pages=MAX_PAGES))
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:  # its pages hold only a notice to use Adobe Reader
        raise UnreadableFile(remark("pdf.dynamic_form"))
    pdf.init_forms()
    return pdf


def _add_table(tables: list[tuple[int, "TablePart"]], page: int, part: "TablePart") -> str:
    """Add a table, or more rows to the last one, and return the text for the page."""
    if part.continues:
        tables[-1][1].extend(part)
    else:
        tables.append((page, part))
    return table_text(part.rows)


def _bookmarks(pdf: "PdfDocument") -> dict[int, list[str]]:
    titles = defaultdict(list)
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        index = target.get_index() if target else None
        if index is not None and (title := bookmark.get_title().strip()):
            titles[index + 1].append(title)
    return titles


def _paragraphs(text: str, page: int, titles: list[str]) -> Iterator[Paragraph]:
    """Divide a page's text at its headings. Even an empty page is one paragraph."""
    for title in titles:
        letters = r"\s*".join(map(re.escape, "".join(title.split())[:MAX_HEADING]))
        found = re.search(rf"^.{{0,12}}?{letters}[ \t]*$", text, re.I | re.M)  # after its number, if any
        start, end = found.span() if found else (0, 0)
        yield Paragraph(text[:start], page)
        yield Paragraph(text[start:end], page, heading=title)
        text = text[end:]
    yield Paragraph(text, page)
