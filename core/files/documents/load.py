"""Reads a PDF, Word, PowerPoint, HTML, Markdown or text file into passages. This runs in the limited child process."""

import re
from collections.abc import Iterator
from pathlib import Path

from core.domain.files import Passage, Remark
from core.files.documents.document import Document, DocumentTable, check_length
from core.files.documents.pdf import read_pdf
from core.files.documents.splitting import Paragraph, split
from core.files.documents.tables import MAX_TABLES, data_tables, largest
from core.files.remarks import UnreadableFile, errors_as_corrupt, remark
from core.support.limited_process import ProcessLimits
from core.text.decoding import decode

LIMITS = ProcessLimits(seconds=120, megabytes=1024)

_PDF, _ZIP, _OLD_OFFICE, _RTF = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"{\\rtf"

PassagesAndRemarks = tuple[list[Passage], tuple[Remark, ...]]


def read_passages(source: Path) -> PassagesAndRemarks:
    return passages_in(source.read_bytes(), source.suffix.lower())


def is_document(data: bytes) -> bool:
    """Whether the data starts like a PDF, an Office file or RTF."""
    return data.lstrip().startswith((_PDF, _ZIP, _OLD_OFFICE, _RTF))


def read_with_tables(source: Path) -> tuple[list[Passage], tuple[Remark, ...], list[DocumentTable]]:
    """Also return the tables that are worth querying."""
    passages, document = _split(source.read_bytes(), source.suffix.lower())
    tables = data_tables(document.tables)
    if len(tables) > MAX_TABLES:
        document.remarks.append(remark("document.too_many_tables", count=len(tables), most=MAX_TABLES))
    return passages, tuple(document.remarks), largest(tables)


def passages_in(data: bytes, suffix: str = "") -> PassagesAndRemarks:
    passages, document = _split(data, suffix)
    return passages, tuple(document.remarks)


def _split(data: bytes, suffix: str) -> tuple[list[Passage], Document]:
    with errors_as_corrupt():
        document = read_document(data, suffix)
    passages = split(document.paragraphs)
    if not passages:
        raise UnreadableFile(remark("document.no_text"))
    return passages, document


def read_document(data: bytes, suffix: str = "") -> Document:
    """Choose the reader by the file's content, and else by its name."""
    if not data.strip():
        raise UnreadableFile(remark("file.empty"))
    if data.lstrip().startswith(_PDF) or (suffix == ".pdf" and _PDF in data[:1024]):
        return read_pdf(data)
    if data.startswith(_ZIP):
        return _read_office(data)
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableFile(remark("file.encrypted"))  # Word wraps an encrypted docx in its old format
    if data.startswith((_OLD_OFFICE, _RTF)) or suffix == ".doc":
        raise UnreadableFile(remark("document.old_format"))
    if suffix in (".pdf", ".docx", ".pptx"):
        raise UnreadableFile(remark("file.corrupt"))
    return _read_text(data, suffix)


def _read_office(data: bytes) -> Document:
    # The bot imports this module too, and should not pay for these.
    from core.files.documents import docx, pptx
    from core.files.documents.package import Package

    package = Package(data)
    if bodies := [name for name in package.names if re.fullmatch(r"word/document\d*\.xml", name)]:
        return docx.read_docx(package, min(bodies))
    if pptx.MAIN in package.names:
        return pptx.read_pptx(package)
    raise UnreadableFile(remark("file.unsupported"))


def _read_text(data: bytes, suffix: str) -> Document:
    text, encoding = decode(data)
    if not text.strip():
        raise UnreadableFile(remark("file.empty"))
    text = re.sub(r"\r\n?", "\n", text)
    if suffix in (".html", ".htm", ".xhtml"):
        from core.files.documents.html import read_html

        document = read_html(text)
    else:
        check_length(len(text))
        document = Document(list(_markdown(text)) if suffix in (".md", ".markdown") else [Paragraph(text)])
    if encoding != "UTF-8":
        document.remarks.append(remark("document.encoding", encoding=encoding))
    return document


def _markdown(text: str) -> Iterator[Paragraph]:
    from markdown_it import MarkdownIt

    lines, done = text.split("\n"), 0
    front_matter = found[0].count("\n") if (found := re.match(r"---\n(?:.+\n)+?---\n", text)) else 0
    tokens = MarkdownIt().disable("inline").parse(text)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map and token.map[0] >= front_matter:
            start, end = token.map
            yield Paragraph("\n".join(lines[done:start]))
            yield Paragraph("\n".join(lines[start:end]), heading=tokens[index + 1].content)
            done = end
    yield Paragraph("\n".join(lines[done:]))
