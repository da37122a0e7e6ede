"""Tells from its start whether a text file holds a table, or may hold JSON records."""

import csv
import io
import re
from collections import Counter

from core.files.tables.cell_kinds import are_labels, is_value
from core.text.decoding import NotText, decode

SAMPLE_BYTES = 2**16  # too few for a cell to pass the csv module's limit
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
LIST_MARK = re.compile(r"\(?\w{1,3}[.)、]|[-*•·]")  # Word puts a tab after it
SENTENCE = re.compile(r"(\S+\s+){6}|.{50}|.*(\w{4}\.|[。!！？{])$")
JUDGED_ROWS = 50


def looks_like_table(data: bytes, suffix: str = ".txt") -> bool:
    """Whether a file starts like JSON records, or is a .txt with tabs, commas or semicolons between its cells."""
    try:
        text, _ = decode(data[:SAMPLE_BYTES])
    except NotText:
        return False
    if suffix != ".txt" or JSON_START.match(text):
        return bool(JSON_START.match(text))
    is_cut = len(data) > SAMPLE_BYTES
    if _even_rows(text, "\t", is_cut):
        return True
    return any(_are_cells(_even_rows(text, mark, is_cut)[:JUDGED_ROWS], mark, text) for mark in ",;，")


def _even_rows(text: str, delimiter: str, is_cut: bool) -> list[list[str]]:
    """Return the rows that have the usual number of cells, or none if they are too few to make a table."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = [row for row in reader if "".join(row).strip()]
    if is_cut:
        del rows[-1:]
    split = [row for row in rows if _is_split([cell for cell in row if cell.strip()])]
    for width, count in Counter(map(len, split)).most_common(1):
        if count >= max(2, 0.7 * len(rows)):  # the rest may be titles and notes
            return [row for row in split if len(row) == width]
    return []


def _is_split(cells: list[str]) -> bool:
    return len(cells) > 2 or (len(cells) == 2 and not LIST_MARK.fullmatch(cells[0]))


def _are_cells(rows: list[list[str]], mark: str, text: str) -> bool:
    """Whether a comma or a semicolon separates cells in these rows, and is not punctuation."""
    if not rows or any(SENTENCE.match(cell.strip()) for cell in rows[0]):
        return False
    has_header = are_labels([cell.strip() for cell in rows[0]])
    has_values = any(2 * sum(map(is_value, column)) > len(column) for column in zip(*rows[1:], strict=True))
    if has_values:
        return has_header or len(rows[0]) > 2
    # Among words alone, a comma with a space after it or a digit on both sides is punctuation.
    is_punctuation = mark == "，" or f"{mark} {rows[0][1]}" in text or re.search(r"\d,\d", ",".join(rows[0]))
    return has_header and not is_punctuation and len(rows) > 2
