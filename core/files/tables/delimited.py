"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from core.files.remarks import UnreadableFile, remark
from core.files.tables.cell_kinds import are_labels, kind
from core.files.tables.grid import BETWEEN, Sheet, tidy
from core.files.tables.notes import Notes
from core.text.decoding import NotText, decode

DELIMITERS = "\t;|,，"  # the earlier wins a tie, being rarer inside cells
NO_DELIMITER = BETWEEN
SAMPLE_ROWS, SAMPLE_CHARACTERS = 200, 200_000
LONGEST_CELL = 500_000
MARKUP = re.compile(r"\s*(<(!doctype|!--|\?xml|html|head|meta|body|table|div|style)|MIME-Version:)", re.I)
DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*(\r\n?|\n)', re.I)


def read_delimited(data: bytes) -> Sheet:
    try:
        text, encoding = decode(data)
    except NotText:
        raise UnreadableFile(remark("file.corrupt")) from None
    if MARKUP.match(text):
        raise UnreadableFile(remark("table.markup"))
    if text.startswith("%PDF-"):
        raise UnreadableFile(remark("file.corrupt"))
    notes = Notes()
    if encoding != "UTF-8":
        notes.add("encoding", encoding=encoding)
    if (spoilt := text.find("\ufffd")) >= 0:
        notes.add("bad_bytes", count=text.count("\ufffd"), line=text.count("\n", 0, spoilt) + 1)
    text = tidy(text)
    if '="' in text:  # how exports keep Excel from dropping leading zeros
        text = re.sub(r'(?<![^,;\t\r\n])(?:=("[^"\n]*")|"="("[^"\n]*")"")', r"\1\2", text)
    csv.field_size_limit(LONGEST_CELL)
    if declared := DECLARED.match(text):
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        fits = {each: _fit(text[:SAMPLE_CHARACTERS], each) for each in DELIMITERS}
        delimiter = max(fits, key=fits.__getitem__) if any(fits.values()) else NO_DELIMITER
    return Sheet("", _rows(text, delimiter, notes), notes, delimiter)


def _fit(sample: str, delimiter: str) -> float:
    """High where the rows split evenly, under a header that splits too."""
    if delimiter not in sample:
        return 0
    rows = list(islice(filter(None, _rows(sample, delimiter, Notes())), SAMPLE_ROWS))
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0
    [(width, even)] = Counter(map(len, split)).most_common(1)
    headed = any(are_labels(row) and len(row) > width / 2 for row in split[:10])
    if len(rows[0]) == 1 and rows[0][0]:  # a title, or the name of the only column
        if not headed and all(kind(delimiter.join(row)) != "text" for row in split):
            return 0
        if len(split) <= len(rows) / 2 and not (headed and len(rows[-1]) > 1 and kind(rows[-1][-1]) != "text"):
            return 0
        if delimiter in ",，" and width == 2 and all(kind(cell) == "text" for row in split for cell in row):
            return 0 if delimiter == "，" or all(row[1].istitle() and f", {row[1]}" in sample for row in split) else 1
    cut_quotes = sum(any(cell.count('"') % 2 for cell in row) for row in split)
    return (len(split) + even - cut_quotes) * (1 if headed else 0.5)


def _holds_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Two stray quotes make one valid cell of all between them. Each line is then a full row, and they end alike."""
    if any(line and line.count(delimiter) < width - 1 for line in lines):
        return False
    return len({kind(line.rpartition(delimiter)[2]) for line in (lines[0], lines[-1])} - {"empty"}) < 2


def _rows(text: str, delimiter: str, notes: Notes) -> Iterator[list[str]]:
    file = io.StringIO(text, newline=None)
    start = line = width = 0
    while True:
        reader, read = csv.reader(file, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True), 0
        try:
            for row in reader:
                start, line, read = file.tell(), line + 1, read + 1
                if reader.line_num > read:
                    read = reader.line_num
                    if _holds_rows(lines := delimiter.join(row).split("\n"), delimiter, max(width, len(row), 2)):
                        notes.add("swallowed", line=line, count=len(lines), example=lines[0])
                width = len(row)
                yield row
            return
        except csv.Error:  # read this line alone, or one stray quote would swallow the rows after it
            file.seek(start)
            alone = file.readline()
            start, line = file.tell(), line + 1
            if len(alone) > LONGEST_CELL:
                raise UnreadableFile(remark("file.corrupt")) from None
            if (alone := alone.replace('\\"', '""')).count('"') % 2:
                notes.add("open_quote", line=line, example=alone)
                yield [cell.strip().strip('"') for cell in alone.split(delimiter)]
            else:
                yield next(csv.reader([alone], delimiter=delimiter, skipinitialspace=delimiter != " "))
