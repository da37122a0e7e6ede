"""Tells a table file's format from its content, and reads it into sheets of text."""

import re
from collections.abc import Iterable

from core.files.remarks import UnreadableFile, errors_as_corrupt, remark
from core.files.tables.delimited import read_delimited
from core.files.tables.grid import Sheet
from core.files.tables.html_tables import read_html
from core.files.tables.json_records import read_json
from core.files.tables.notes import Notes
from core.files.tables.text_kinds import JSON_LINES_SUFFIXES, JSON_START
from core.files.tables.workbook import XLS, ZIP, read_workbook
from core.text.decoding import decode

MARKUP = re.compile(
    r"\s*<(!doctype|!--|\?xml|(html|head|meta|body|table|div|style|title|link|h\d|p|center|form)\b"
    r"|(br|span|font|b|strong|script|img)\b(?s:.{0,5000}?)<table\b)",
    re.I,
)


def read_sheets(data: bytes, suffix: str) -> Iterable[Sheet]:
    if data.startswith((ZIP, XLS)):
        return read_workbook(data)
    with errors_as_corrupt():
        text, encoding = decode(data)
    if text.startswith("%PDF-"):
        raise UnreadableFile(remark("file.corrupt"))
    if text.startswith("MIME-Version:"):
        raise UnreadableFile(remark("table.markup"))
    notes = Notes()
    if encoding != "UTF-8":
        notes.add("encoding", encoding=encoding)
    if "\ufffd" in text:
        notes.add("bad_bytes", count=text.count("\ufffd"), line=text.count("\n", 0, text.index("\ufffd")) + 1)
    if MARKUP.match(text):
        return read_html(text, notes)
    if not JSON_START.match(text):
        return [read_delimited(text, notes)]
    sheets = read_json(text, notes, is_lines=suffix in JSON_LINES_SUFFIXES)
    if not sheets:
        raise UnreadableFile(remark("table.no_records"))
    return sheets
