"""Gives each figure its verdict: the fact or the arithmetic that it comes from, or what is wrong with it."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter

from core.checks.figures.arithmetic import Arithmetic
from core.checks.figures.clauses import Clause, Sentence, Token
from core.checks.figures.costs import PLAIN, Costs
from core.checks.figures.facts import MAX_FACTS, Fact, Facts, Group, with_labels
from core.checks.figures.owners import attached, is_misplaced, is_under_invented_label, other_measure
from core.checks.figures.prose import contradiction, mentions
from core.checks.figures.slips import Slips
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Dimension, Measure, Table
from core.checks.figures.texts import Source, Texts
from core.checks.figures.wording import contradicts, is_in_place_of_cell, is_no_claim, is_reversed
from core.domain.events import Figure

MAX_TABLES = 12  # the latest, from which more than cells are looked up
MAX_PRICED = 600  # facts of one figure, the simplest first
MAX_SEARCHES = 40  # for arithmetic across results, in one answer
MAX_GIVEN = 24  # numbers of the request and of prose results that a figure may be worked out from
MAX_MENTIONS = 200  # numbers of prose results whose words are compared

# Costs, in bits.
LIKELY = 4.6  # what any figure can pay, if no arithmetic is cheaper
FEW_BITS = 3.7  # those of a count up to 12
CLEARLY = 2.0  # by how much one reading must be cheaper than another to rule it out
MISPLACED = 2.4  # the same, for a reading that puts the figure under a wrong name

Priced = tuple[float, Fact]


class Binder:
    def __init__(self, answer: str, sentences: Sequence[Sentence], tables: Sequence[Table], sources: Sequence[Source]):
        self.answer, self.tables, self.texts = answer, tables, Texts(answer, sources)
        named, latest = _named_together(sentences), tables[-MAX_TABLES:]
        most = MAX_FACTS // max(1, len(latest))
        wholes = [cell for table in latest for each in table.measures if len(each.cells) <= 2 for cell in each.cells]
        self.facts = [Facts(table, named, wholes[-MAX_GIVEN:], most if table in latest else 0) for table in tables]
        self.with_tables = {table.source for table in tables}
        self.said = "\n".join([answer, *(source.text for source in sources if source.label == "request")])
        self.prose = [each for each in sources if each.label not in self.with_tables]
        given = sorted((each for each in self.prose if each.is_result or each.label == "request"), key=_is_result)
        self.mentions = list(islice(mentions(given), MAX_MENTIONS))
        self.searches = 0

    def look_up(self, token: Token) -> None:
        assert token.figure
        found = (fact for facts in self.facts for fact in facts.matching(token.figure))
        token.matches = sorted(found, key=lambda fact: (not fact.cell, bool(fact.measure.parts)))[:MAX_PRICED]

    def verdict(self, token: Token, clause: Clause, is_last_try: bool) -> Figure | None:
        """Return None if the figure is no claim. Until the last try, only a plain reading is accepted."""
        figure, text = token.figure, self.answer[token.start : token.end]
        assert figure
        if figure.is_doubtful and not is_in_place_of_cell(token, clause, self.tables[-MAX_TABLES:]):
            return Figure(text, "") if is_last_try and self._is_miscopied(token) else None
        costs = Costs(token, clause)
        fitting, misplaced = self._readings(costs)
        if fitting and fitting[0][0] <= PLAIN:
            return self._as_fact(token, clause, fitting)
        backers = list(self.texts.backers(figure))
        prose = [source for source in backers if source.label not in self.with_tables or source.queries]
        if prose and (not misplaced or _is_excused(figure, prose)):
            if fitting and fitting[0][0] <= 2 * PLAIN:
                return self._as_fact(token, clause, fitting)
            return self._from_prose(token, clause, prose)
        if not is_last_try:
            return None
        self.searches += 1
        if self.searches > MAX_SEARCHES:
            return self._as_fact(token, clause, fitting) if fitting else self._unexplained(costs, misplaced, backers)
        arithmetic = Arithmetic(costs, self.tables[-MAX_TABLES:], self.mentions[:MAX_GIVEN])
        slips = Slips(costs, self.facts, lambda fact: self._fits(token, clause, fact))
        slip = slips.cheapest(arithmetic, self.texts)
        if found := self._worked_out(arithmetic, _budget(figure, slip), fitting, misplaced):
            return found
        verdict = self._unexplained(costs, misplaced, backers)
        is_unsourced = self.tables and verdict and not verdict.source and not verdict.fault
        return None if is_unsourced and _is_beyond_telling(costs, slips, slip) else verdict

    def _readings(self, costs: Costs) -> tuple[list[Priced], list[Priced]]:
        """Return the figure's facts with their costs, cheapest first: those that fit its names, and the others."""
        fitting: list[Priced] = []
        misplaced: list[Priced] = []
        for cost, fact in sorted(((costs.of(fact), fact) for fact in costs.token.matches), key=itemgetter(0)):
            if fitting and cost > fitting[0][0] + 2 * CLEARLY:
                break
            if self._fits(costs.token, costs.clause, fact):
                fitting.append((cost, fact))
            elif _is_telling(costs, cost, fact):
                # Under its right name it would have cost this much less.
                misplaced.append((max(0, cost - (4 if fact.cell else 3)), fact))
        limit = misplaced[0][0] + MISPLACED if misplaced else math.inf
        return (fitting if fitting and fitting[0][0] <= limit else []), misplaced

    def _fits(self, token: Token, clause: Clause, fact: Fact) -> bool:
        return not is_misplaced(token, clause, fact) and not other_measure(
            token, clause, fact, self._rivals(fact.table)
        )

    def _from_prose(self, token: Token, clause: Clause, prose: list[Source]) -> Figure:
        text = self.answer[token.start : token.end]
        fault, quote = contradiction(token, clause, self.mentions)
        if fault and all(each.is_result for each in prose) and not any(fact.cell for fact in token.matches):
            return Figure(text, "", fault, quote)
        token.source = prose[0].label
        return Figure(text, token.source)

    def _worked_out(
        self, arithmetic: Arithmetic, budget: float, fitting: list[Priced], misplaced: list[Priced]
    ) -> Figure | None:
        """Return the verdict on a figure whose digits pay for a fact or for some arithmetic."""
        token, clause = arithmetic.costs.token, arithmetic.costs.clause
        ways = arithmetic.matching(min([budget, *(cost + MISPLACED for cost, _ in misplaced[:1])]))
        # A fact under a wrong name is not put right by working it out again.
        ways = [way for way in ways if not any(math.isclose(way.value, abs(fact.value)) for _, fact in misplaced[:1])]
        if fitting and not (ways and ways[0].cost + CLEARLY < fitting[0][0]):
            cost, fact = fitting[0]
            is_unnamed_cell = fact.cell and arithmetic.costs.of_step(fact) < PLAIN
            if cost <= budget or (is_unnamed_cell and (arithmetic.figure.is_precise or cost <= budget + CLEARLY)):
                return self._as_fact(token, clause, fitting)
        if not ways:
            return None
        token.source, token.is_worked_out = ways[0].source or self.texts.sources[0].label, True
        text = self.answer[token.start : token.end]
        likely = [each for each in ways if each.cost <= ways[0].cost + 1]
        if all(each.compared and is_reversed(token, clause, *each.compared) for each in likely):
            return Figure(text, "", "direction", formula=ways[0].formula)
        return Figure(text, token.source, formula=ways[0].formula)

    def _unexplained(self, costs: Costs, misplaced: list[Priced], backers: list[Source]) -> Figure | None:
        token, clause, figure = costs.token, costs.clause, costs.figure
        text = self.answer[token.start : token.end]
        if source := self._in_a_label(text):
            return Figure(text, source)
        if backers and (figure.is_bound or (not token.matches and not figure.is_percent and not figure.is_doubtful)):
            return Figure(text, backers[0].label)
        if is_no_claim(token, clause, bool(self.tables)):
            return None
        if misplaced:
            return Figure(text, "", "label", self._contrast(token, clause, misplaced[0][1]))
        return Figure(text, backers[0].label if backers and figure.is_precise else "")

    def _rivals(self, table: Table) -> list[Measure]:
        """Return the measures that could be mixed up with a table's: its own, and those of results with like rows."""
        names = [dimension.name for dimension in table.dimensions]
        alike = [each for each in self.tables[-MAX_TABLES:] if [one.name for one in each.dimensions] == names]
        return [measure for each in dict.fromkeys([table, *alike]) for measure in each.measures]

    def _as_fact(self, token: Token, clause: Clause, readings: list[Priced]) -> Figure:
        assert token.figure
        text, (cost, fact) = self.answer[token.start : token.end], readings[0]
        token.facts = [each for price, each in readings if price < cost + CLEARLY]
        if fact.measure in fact.table.used:  # the answer is going on with a margin, say, and not with its complement
            token.facts = [each for each in token.facts if not each.measure.parts or each.measure in each.table.used]
        if fact.cell:
            token.facts = [each for each in token.facts if each.cell or each.other]
        agreeing = [each for each in token.facts if not contradicts(token, clause, each)]
        token.fact = fact = (agreeing or token.facts)[0]
        token.source = fact.table.source
        is_sure = cost <= 2 * PLAIN and not token.figure.is_doubtful
        if fact.measure.parts and is_sure and fact.measure not in fact.table.used:
            fact.table.used.append(fact.measure)
        if not agreeing and cost <= 2 * PLAIN:
            return Figure(text, "", "direction", fact.name, fact.formula)
        if token.figure.is_precise and all(is_under_invented_label(clause, each, self.said) for each in token.facts):
            return Figure(text, "", "label", fact.name)
        return Figure(text, token.source, "", fact.name, fact.formula, fact.table.number)

    def _contrast(self, token: Token, clause: Clause, fact: Fact) -> str:
        """Return the fact that has the value, and the cells that the clause names."""
        table, rows = fact.table, fact.rows
        for at, dimension in enumerate(table.dimensions):
            labels = attached(token, clause, dimension).labels
            if labels and labels.isdisjoint(rows[at]):
                rows = with_labels(table.narrowed(rows, at, ()), at, labels)
        measure = other_measure(token, clause, fact, table.measures) or fact.measure
        cells = table.cells(measure, rows)[:2] if fact.cell else []
        return "; ".join(dict.fromkeys([fact.name, *map(str, cells)]))

    def _in_a_label(self, text: str) -> str:
        """Return the result in which a figure is part of a label or a column's name, as in "Over 20%"."""
        for table in self.tables[-MAX_TABLES:]:
            labels = [label for each in table.dimensions if not each.periods for label in each.labels[:50]]
            names = " | ".join([*labels, *(measure.name for measure in table.measures)])
            if text in names and re.search(rf"(?<![\d.]){re.escape(text)}(?![\d.])", names):
                return table.source
        return ""

    def _is_miscopied(self, token: Token) -> bool:
        """Whether a prose result has the words after a small count, but never after this count."""
        after = re.match(r"\** ?(?:[a-z]{3,} [a-z]{3,}|[^\W\da-zA-Z]{4})", self.answer[token.end : token.end + 40])
        if not after or not token.figure:
            return False
        pattern = re.compile(rf"(?<![\d.,])(\d+) ?{re.escape(after[0].strip('* '))}")
        counts = {count for each in self.prose if each.is_result for count in pattern.findall(each.text)}
        return bool(counts) and not any(self.texts.backers(token.figure))


