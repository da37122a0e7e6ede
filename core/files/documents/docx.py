"""Reads a Word file's XML. python-docx would skip tracked insertions, text boxes and footnotes."""

import io
import re
from collections.abc import Iterator
from itertools import zip_longest
from xml.etree.ElementTree import Element, parse
from zipfile import ZipFile

from core.files.documents.document import Document
from core.files.documents.splitting import Paragraph
from core.files.remarks import UnreadableFile, remark

MAX_UNPACKED_MEGABYTES = 200

_PAGE_BREAK = "\f"  # XML cannot hold one, so it is never the document's own
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "lastRenderedPageBreak": _PAGE_BREAK}
_SKIPPED = {"pPr", "del", "moveFrom", "Fallback"}  # layout, what was taken out, and second copies


def read_docx(data: bytes) -> Document:
    document = Document()
    for paragraph in _paragraphs(data):
        document.add(paragraph)
    return document


def _paragraphs(data: bytes) -> Iterator[Paragraph]:
    archive = ZipFile(io.BytesIO(data))
    main = next((name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name)), None)
    if not main:
        raise UnreadableFile(remark("file.unsupported"))
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 2**20:
        raise UnreadableFile(remark("document.unpacks_too_large", megabytes=MAX_UNPACKED_MEGABYTES))
    body, styles = _part(archive, main), _part(archive, "word/styles.xml")
    heading_styles = {style.get("styleId") for style in styles if _is_heading_style(style)}
    page = 0 if body.find(".//lastRenderedPageBreak") is None else 1
    for element in _outermost(body, "p", "tbl"):
        is_heading = _has_outline_level(element) or _value(element, "pPr/pStyle") in heading_styles
        text = _text(element)
        for turned, part in enumerate(text.split(_PAGE_BREAK)):
            page += bool(turned)
            yield Paragraph(part, page, heading=text.strip() if is_heading else "")
    for name in ("footnotes", "endnotes"):
        if notes := _text(_part(archive, f"word/{name}.xml")).strip():
            yield Paragraph("", heading=name.title())
            yield Paragraph(notes)


def _part(archive: ZipFile, name: str) -> Element:
    """Parse a part of the archive and drop its namespaces, which differ between strict and transitional files."""
    root = parse(archive.open(name)).getroot() if name in archive.namelist() else Element("absent")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return root


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _outermost(child, *tags)


def _text(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    if element.tag == "tr":
        return _row(element)
    inner = "".join(_text(child) for child in element if child.tag not in _SKIPPED)
    if _value(element, "rPr/vertAlign") == "superscript" and inner[:1].isdigit():
        return f"^{inner}"  # or 10² would read as 102
    return _MARKS.get(element.tag, "") + inner + ("\n" if element.tag == "p" else "")


def _row(row: Element) -> str:
    """Return a table row as one line for each page that it is on. Every cell may record the same page break."""
    cells = []
    for cell in _outermost(row, "tc"):
        span = min(int(_value(cell, "tcPr/gridSpan") or 1), 63)  # Word's most columns
        cells += [_text(cell).split(_PAGE_BREAK)] + [[""]] * (span - 1)
    if cells and len(cells[0]) > 1 and not cells[0][0].strip():  # the whole row starts a page
        cells = [parts if len(parts) > 1 else ["", *parts] for parts in cells]
    lines = ([" ".join(part.split()) for part in parts] for parts in zip_longest(*cells, fillvalue=""))
    return _PAGE_BREAK.join(f"| {' | '.join(line)} |\n" if any(line) else "" for line in lines)


def _is_heading_style(style: Element) -> bool:
    # By name, because the ids are translated.
    return _has_outline_level(style) or bool(re.fullmatch(r"heading \d|title", _value(style, "name"), re.I))


def _has_outline_level(element: Element) -> bool:
    return _value(element, "pPr/outlineLvl") not in ("", "9")


def _value(element: Element, path: str) -> str:
    return "" if (found := element.find(path)) is None else found.get("val", "")
