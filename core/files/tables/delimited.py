"""Reads CSV and other delimited text into rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from core.files.remarks import UnreadableFile, remark
from core.files.tables.cell_kinds import are_labels, kind
from core.files.tables.grid import SEPARATOR, Sheet, normalize_text
from core.files.tables.notes import Notes

DELIMITERS = "\t;|,，"  # the earlier wins a tie, being rarer inside cells
NO_DELIMITER = SEPARATOR
SAMPLE_ROWS, SAMPLE_CHARACTERS = 200, 200_000
LONGEST_CELL = 500_000
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(\r\n?|\n)', re.I)


def read_delimited(text: str, notes: Notes) -> Sheet:
    text = normalize_text(text)
    if '="' in text:  # how exports keep Excel from dropping leading zeros
        text = re.sub(r'(?<![^,;\t\r\n])(?:=("[^"\n]*")|"="("[^"\n]*")"")', r"\1\2", text)
    csv.field_size_limit(LONGEST_CELL)
    if declared := SEP_LINE.match(text):
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        scores = {each: _score(text[:SAMPLE_CHARACTERS], each) for each in DELIMITERS}
        delimiter = max(scores, key=scores.__getitem__) if any(scores.values()) else NO_DELIMITER
    return Sheet("", _rows(text, delimiter, notes), notes, delimiter)


def _score(sample: str, delimiter: str) -> float:
    """Return how well the delimiter fits: high if rows split evenly under a header, 0 if it is no delimiter."""
    if delimiter not in sample:
        return 0
    rows = list(islice(filter(None, _rows(sample, delimiter, Notes())), SAMPLE_ROWS))
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0
    [(width, even_rows)] = Counter(map(len, split)).most_common(1)
    has_header = any(are_labels(row) for row in split[:10] if len(row) > width / 2)
    if len(rows[0]) == 1 and rows[0][0]:  # a title, or the name of the only column
        if _is_one_column(rows, split, delimiter, has_header):
            return 0
        if delimiter in ",，" and width == 2 and set(map(kind, chain(*split))) == {"text"}:
            return 0 if _is_punctuation(delimiter, split, sample) else 1
    broken_quotes = sum(any(cell.count('"') % 2 for cell in row) for row in split)
    score = len(split) + even_rows - broken_quotes
    return score if has_header else score / 2


def _is_one_column(rows: list[list[str]], split: list[list[str]], delimiter: str, has_header: bool) -> bool:
    """Whether the delimiter only occurs inside values, as in 1,5, or in too few rows."""
    few_split = len(split) <= len(rows) / 2
    if has_header:
        ends_in_value = len(rows[-1]) > 1 and kind(rows[-1][-1]) != "text"
        return few_split and not ends_in_value
    return few_split or all(kind(delimiter.join(row)) != "text" for row in split)


def _is_punctuation(comma: str, rows: list[list[str]], sample: str) -> bool:
    """Whether a comma between two texts belongs to them, as in a Chinese sentence or in "Lee, Ann"."""
    return comma == "，" or all(row[1].istitle() and f", {row[1]}" in sample for row in rows)


def _look_like_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one quoted cell look like full rows, which two stray quotes have joined."""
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
                if reader.line_num > read:  # a quoted cell spans lines
                    read = reader.line_num
                    lines = delimiter.join(row).split("\n")
                    if _look_like_rows(lines, delimiter, max(width, len(row), 2)):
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
            alone = alone.replace('\\"', '""')
            if alone.count('"') % 2:
                notes.add("open_quote", line=line, example=alone)
                yield [cell.strip().strip('"') for cell in alone.split(delimiter)]
            else:
                yield next(csv.reader([alone], delimiter=delimiter, skipinitialspace=delimiter != " "))