def _budget(figure: Stated, slip: float) -> float:
    """Return the most that a figure can pay. Its digits buy nothing if it looks like a slip for a likelier value."""
    if slip < 0:
        return LIKELY - 0.5
    if slip < 0.6 and figure.bits < 9:
        return LIKELY + 0.3
    return LIKELY + 0.6 + slip / 3 + min(max(0, figure.bits - 6) * 0.75, 5)


def _is_telling(costs: Costs, cost: float, fact: Fact) -> bool:
    """Whether a figure equals a fact of another row or column by more than chance."""
    if not fact.cell and fact.measure in fact.table.used and not fact.other and not costs.figure.is_multiple:
        return cost <= 2 * PLAIN
    if not fact.cell:
        return costs.figure.bits > max(FEW_BITS, cost - 1)
    return costs.figure.bits > FEW_BITS or costs.column(fact.table, fact.measure) == 0


def _is_beyond_telling(costs: Costs, slips: Slips, slip: float) -> bool:
    """Whether a figure that nothing gives may have taken many steps, while nothing says what it should have been."""
    clause, bits = costs.clause, costs.figure.bits
    if costs.figure.is_points or (costs.figure.is_percent and clause.roles & {"rise", "fall"} and not clause.is_hedged):
        return False
    if "unnamed" in clause.roles or any("advice" in each.roles for each in (clause, *clause.before)):
        return slip > 1  # "the other 84", "that would save $1,830"
    is_weak = bits < 5.5 or bool(clause.roles & {"average", "rate", "gap"})
    return is_weak and slip > PLAIN + (bits > 3) and not clause.header and not slips.is_any_expected()


def _named_together(sentences: Sequence[Sentence]) -> dict[Dimension, list[Group]]:
    groups: dict[Dimension, dict[Group, None]] = defaultdict(dict)
    for sentence in sentences:
        for dimension in dict.fromkeys(each for token in sentence.tokens for each in token.labels):
            for named in (*(each.named(dimension) for each in sentence.clauses), sentence.named(dimension)):
                if labels := frozenset(named):
                    groups[dimension][labels] = None
                places = sorted(dimension.places.get(label, 0) for label in labels)
                if dimension.periods and len(places) == 2:  # "from March to June"
                    groups[dimension][frozenset(dimension.labels[places[0] : places[1] + 1])] = None
    return {dimension: list(found) for dimension, found in groups.items()}


def _is_result(source: Source) -> bool:
    return source.is_result


def _is_excused(figure: Stated, prose: Sequence[Source]) -> bool:
    """Whether a figure that is another row's value may as well come from prose.

    An earlier turn, a file's preview and a report's text have the same rows, so they excuse no precise figure.
    """
    if figure.is_bound or not figure.is_precise:
        return True
    return any(each.label == "request" or (each.is_result and not each.queries) for each in prose)
