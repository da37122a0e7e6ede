"""How far-fetched it is that a figure states a certain fact.

Among enough sums and ratios, one will match any figure. So each fact has a cost, in bits: nothing for the rows, the
measure and the operation that the words name, and more for each that has to be guessed. A figure pays with its digits.
"""

from functools import cache
from math import inf, log2

from core.checks.figures.clauses import ENDS, PLACES, SIGNS, Clause, Sentence, Token
from core.checks.figures.facts import Fact, Group
from core.checks.figures.operations import FRACTIONS
from core.checks.figures.owners import attached, compared_labels, named_measures
from core.checks.figures.tables import Dimension, Measure, Table
from core.checks.figures.wording import direction_word
from core.text.language import has_chinese

CHANGES = {*SIGNS, "change", "gap", "positive", "negative"}
PLAIN = 2.5  # what a reading may cost and still be taken without looking further
UNLIKELY = 8.0


class Costs:
    def __init__(self, token: Token, clause: Clause) -> None:
        assert token.figure
        self.token, self.figure, self.clause, self.sentence = token, token.figure, clause, clause.sentence
        self.roles = clause.roles | clause.main.roles | {each.role for each in clause.around}
        self.wider_roles = self.sentence.roles.union(*(each.roles for each in self.sentence.headings[:1]))
        self.is_change = bool(self.figure.sign or self.figure.is_points or self.roles & CHANGES)
        word = direction_word(token, clause)
        self.way = self.figure.sign or (SIGNS[word.role] if word else 0)
        self.stated_values = {each.fact.value for each in self.sentence.figures if each.fact and each is not token}
        self.nearby, self.column, self.labels = cache(self._nearby), cache(self._column), cache(self._labels)
        self.pair = cache(self._pair)
        self.attached = cache(lambda dimension: attached(token, clause, dimension))
        self.compared = cache(lambda dimension: compared_labels(token, clause, dimension))

    def of(self, fact: Fact, most: float = inf) -> float:
        """Return a fact's cost, or some cost above `most` as soon as it is known to be dearer."""
        operation = self.of_step(fact)
        if operation > most:
            return operation
        guesses = self._measure(fact) + self._rows(fact)
        if fact.other and guesses > 1 and self.stated_values.issuperset(fact.operands):
            guesses = max(1 + guesses / 4, guesses - 2.5)  # the sentence has shown both
        return operation + guesses

    def cued(self, roles: set[str], otherwise: float) -> float:
        """Return nothing if the clause has one of these words, and half if its sentence or heading has."""
        if self.roles & roles:
            return 0
        return otherwise / 2 if self.wider_roles & roles else otherwise

    def operation(self, kind: str, is_of_columns: bool) -> float:
        """Return the cost of the last step: "rose 20%" is no share, and "20% of" is no growth."""
        if self.figure.is_multiple:
            is_increase = kind == "growth" and "rise" in self.roles and has_chinese(self.sentence.text)  # 增长了 2 倍
            return 0 if kind in ("ratio", "cell") or is_increase else UNLIKELY
        if self.figure.is_points and self.figure.is_percent and kind not in ("difference", "cell"):
            return 4
        if kind == "compound growth":
            return 0 if "compound" in self.sentence.topics else 2 + self.cued({"average"}, 5)
        if kind in ("difference", "growth"):
            return self._change(kind, is_of_columns)
        if kind in FRACTIONS and self.figure.is_percent:
            is_own_change = self.figure.sign or self.clause.is_beside_direction(self.token)
            extra = 0 if kind == "share" or (kind == "ratio" and is_of_columns) else 1
            return extra + (5.5 if is_own_change else self.cued({"share", "rate"}, 1))
        if kind == "ratio":
            return self.cued({"rate", "average", "times"}, 2) + (0 if is_of_columns else 3)
        if kind == "median":
            return 0 if "median" in self.sentence.topics else 6
        if kind in ("mean", "weighted mean"):
            return min(self.cued({"average"}, 4), 1 + self.cued({"total" if kind == "weighted mean" else "rate"}, 3))
        return {"cell": 0, "total": self.cued({"total"}, 1), "sum": 1 + self.cued({"total"}, 2)}.get(kind, 1.5)

    def _change(self, kind: str, is_of_columns: bool) -> float:
        if self.is_change:
            return 0
        if kind == "difference":
            return self.cued({*CHANGES, "unnamed"}, 2 if is_of_columns else 2.5)
        is_share = "share" in self.clause.roles and has_chinese(self.sentence.text)  # 占 is clearer than "of"
        return self.cued(CHANGES, 2) + 3 * (is_share or ("rate" in self.clause.roles and not is_of_columns))

    def of_step(self, fact: Fact) -> float:
        cost, measure = self.operation(fact.kind, not fact.other), fact.measure
        if not fact.other and measure in fact.table.used:
            cost = min(cost, 2 * self.clause.is_beside_direction(self.token))
        is_average = measure.is_rate or "average" in measure.topics or len(measure.cells) == 1
        if fact.kind in ("cell", "total") and "average" in self.clause.roles and not is_average:
            cost += 3
        if fact.cell and self.figure.is_points and self.figure.is_percent and not measure.is_change:
            cost += 4
        if fact.kind == "total" and measure.is_rate:  # rates are not added up
            cost += 3
        if fact.other and measure.is_rate and fact.operation != "difference" and self.figure.is_percent:
            cost += 1.5
        if fact.of == "mean":
            cost += self.cued({"average"}, 2 if measure.is_rate else 5)
        elif fact.of:
            cost += 0.5 if fact.of == "whole" else 1 + self.cued({"share"}, 1)
        return cost

    def _measure(self, fact: Fact) -> float:
        measure, table = fact.measure, fact.table
        if not measure.parts:
            return self.column(table, measure)
        columns = [self.column(table, part) if part.cells else 4 for part in measure.parts]
        if measure in table.used:
            return 0.5 + min(columns) / 2 + bool(fact.other)
        # Either order of a difference has the same size, but a result is held against its budget.
        is_backwards = measure.operation != "ratio" and "budget" in measure.parts[0].topics - measure.parts[1].topics
        cost = sum(columns) / 2 * (len(table.measures) > 2) + 0.5 + 2.5 * is_backwards
        if measure.operation == "share of both" and measure.parts[0].topics & measure.parts[1].topics:
            cost = min(cost, 1)  # `helpful_yes` and `helpful_no`
        elif measure.operation == "share of both" and not table.are_alike(*measure.parts):
            cost += 2
        if measure.operation in ("margin", "share of both") and not 0 < (table.total(measure, fact.rows) or 0) < 1:
            cost += 4
        if not fact.other:
            return cost + (fact.value < 0) * (0.25 if self.is_change else 1)
        is_cued = measure.operation in FRACTIONS and (self.figure.is_points or self.wider_roles & {"rate", "average"})
        return cost + (2 if is_cued or "profit" in self.sentence.topics else 4)

    def _column(self, table: Table, measure: Measure) -> float:
        guess = log2(len(table.measures))
        named = named_measures(table, self.clause.topics)
        if measure in named:
            return 0
        stated = [each.fact.measure for each in self.sentence.figures if each.fact and each is not self.token]
        if measure.topics & self.sentence.topics or any(each.uses([measure]) for each in stated):
            return min(guess, 1 if named else 0.5)
        return guess + bool(named or stated) * min(1, guess)

    def _rows(self, fact: Fact) -> float:
        """Where several dimensions can each say which rows are meant, the one that the answer uses counts."""
        table, rows = fact.table, fact.table.implied(fact.rows)
        has_key = any(each.is_key for each in table.dimensions)
        cost, ways = 0.0, []
        for at, dimension in enumerate(table.dimensions):
            if len(dimension.labels) < 2:
                continue
            if fact.other and fact.other[fact.at] and table.is_alike(at, fact.at):
                own = self.pair(dimension, rows[at], table.implied(fact.other)[at], at == table.time)
            else:
                own = self.labels(dimension, rows[at], at == table.time)
            if dimension.is_in_header or not has_key:
                cost += own
            elif dimension.is_key or (fact.rows[at] and not fact.cell):
                ways.append((not self.attached(dimension).labels, own))
        return cost + (min(ways)[1] if ways else 0)

    def _labels(self, dimension: Dimension, group: Group, is_time: bool) -> float:
        subjects, is_own = self.attached(dimension).labels, bool(self.clause.named(dimension))
        is_general = bool(self.roles & {"total", "average", "unnamed"})
        if not group:
            if not subjects or subjects >= set(dimension.labels):
                return 0.5 if is_time and not is_general else 0
            if is_own and self.sentence.is_row:
                return UNLIKELY
            return (2.5 if is_own and len(subjects) == 1 else 1.5) - is_general - ("share" in self.roles) / 2
        if group == subjects:
            return 0
        if len(group) > 1:
            return self._group(dimension, group, subjects, is_general)
        if group <= subjects:
            return 0.5
        guess = self._guess(dimension, group, is_time) + 1.5 * ("total" in self.clause.roles)
        return guess + bool(subjects) * (2 if is_own else 1)

    def _group(self, dimension: Dimension, group: Group, subjects: Group, is_general: bool) -> float:
        named = frozenset(self.sentence.named(dimension))
        if group in self._stated(dimension, self.sentence):
            return 0.5
        if group in (named, self.nearby(dimension)):
            is_meant = self.roles & {"total", "unnamed"} and len(subjects) != 1
            return 1.5 if is_meant else 3.5
        places = sorted(dimension.places.get(label, 0) for label in group)
        is_run = places[-1] - places[0] < len(places)
        if is_run and subjects == {dimension.labels[places[0]], dimension.labels[places[-1]]}:
            return 0.5
        is_end = is_run and (places[0] == 0 or places[-1] == len(dimension.labels) - 1)
        cost = 2.5 if is_end or (group.isdisjoint(named) and len(group | named) == len(dimension.labels)) else 4
        if "unnamed" not in self.roles:  # nothing like "the top three" or "the rest"
            cost += 1 if is_end and dimension.is_of_bands else 2.5
        return cost + 2 * bool(subjects and self.clause.named(dimension))

    def _guess(self, dimension: Dimension, group: Group, is_time: bool) -> float:
        """Return the cost of labels that are not attached to the figure."""
        if len(group) != 1:
            return self._group(dimension, group, frozenset(), True)
        if is_time and dimension.labels[-1] in group:
            return 0.5 * (len(dimension.labels) > 2)
        if group <= self.nearby(dimension):
            return min(1, log2(len(dimension.labels)))
        guess = log2(len(dimension.labels))
        if not group.isdisjoint((dimension.labels[0], dimension.labels[-1])):
            return min(guess, 1.5)
        return min(guess, 3) if self.wider_roles & {*ENDS, *PLACES} else guess

    def _pair(self, dimension: Dimension, ours: Group, theirs: Group, is_time: bool) -> float:
        """Return the cost of comparing some labels with others."""
        subjects, others = self.compared(dimension)
        if not ours or not theirs:
            return UNLIKELY
        start, their_start = (min(dimension.places.get(each, 0) for each in group) for group in (ours, theirs))
        gap = start - their_start
        # Over time the later is compared with the earlier, unless the words say otherwise.
        is_told = bool(self.roles & {"more", "less"}) and (len(ours) > 1 or (ours <= subjects and theirs <= others))
        backwards = UNLIKELY * (is_time and gap < 0 and not is_told)
        if is_time and (ours | theirs) <= subjects | others and not (others and self.roles & {"more", "less"}):
            return backwards
        if is_time and len(ours) == len(theirs) == abs(gap) > 1 and not subjects:  # one half against the other
            return backwards + 2
        first = 0 if ours <= subjects else self._guess(dimension, ours, is_time) + bool(subjects)
        first += 1.5 * (ours <= others)
        if theirs <= others or (ours | theirs) <= subjects:
            return backwards + first
        second = self._guess(dimension, theirs, False) + bool(others or theirs <= subjects)
        if not others and abs(gap) == len(theirs) and not theirs <= subjects:
            second = min(second, 0 if is_time else 1)  # the period before, or the next in a ranking or a funnel
        if len(theirs) > 1 and "unnamed" not in self.sentence.roles:
            second += 2
        if not is_time and not others:
            second += 3 if self.sentence.is_row and gap != 1 else 1
        return backwards + first + second

    def _nearby(self, dimension: Dimension) -> Group:
        """Return the labels that this sentence and the one before name, or whose values they state."""
        found: set[str] = set()
        for sentence in filter(None, (self.sentence, self.sentence.previous)):
            found.update(sentence.named(dimension), *self._stated(dimension, sentence))
        return frozenset(found)

    def _stated(self, dimension: Dimension, sentence: Sentence) -> list[Group]:
        facts = [each.fact for each in sentence.figures if each.fact and each is not self.token]
        facts = [fact for fact in facts if dimension in fact.table.dimensions]
        return [fact.table.implied(fact.rows)[fact.table.dimensions.index(dimension)] for fact in facts]
