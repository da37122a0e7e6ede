"""Gives each figure its verdict: the cell or the arithmetic that it comes from, or what is wrong with it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from core.checks.figures.arithmetic import Derivation, Quantity, ranges_for
from core.checks.figures.clauses import SIGNS, Clause, Token
from core.checks.figures.derivations import Search
from core.checks.figures.naming import other_measure
from core.checks.figures.not_figures import figures
from core.checks.figures.owners import Verdict, is_under_invented_label, judge
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Cell, Measure, Table
from core.checks.figures.texts import Source, Texts
from core.checks.figures.wording import is_in_place_of_cell, is_plain_statement, is_proposal, is_threshold
from core.domain.events import Figure

MAX_CELLS = 50  # with one value, that are looked at
MAX_TABLES = 6  # that one figure may be worked out from
MAX_SEARCHES = 300  # for arithmetic, in one answer
MAX_WIDE_SEARCHES = 40
MANY_ROWS = 60
MAX_GIVEN = 10  # numbers of the request and of prose results that a figure may be worked out from
SHORT_TEXT = 1500  # characters of each that they are taken from


class Binder:
    def __init__(self, answer: str, tables: Sequence[Table], sources: Sequence[Source]) -> None:
        self.answer, self.tables, self.texts = answer, tables, Texts(answer, sources)
        self.with_tables = {table.source for table in tables}
        self.said = "\n".join([answer, *(source.text for source in sources if source.label == "request")])
        self.prose = [each for each in sources if each.label not in self.with_tables]
        self.given = list(islice(_numbers_given(self.prose), MAX_GIVEN))
        self.has_only_tables = bool(tables) and not any(each.is_result for each in self.prose)
        self.searches = self.wide_searches = 0

    def judge(self, token: Token, clause: Clause, cell: Cell) -> Verdict:
        return judge(token, clause, cell, self.rivals(cell.table))

    def rivals(self, table: Table) -> list[Measure]:
        """Return the measures that could be mixed up with a table's: its own, and those of results with like rows."""
        names = [dimension.name for dimension in table.dimensions]
        alike = [each for each in self.tables[-MAX_TABLES:] if [one.name for one in each.dimensions] == names]
        return [measure for each in dict.fromkeys([table, *alike]) for measure in each.measures]

    def find_cells(self, token: Token, clause: Clause) -> None:
        """Note the cells that have the figure's value."""
        assert token.figure
        for table in self.tables:
            for measure in table.measures:
                if token.figure.is_multiple and not measure.is_ratio:
                    continue
                if token.figure.is_points and token.is_percent and not measure.is_change:
                    continue
                for low, high in ranges_for(token.figure, measure):
                    first, last = bisect_left(measure.sizes, low), bisect_right(measure.sizes, high)
                    token.cells += measure.by_size[first : min(last, first + 10 * MAX_CELLS)]
        if len(token.cells) > MAX_CELLS:
            token.cells.sort(key=lambda cell: not _is_named(cell, clause))
            del token.cells[MAX_CELLS:]

    def from_cell(self, token: Token, clause: Clause) -> Figure | None:
        """Return the verdict on a figure that is in the very cell that its clause names."""
        if (
            token.figure
            and token.figure.is_doubtful
            and not is_in_place_of_cell(token, clause, self.tables[-MAX_TABLES:])
        ):
            return None
        right = [cell for cell in token.cells if self.judge(token, clause, cell) == "right"]
        return self._as_cell(token, clause, right) if right else None

    def otherwise(self, token: Token, clause: Clause) -> Figure | None:
        """Return the verdict on any other figure, or None if it is no claim."""
        figure, text = token.figure, self.answer[token.start : token.end]
        assert figure
        if figure.is_doubtful and not is_in_place_of_cell(token, clause, self.tables[-MAX_TABLES:]):
            return Figure(text, "") if self._is_miscopied(token) else None
        misplaced = [cell for cell in token.cells if self.judge(token, clause, cell) == "wrong"]
        possible = [cell for cell in token.cells if cell not in misplaced]
        if possible and figure.is_precise:
            return self._as_unnamed_cell(token, clause, possible)
        is_another_cell = bool(misplaced) and figure.is_precise
        search = (
            None if is_plain_statement(token, clause, self.tables, is_another_cell) else self._search(token, clause)
        )
        if search and (derivations := search.within_tables()):
            return self._as_derived(token, clause, derivations)
        # Among many rows, some cell will round to any figure, but the largest and the smallest need no name.
        if likely := [cell for cell in possible if len(cell.measure.cells) < MANY_ROWS or _is_extreme(cell)]:
            return self._as_cell(token, clause, likely)
        return self._from_elsewhere(token, clause, misplaced, None if is_another_cell else search)

    def _from_elsewhere(
        self, token: Token, clause: Clause, misplaced: list[Cell], search: Search | None
    ) -> Figure | None:
        """Return the verdict on a figure that its clause's cells do not give."""
        figure, text = token.figure, self.answer[token.start : token.end]
        assert figure
        backers = list(self.texts.backers(figure))
        prose = [source for source in backers if source.label not in self.with_tables or source.queries]
        has_direction = bool(_direction(token, clause)[1])
        derivations = search.across_results() if search else []
        if derivations and (not prose or (has_direction and any(each.lead for each in derivations))):
            return self._as_derived(token, clause, derivations)
        if source := self._in_a_label(text):
            return Figure(text, source)
        is_no_claim = is_threshold(figure, clause) or (self.has_only_tables and is_proposal(figure, clause))
        if misplaced and not ((is_no_claim and figure.is_round) or _is_excused(figure, prose)):
            return Figure(text, "", "label", self._contrast(token, clause, misplaced[0]))
        if prose or (backers and not token.cells and not figure.is_percent and not figure.is_doubtful):
            token.quantity = _as_quantity(figure, (prose or backers)[0].label)
            return Figure(text, token.quantity.source)
        self.wide_searches += 1
        if search and self.wide_searches <= MAX_WIDE_SEARCHES and (derivations := search.widely()):
            return self._as_derived(token, clause, derivations)
        if backers and (figure.is_precise or figure.is_bound):
            return Figure(text, backers[0].label)
        return None if is_no_claim else Figure(text, "")

    def _in_a_label(self, text: str) -> str:
        """Return the result in which a percentage is part of a label, as in "Over 20%"."""
        for table in self.tables if text.endswith("%") else ():
            if any(text in label for dimension in table.dimensions for label in dimension.labels[:MAX_CELLS]):
                return table.source
        return ""

    def _search(self, token: Token, clause: Clause) -> Search | None:
        self.searches += 1
        if self.searches > MAX_SEARCHES:
            return None
        named = {dimension for each in clause.sentence.tokens for dimension in each.labels}
        tables = sorted(self.tables, key=lambda table: not named.isdisjoint(table.dimensions))[::-1]  # latest first
        return Search(token, clause, tables[:MAX_TABLES], self.given)

    def _is_miscopied(self, token: Token) -> bool:
        """Whether a prose result has the words after a small count, but never after this count."""
        after = re.match(r"\** ?(?:[a-z]{3,} [a-z]{3,}|[^\W\da-zA-Z]{4})", self.answer[token.end : token.end + 40])
        if not after or not token.figure:
            return False
        pattern = re.compile(rf"(?<![\d.,])(\d+) ?{re.escape(after[0].strip('* '))}")
        counts = {count for each in self.prose if each.is_result for count in pattern.findall(each.text)}
        return bool(counts) and not any(self.texts.backers(token.figure))

    def _as_unnamed_cell(self, token: Token, clause: Clause, cells: list[Cell]) -> Figure:
        if all(is_under_invented_label(clause, cell, self.said) for cell in cells):
            return Figure(self.answer[token.start : token.end], "", "label", str(cells[0]))
        return self._as_cell(token, clause, cells)

    def _contrast(self, token: Token, clause: Clause, cell: Cell) -> str:
        """Return the cell that has the value, and the cell that the clause names."""
        named = tuple(
            own if own <= subjects or not subjects else subjects
            for own, subjects in zip(cell.selection, clause.selection(cell.table), strict=True)
        )
        measure = other_measure(token, clause, cell.measure, cell.table.measures) or cell.measure
        return "; ".join(dict.fromkeys(map(str, [cell, *cell.table.cells(measure, named)[:2]])))

    def _as_cell(self, token: Token, clause: Clause, cells: list[Cell]) -> Figure:
        assert token.figure
        cells.sort(key=lambda cell: -len(cell.measure.topics & clause.topics))
        cell, text = cells[0], self.answer[token.start : token.end]
        token.cells, token.is_backed = cells, True
        token.quantity = Quantity(cell.value, cell.table.source, cell.table, cell.measure, cell.selection)
        token.origins = {each.column for each in cells}
        role, sign = _direction(token, clause)
        if sign and all(each.measure.is_signed(role) and each.value * sign < 0 for each in cells):
            return Figure(text, "", "direction", str(cell))
        return Figure(text, cell.table.source, cell=str(cell), query=cell.table.number)

    def _as_derived(self, token: Token, clause: Clause, derivations: list[Derivation]) -> Figure:
        assert token.figure
        token.cells = []
        role, sign = _direction(token, clause if clause.roles & SIGNS.keys() else clause.main)
        derivations = sorted(
            derivations, key=lambda each: (each.value < 0, each.kind not in ("total", "share", "ratio"))
        )
        signed = [(each, _sign_of(each, role)) for each in derivations if _sign_of(each, role)]
        agreeing = [each for each, theirs in signed if theirs * sign > 0]
        best = (agreeing or [each for each, _ in signed] or derivations)[0]
        first, text = best.first, self.answer[token.start : token.end]
        token.derivation = best
        token.quantity = replace(_as_quantity(token.figure, first.source) if best.second else first, is_derived=True)
        in_sign = [each for each in derivations if each.second or each.value * token.figure.sign >= 0]
        token.origins = {each.origin for each in in_sign}
        if first.table and first.measure:
            if first.measure.operation and first.measure not in first.table.used:
                first.table.used.append(first.measure)
            rival = other_measure(token, clause, first.measure, self.rivals(first.table))
            if rival and all(each.kind == "total" and each.first.measure is first.measure for each in derivations):
                return Figure(text, "", "label", first.name, best.formula)
        cells = "; ".join(dict.fromkeys(each.name for each in (first, best.second) if each and each.name))
        if sign and signed and not agreeing:
            return Figure(text, "", "direction", cells, best.formula)
        return Figure(text, first.source, "", cells, best.formula, first.table.number if first.table else 0)


