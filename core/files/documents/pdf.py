"""Reads a PDF's text page by page, with its bookmarks as headings."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from core.files.documents.document import Document, listed_pages
from core.files.documents.splitting import MAX_HEADING, Paragraph, width
from core.files.remarks import UnreadableFile, remark
from core.text.language import HAN_AND_PUNCTUATION

if TYPE_CHECKING:
    from pypdf import PdfReader

MAX_PAGES = 2000

# Fonts map to ligatures, and to radicals that only look like the characters that people search for.
_LOOK_ALIKES = re.compile("[\u2f00-\u2fdf\ufb00-\ufb06]")
_ENDS_IN_CHINESE = re.compile(f"[{HAN_AND_PUNCTUATION}](?<![。！？：；])$")
_ENDS_IN_A_CLAUSE = re.compile(r"[，。、].*[\w%]$")  # a table's row ends in a figure too, but has no such marks
_STARTS_IN_CHINESE = re.compile(f"[{HAN_AND_PUNCTUATION}]")


def read_pdf(data: bytes) -> Document:
    document = Document()
    for paragraph in _paragraphs(data):
        document.add(paragraph)
    pages = {paragraph.page for paragraph in document.paragraphs}
    with_text = {paragraph.page for paragraph in document.paragraphs if paragraph.text.strip()}
    if not with_text:
        raise UnreadableFile(remark("document.scanned" if pages else "file.corrupt"))
    if blank := pages - with_text:
        document.remarks.append(remark("document.pages_without_text", pages=listed_pages(blank)))
    return document


def _paragraphs(data: bytes) -> Iterator[Paragraph]:
    """Yield at least one paragraph for every page, even an empty one."""
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableFile(remark("file.encrypted"))
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableFile(remark("document.too_many_pages", pages=MAX_PAGES))
    titles = defaultdict(list)
    with suppress(Exception):  # broken bookmarks do not spoil the text
        for index, title in _bookmarks(reader, reader.outline):
            titles[index].append(title)
    for index, page in enumerate(reader.pages):
        text = _LOOK_ALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), page.extract_text())
        for title in titles[index]:
            letters = r"\s*".join(map(re.escape, "".join(title.split())[:MAX_HEADING]))
            found = re.search(rf"^.{{0,12}}?{letters}[ \t]*$", text, re.I | re.M)  # after its number, if any
            start, end = found.span() if found else (0, 0)
            yield Paragraph(join_wrapped_lines(text[:start]), index + 1)
            yield Paragraph(text[start:end], index + 1, heading=title)
            text = text[end:]
        yield Paragraph(join_wrapped_lines(text), index + 1)


def join_wrapped_lines(text: str) -> str:
    """Remove the line breaks that layout put into Chinese sentences, where they would split words."""
    lines = [line.strip() for line in text.split("\n")]
    full = min(max(0.7 * max(map(width, lines)), 20), 45)  # a shorter line is a heading, an item or a last line

    def runs_on(line: str, following: str) -> bool:
        if width(line) < full or not following:
            return False
        mixed = _STARTS_IN_CHINESE.match(following) and _ENDS_IN_A_CLAUSE.search(line)
        return bool(mixed or _ENDS_IN_CHINESE.search(line))

    return "".join(line + ("" if runs_on(line, following) else "\n") for line, following in pairwise([*lines, ""]))


def _bookmarks(reader: "PdfReader", outline: list[Any]) -> Iterator[tuple[int | None, str]]:
    for entry in outline:
        if isinstance(entry, list):
            yield from _bookmarks(reader, entry)
        elif title := str(entry.title or "").strip():
            yield reader.get_destination_page_number(entry), title
