"""Arranges a page's words as text and tables in reading order, and follows a table from one page to the next."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from core.files.documents.pdf.aligned_tables import aligned_tables, is_header
from core.files.documents.pdf.columns import regions
from core.files.documents.pdf.geometry import Box, Grid, Word, overlapping
from core.files.documents.pdf.lines import Line, cell_text, is_number, is_one_number, text_of
from core.files.documents.pdf.ruled_tables import ruled_tables
from core.files.documents.table_notes import notes_above

MAX_LINES_BETWEEN = 12  # a page's footer and the next one's header do not end a table
LONGEST_TITLE = 100

_PAGE_MARK = re.compile(r"\b(page|sheet) \d|\bcontinued|第 ?\d+ ?页|续表|[(（]续|^\W*\d{1,3}(\W+\d+)?\W*$", re.I)


@dataclass
class TablePart:
    rows: list[list[str]]
    continues: bool  # the table before it
    title: str
    is_ruled: bool
    notes: tuple[str, ...] = ()  # the text above it that may state its unit

    def extend(self, rest: "TablePart") -> None:
        """Add the rows that go on from these, without a repeated header."""
        rows = rest.rows[1:] if rest.rows[0] == self.rows[0] else rest.rows
        if rows and rest.is_ruled and _is_rest_of_row(self.rows[-1], rows[0]):
            self.rows[-1] = [cell_text(list(halves)) for halves in zip(self.rows[-1], rows[0], strict=True)]
            rows = rows[1:]
        self.rows += rows


class Layout:
    """Takes a document's pages in order."""

    def __init__(self) -> None:
        self.has_stray_row = False  # on the latest page
        self._table: Grid | None = None  # the first part of the latest table, while it may still go on
        self._title = ""
        self._lines_since = 0  # since that table, without those that every page repeats
        self._last_page: set[str] = set()

    def arrange(self, words: list[Word], rules: list[Box]) -> list[str | TablePart]:
        parts: list[str | TablePart] = []
        texts: set[str] = set()
        title, is_first_table = "", True
        above: tuple[str, ...] = ()
        found = self._regions(words, rules)
        self.has_stray_row = any(_is_stray_row(*pair) for region in found for pair in pairwise(region))
        for region in found:
            for _, run in groupby(region, type):
                blocks = list(run)
                if lines := [block for block in blocks if isinstance(block, Line)]:
                    parts.append(text_of(lines))
                    title = lines[-1].text if len(lines[-1].text) <= LONGEST_TITLE else ""
                    above = (*notes_above([line.text for line in lines]), " ".join(line.text for line in lines[-2:]))
                    self._lines_since += sum(not self._is_repeated(line.text) for line in lines)
                    texts.update(line.text for line in lines)
                for grid in (block for block in blocks if isinstance(block, Grid)):
                    parts.append(replace(self._part(grid, title, is_first_table), notes=above))
                    title, above, is_first_table = "", (), False
        if is_first_table:
            self._table = None
        self._last_page = texts
        return parts

    def _is_repeated(self, line: str) -> bool:
        return line in self._last_page or bool(_PAGE_MARK.search(line))

    def _regions(self, words: list[Word], rules: list[Box]) -> list[list[Line | Grid]]:
        grids, words = ruled_tables(words, rules, self._table)
        # While the order is worked out, a word as wide as each ruled table stands in for it.
        stand_ins = [Word(grid.left, grid.top + 2, grid.right, grid.top + 8, "_") for grid in grids]
        by_stand_in = {id(word): grid for word, grid in zip(stand_ins, grids, strict=True)}
        result: list[list[Line | Grid]] = []
        for region in regions([word for word in words if not word.sideways] + stand_ins):
            blocks: list[Line | Grid] = []
            waiting: list[Line] = []
            for line in region:
                if text := [word for word in line.words if id(word) not in by_stand_in]:
                    waiting.append(line if len(text) == len(line.words) else Line(text))
                if tables := [by_stand_in[id(word)] for word in line.words if id(word) in by_stand_in]:
                    blocks += [*aligned_tables(waiting, None), *tables]
                    waiting = []
            result.append(blocks + aligned_tables(waiting, None if blocks else self._table))
        return result + [[Line([word])] for word in words if word.sideways]

    def _part(self, grid: Grid, title: str, starts_page: bool) -> TablePart:
        before, is_near = self._table, self._lines_since <= MAX_LINES_BETWEEN
        is_next, self._lines_since = self._lines_since <= 2, 0
        rows = None
        if before and is_near:
            if grid.rows[0] == before.rows[0]:
                has_own_title = title and self._title and not self._is_repeated(title)
                rows = grid.rows if starts_page and not has_own_title else None
            elif _has_no_header(grid, before) and (starts_page or (is_next and not is_header(grid.rows[0]))):
                rows = grid.in_columns(before.columns)
        if rows:
            return TablePart(rows, True, "", grid.is_ruled)
        self._table, self._title = replace(grid, rows=grid.rows[:20]), title
        return TablePart(grid.rows, False, title, grid.is_ruled)


def _is_stray_row(table: Line | Grid, line: Line | Grid) -> bool:
    """Whether the line after a table has a number and a phrase in each column, and so may be one of its rows."""
    if not (isinstance(table, Grid) and isinstance(line, Line) and line.has_number and len(table.columns) > 2):
        return False
    places = [overlapping(table.columns, phrase.left, phrase.right) for phrase in line.phrases]
    return places == [[index] for index in range(len(table.columns))]


def _is_rest_of_row(last: list[str], row: list[str]) -> bool:
    """Whether a page break fell inside a row: what follows it has no first cell, and no amount of its own."""
    halves = [(start, rest) for start, rest in zip(last, row, strict=True) if rest]
    return not row[0] and all(start and (not is_number(rest) or is_one_number(start, rest)) for start, rest in halves)


def _has_no_header(grid: Grid, before: Grid) -> bool:
    """Whether the first row is like the rows before. In a table with no numbers, every row looks like a header."""
    if not is_header(grid.rows[0]):
        return True
    return len(grid.columns) == len(before.columns) and all(map(is_header, before.rows + grid.rows[:20]))
