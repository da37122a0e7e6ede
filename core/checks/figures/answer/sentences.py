"""Reads an answer's paragraphs, lists and tables into sentences."""

import re

from core.checks.figures.answer.clauses import mark_clauses
from core.checks.figures.answer.tokenizer import Tokenizer
from core.checks.figures.answer.tokens import Sentence, Token
from core.checks.figures.results.result_rows import RULE

MAX_TOKENS = 120  # of a sentence. A longer one is read as several, which keeps the time linear

# A line's depth says what it stands under: a heading has 1 to 6, and a list item is deeper than a paragraph.
DEEPEST_HEADING = 6
BOLD_LINE = 7
PARAGRAPH = 8
MAX_INDENT = 12

_SENTENCE = re.compile(r"\S.*?(?:[。！？；;]|(?<!\bvs)[.!?]\**(?=\s+[^a-z\d]|$)|(?<=[a-z]{5})(?<!approx)\.(?= \d)|$)")
_BULLET = re.compile(r"\s*(?:[-*•·+]\s|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\s|\d{1,2}[.)、）](?!\d))(?=.*\S)")
_NUMBERED_ROW = re.compile(r"\| ?\d+ ?\|")
_CELL = re.compile(r"[^|]+")


def read_sentences(tokenizer: Tokenizer) -> list[Sentence]:
    """Return the answer's sentences in order. A table's row is one sentence."""
    reader = _LineReader(tokenizer)
    for line in re.finditer(r"[^\n]*\S", tokenizer.text):
        if not RULE.fullmatch(line[0]):
            reader.read(line)
    if first := next((each for each in reader.sentences if each.figures), None):
        first.opens_figures = True
    return reader.sentences


class _LineReader:
    """Keeps track of the headings and the table's header that the next line stands under."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.sentences: list[Sentence] = []
        self.above: list[tuple[int, Sentence]] = []  # headings, lead-ins and list items, each with its depth
        self.header: list[list[Token]] = []
        self.header_text = ""
        self.block = 1

    def read(self, line: re.Match[str]) -> None:
        cells = _cells(self.tokenizer, line)
        if cells and len(cells) == len(self.header):
            self._read_row(line, cells)
        elif cells:
            self.header, self.header_text = cells, line[0]
            self._read_text(line)
        else:
            self.header, self.header_text = [], ""
            self._read_outside_table(line)

    def _read_row(self, line: re.Match[str], cells: list[list[Token]]) -> None:
        tokens = [token for cell in cells for token in cell][:MAX_TOKENS]
        row = Sentence(line.start(), line.end(), tokens, self._headings(), block=self.block)
        row.header, row.header_text = self.header, self.header_text
        self.sentences.append(row)

    def _read_outside_table(self, line: re.Match[str]) -> None:
        depth = _depth(line[0])
        self.above = [(outer, sentence) for outer, sentence in self.above if outer < depth]
        found = self._read_text(line)
        if found and (depth != PARAGRAPH or _is_lead_in(line[0])):
            self.above.append((depth, found[-1]))

    def _read_text(self, line: re.Match[str]) -> list[Sentence]:
        found = _paragraph(self.tokenizer, line, self._headings())
        self.sentences += found
        if found and _is_list_item(line):
            found[0].block = self.block
        else:
            self.block += 1
        return found

    def _headings(self) -> list[Sentence]:
        return [sentence for _, sentence in reversed(self.above)]


def _cells(tokenizer: Tokenizer, line: re.Match[str]) -> list[list[Token]]:
    """Return the tokens of each cell, if the line is a row of a table."""
    if line[0].count("|") < 2 and (" | " not in line[0] or _BULLET.match(line[0])):
        return []
    spans = [cell.span() for cell in _CELL.finditer(tokenizer.text, *line.span())]
    if _NUMBERED_ROW.match(line[0]):
        spans[0] = line.start(), spans[0][1]
    cells = [tokenizer.tokens(*span) for span in spans]
    for number, tokens in enumerate(cells):
        for token in tokens:
            token.clause = number
    return cells


def _paragraph(tokenizer: Tokenizer, line: re.Match[str], headings: list[Sentence]) -> list[Sentence]:
    found: list[Sentence] = []
    bullet = _BULLET.match(line[0])
    bullet_length = bullet.end() if bullet else 0
    for written in _SENTENCE.finditer(tokenizer.text, line.start() + bullet_length, line.end()):
        tokens = tokenizer.tokens(*written.span())
        for first in range(0, len(tokens), MAX_TOKENS):
            part = tokens[first : first + MAX_TOKENS]
            mark_clauses(part, tokenizer.text)
            start = part[0].start if first else written.start()
            end = part[-1].end if first + MAX_TOKENS < len(tokens) else written.end()
            previous = found[-1] if found else None
            found.append(Sentence(start, end, part, headings, previous))
    return found


def _is_lead_in(line: str) -> bool:
    return line.rstrip("* ").endswith((":", "："))


def _is_list_item(line: re.Match[str]) -> bool:
    """Whether a line has a bullet, or is one of several with no empty line between them."""
    depth = _depth(line[0])
    if depth != PARAGRAPH or _is_lead_in(line[0]) or "|" in line[0]:
        return depth > PARAGRAPH
    before, after = line.string[: line.start()][-2:], line.string[line.end() : line.end() + 2]
    return bool(before.strip() or after.strip())


def _depth(line: str) -> int:
    if line.startswith("#"):
        return min(DEEPEST_HEADING, len(line) - len(line.lstrip("#")))
    if _BULLET.match(line) or line.startswith("  "):
        indent = len(line) - len(line.lstrip())
        return PARAGRAPH + 1 + min(MAX_INDENT, indent)
    is_bold = line.startswith("**") and line.rstrip(":：").endswith("**") and line.count("**") == 2
    return BOLD_LINE if is_bold else PARAGRAPH
