"""Reads a PDF, Word, Markdown or text file into passages. This runs in the limited child process."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from core.domain.files import Passage, Remark
from core.files.documents.docx import docx_paragraphs
from core.files.documents.pdf import pdf_paragraphs
from core.files.documents.splitting import Paragraph, split
from core.files.remarks import UnreadableFile, errors_as_corrupt, remark
from core.support.limited_process import ProcessLimits
from core.text.decoding import decode

LIMITS = ProcessLimits(seconds=120, megabytes=1024)
MAX_CHARACTERS = 3_000_000
MAX_RANGES_LISTED = 10

_PDF, _ZIP, _OLD_OFFICE, _RTF = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"{\\rtf"

PassagesAndRemarks = tuple[list[Passage], tuple[Remark, ...]]


def read_passages(source: Path) -> PassagesAndRemarks:
    return passages_in(source.read_bytes(), source.suffix.lower())


def is_document(data: bytes) -> bool:
    """Whether the data starts like a PDF, an Office file or RTF."""
    return data.lstrip().startswith((_PDF, _ZIP, _OLD_OFFICE, _RTF))


def passages_in(data: bytes, suffix: str = "") -> PassagesAndRemarks:
    if not data.strip():
        raise UnreadableFile(remark("file.empty"))
    if data.lstrip().startswith(_PDF) or (suffix == ".pdf" and _PDF in data[:1024]):
        return _pdf(data)
    if data.startswith(_ZIP):
        return _passages(_read_all(docx_paragraphs(data)), "document.no_text"), ()
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableFile(remark("file.encrypted"))  # Word wraps an encrypted docx in its old format
    if data.startswith((_OLD_OFFICE, _RTF)) or suffix == ".doc":
        raise UnreadableFile(remark("document.old_format"))
    if suffix in (".pdf", ".docx"):
        raise UnreadableFile(remark("file.corrupt"))
    return _plain_text(data, suffix)


def _pdf(data: bytes) -> PassagesAndRemarks:
    paragraphs = _read_all(pdf_paragraphs(data))
    passages = _passages(paragraphs, "document.scanned" if paragraphs else "file.corrupt")
    blank = sorted({paragraph.page for paragraph in paragraphs} - {passage.page for passage in passages})
    return passages, (remark("document.pages_without_text", pages=_ranges(blank)),) if blank else ()


def _plain_text(data: bytes, suffix: str) -> PassagesAndRemarks:
    with errors_as_corrupt():
        text, encoding = decode(data)
    _check_length(len(text))
    text = re.sub(r"\r\n?", "\n", text)
    passages = _passages(_markdown(text) if suffix in (".md", ".markdown") else [Paragraph(text)], "file.empty")
    return passages, () if encoding == "UTF-8" else (remark("document.encoding", encoding=encoding),)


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


def _read_all(paragraphs: Iterator[Paragraph]) -> list[Paragraph]:
    read, length = [], 0
    with errors_as_corrupt():
        for paragraph in paragraphs:
            read.append(paragraph)
            length += len(paragraph.text)
            _check_length(length)
    return read


def _check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UnreadableFile(remark("document.too_long", characters=MAX_CHARACTERS))


def _passages(paragraphs: Iterable[Paragraph], remark_if_empty: str) -> list[Passage]:
    passages = split(paragraphs)
    if not passages:
        raise UnreadableFile(remark(remark_if_empty))
    return passages


def _ranges(pages: list[int]) -> str:
    runs = [[page for _, page in run] for _, run in groupby(enumerate(pages), key=lambda pair: pair[1] - pair[0])]
    ranges = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ", ".join(ranges[:MAX_RANGES_LISTED]) + ("…" if ranges[MAX_RANGES_LISTED:] else "")