def _as_quantity(figure: Stated, source: str) -> Quantity:
    value = figure.value * float(figure.readings[0].unit.size) if figure.is_percent else figure.value
    return Quantity(value, source, is_fraction=figure.is_percent)


def _is_named(cell: Cell, clause: Clause) -> bool:
    named = {label for token in clause.tokens for labels in token.labels.values() for label in labels}
    return not named.isdisjoint(cell.labels)


def _direction(token: Token, clause: Clause) -> tuple[str, int]:
    """Return the role of the word that says which way a figure went ("" for a written sign), and that way."""
    assert token.figure
    words = [each for each in clause.tokens if each.role in SIGNS]
    if not words and not token.cells:
        words = [each for each in clause.around if each.role in SIGNS]
    if token.figure.sign or not words or clause.roles & {"unsure", "advice"}:
        return "", token.figure.sign
    word = min(words, key=lambda each: min(abs(token.start - each.end), abs(each.start - token.end)))
    return word.role, SIGNS[word.role]


def _sign_of(derivation: Derivation, role: str) -> float:
    if role in ("more", "less"):
        return derivation.lead
    return derivation.trend or (0 if role else derivation.lead)


def _numbers_given(prose: Sequence[Source]) -> Iterator[Quantity]:
    for source in prose:
        if source.is_result or source.label == "request":
            for (number, *_), is_sure in figures(source.text[:SHORT_TEXT]):
                is_percent = number.unit.kind == "ratio"
                if (is_sure or number.unit.kind) and number.value.is_finite() and number.value > 1:
                    value = float(number.value * (number.unit.size if is_percent else 1))
                    yield Quantity(value, source.label, is_fraction=is_percent)


def _is_extreme(cell: Cell) -> bool:
    return abs(cell.value) in (cell.measure.sizes[0], cell.measure.sizes[-1])


def _is_excused(figure: Stated, prose: Sequence[Source]) -> bool:
    """Whether a figure that is another row's value may as well come from prose.

    An earlier turn, a file's preview and a report's text have the same rows, so they excuse no precise figure.
    """
    if figure.is_bound or (prose and not figure.is_precise):
        return True
    return any(each.label == "request" or (each.is_result and not each.queries) for each in prose)
