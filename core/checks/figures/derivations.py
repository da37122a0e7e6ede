"""Finds the arithmetic that gives a figure.

Among enough sums and ratios, one will match any figure. So the search starts with the rows and measures that the
sentence names and the operations that its words suggest. A wider search counts only if the figure is too precise to
have matched by luck.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from statistics import fmean, median

from core.checks.figures.arithmetic import Derivation, Quantity, combine, operations_for, quantity_of, ranges_for
from core.checks.figures.clauses import SIGNS, Clause, Token
from core.checks.figures.naming import named_measures
from core.checks.figures.operations import FRACTIONS, PERCENTAGES
from core.checks.figures.owners import is_about_others, is_left_out
from core.checks.figures.subjects import Subjects
from core.checks.figures.tables import Measure, Selection, Table
from core.checks.figures.vocabulary import topics

MAX_LUCK = 0.15  # the chance that a wrong figure of this precision would match
MAX_LUCK_IF_UNSURE = 0.6  # where nothing suggests what the figure should have been
EXACT_FROM = 500  # a round figure this large is seldom hit exactly by luck
NEIGHBOURHOOD = 0.25  # around a figure, in which rival values are counted
MAX_MEASURES = 6
MAX_NEARBY = 5  # figures
CHANGES = {"rise", "fall", "more", "less", "change"}
# Arithmetic on numbers from prose needs one of these words, unless the figure is precise.
CUES = defaultdict(lambda: {"share", "rate", "times", "average"}, difference={*CHANGES, "unnamed"}, growth=CHANGES)
CUES["product"] = {"share", "rate", "times", "total", "unnamed"}
CUES["sum"] = CUES["total"] = {"total", "average"}
COMPARISONS = ("difference", "growth", "ratio")
CALENDAR = (7, 12, 30, 52, 365)
BASES = {"per_hundred": 100, "per_thousand": 1000}


class Search:
    def __init__(self, token: Token, clause: Clause, tables: Sequence[Table], given: Sequence[Quantity]) -> None:
        """`given` has the numbers of the request and of prose results."""
        assert token.figure
        self.token, self.figure, self.clause, self.sentence = token, token.figure, clause, clause.sentence
        self.tables, self.given = tables, given
        self.roles = clause.roles | clause.main.roles | {token.role for token in clause.around}
        if clause.tokens[0].role == "to":  # "the gap went from 600 to 1,800"
            self.roles = self.roles | {role for each in clause.before[:2] for role in each.roles & CHANGES}
        ways = {SIGNS[role] for role in clause.roles & SIGNS.keys()}
        self.way = self.figure.sign or (ways.pop() if len(ways) == 1 else 0)
        self.is_near_miss = False
        self.bases = [base for name, base in BASES.items() if name in self.sentence.all_topics]
        self.ranges = cache(lambda measure, is_fraction: ranges_for(self.figure, measure, is_fraction))

    def within_tables(self) -> list[Derivation]:
        every = [each for table in self.tables for each in self._within(table, is_wide=False)]
        meant = {measure for table in self.tables for measure in self._meant(table)}
        found = [each for each in every if self._is_near(each, NEIGHBOURHOOD) and self._suits_the_words(each)]
        found = [each for each in found if not meant or each.uses(meant)]
        self.is_near_miss = bool(found)
        matches = [each for each in found if self._is_near(each)]
        if not matches and self.figure.is_multiple:  # "7 times the price" may name its measure in other words
            matches = [each for each in every if each.kind == "ratio" and each.second and self._is_near(each)]
        return matches

    def across_results(self) -> list[Derivation]:
        return [each for each in self._across(is_wide=False) if self._is_near(each) and self._suits_the_words(each)]

    def widely(self) -> list[Derivation]:
        near = [each for table in self.tables for each in self._within(table, is_wide=False)]
        near += self._across(is_wide=False)
        suited = [each for each in near if self._suits_the_words(each) and self._is_near(each, NEIGHBOURHOOD)]
        if found := self._unless_lucky(suited, MAX_LUCK_IF_UNSURE / 2):
            return found
        # A figure that is close to what its words call for is a slip, unless another way to it is beyond luck.
        most = MAX_LUCK if self.is_near_miss else MAX_LUCK_IF_UNSURE
        wide = [*near, *(each for table in self.tables for each in self._within(table, is_wide=True))]
        wide += self._across(is_wide=True)
        wide = [each for each in wide if self._is_near(each, NEIGHBOURHOOD)]
        if self.figure.value >= EXACT_FROM and not self.figure.is_percent:
            exact = [each for each in wide if math.isclose(abs(each.value), self.figure.value)]
            if found := [each for each in exact if self._suits_the_words(each) or each in near]:
                return found
        suited = [each for each in wide if self._suits_the_words(each)]
        if found := self._unless_lucky(suited, most):
            return found
        return self._unless_lucky(wide, MAX_LUCK / 3) if self.tables or self.figure.is_precise else []

    def _unless_lucky(self, derivations: list[Derivation], most: float) -> list[Derivation]:
        rivals = {round(abs(each.value), 9) for each in derivations if self._is_near(each, NEIGHBOURHOOD)}
        luck = (len(rivals) - 1) * self.figure.margin / (2 * NEIGHBOURHOOD)
        return [each for each in derivations if self._is_near(each)] if luck <= most else []

    def _is_near(self, derivation: Derivation, slack: float = 0) -> bool:
        if derivation.kind in PERCENTAGES and not (self.figure.is_percent or self.figure.is_multiple):
            return False
        # A rise is measured from the smaller value, and a fall from the larger.
        is_backwards = derivation.kind in ("growth", "margin") and derivation.value * self.way < 0
        if is_backwards and not (derivation.trend or derivation.lead):
            return False
        is_fraction = derivation.kind in FRACTIONS or derivation.first.is_fraction
        measure = None if derivation.kind in FRACTIONS and self.figure.is_percent else derivation.first.measure
        ranges = self.ranges(measure, is_fraction)
        if derivation.kind == "ratio" and not self.figure.is_percent:
            ranges = [*ranges, *self.ranges(None, False)]
            ranges += [(low / base, high / base) for low, high in ranges for base in self.bases]
        return any(low * (1 - slack) <= abs(derivation.value) <= high * (1 + slack) for low, high in ranges)

    def _suits_the_words(self, derivation: Derivation) -> bool:
        """Whether the clause's words allow the operation: "rose 20%" is no share, and "20% of" is no growth."""
        roles, kind = self.roles, derivation.kind
        is_change = bool(self.figure.sign or roles & CHANGES)
        is_between_measures = not derivation.second
        if not derivation.first.table and not self.figure.is_precise and not roles & CUES[kind]:
            return False
        if self.figure.is_points and self.figure.is_percent:
            return kind == "difference"
        if self.figure.is_multiple:
            return kind == "ratio" or (kind == "growth" and "rise" in roles)  # 增长了 2 倍
        if is_between_measures and derivation.first.table and derivation.first.measure in derivation.first.table.used:
            return True
        if kind == "growth":
            if self.figure.sign or self.clause.roles & CHANGES:
                return True
            is_likely = bool(derivation.trend or self.sentence.roles & CHANGES)
            return is_likely and not self.clause.roles & {"share", "rate"}
        if kind == "difference":
            return is_change or is_between_measures or "unnamed" in roles or self.figure.margin < 0.003
        if kind == "margin":
            return "rate" in roles or (is_between_measures and "share" not in roles and not is_change)
        if kind in FRACTIONS and self.figure.is_percent:
            is_named_so = bool(roles & {"share", "rate"})
            is_own_change = bool(self.clause.roles & CHANGES) and not self.clause.is_baseline
            is_likely = abs(derivation.value) <= 1 or is_between_measures
            return not self.figure.sign and (is_named_so or (is_likely and not is_own_change))
        if kind == "ratio":
            return not derivation.second or derivation.first.measure is not derivation.second.measure
        if kind == "sum":
            return bool(self.sentence.roles & {"total", "unnamed"}) or self.figure.margin < 0.01
        return kind != "product" or self.figure.margin < 0.01 or "rate" in roles

    def _meant(self, table: Table) -> list[Measure]:
        """Return the measures that the clause names, or else that its sentence names or states."""
        clauses = [self.clause, *self.clause.before]
        stated = [each.quantity for clause in clauses for each in clause.figures if each is not self.token]
        measures = [each.measure for each in stated if each and each.measure and each.table is table]
        measures += [part for measure in measures for part in measure.parts]
        earlier = [measure for clause in clauses for measure in named_measures(table, clause.topics)]
        return named_measures(table, self.clause.topics) or [*earlier, *measures]

    def _measures(self, table: Table) -> list[Measure]:
        return list(dict.fromkeys([*named_measures(table, self.sentence.topics), *table.measures]))[:MAX_MEASURES]

    def _within(self, table: Table, is_wide: bool) -> Iterator[Derivation]:
        subjects, measures = Subjects(self.token, self.clause, table, is_wide), self._measures(table)
        combined = table.combinations(measures)
        for whole in table.row_total:
            shares = (each for part in measures for each in table.combinations([part, whole])[:1])
            combined += [whole, *shares]
        compared = [*measures, *table.used]
        if self.figure.is_multiple:
            compared += [each for each in combined if each.operation == "ratio" and each.uses(self._meant(table))]
        if is_wide:
            compared += [
                each
                for each in table.combinations(measures[:4])
                if each.operation == "ratio" or "profit" in self.sentence.topics
            ]
        for rows in subjects.selections():
            named = map(self.clause.named, table.dimensions)
            is_own = all(not ours or not labels or ours & {*labels} for ours, labels in zip(rows, named, strict=True))
            others = list(subjects.others(rows, measures[0]))
            for measure in dict.fromkeys([*measures, *combined, *table.used]):
                total = quantity_of(table, measure, rows)
                if not total:
                    continue
                if is_own:
                    yield from self._summaries(table, total)
                for at, other in others if measure in compared else ():
                    yield from self._compared(table, at, total, quantity_of(table, measure, other))
            if is_wide and any(rows):
                yield from _of_three_columns(table, measures[:4], rows)
            if is_wide and table.time is not None:
                for measure in measures:
                    for other in (other for at, other in others if at != table.time):
                        yield from _between_trends(table, measure, rows, other)

    def _summaries(self, table: Table, total: Quantity) -> Iterator[Derivation]:
        assert total.measure
        measure = total.measure
        if measure.operation:
            lead = total.value if measure.is_against_budget else 0
            yield Derivation(total.value, "total", total, lead=lead)
            return
        values = [cell.value for cell in table.cells(measure, total.selection)]
        if len(values) < 2 and measure not in table.row_total:
            return
        yield Derivation(total.value, "total", total, trend=total.value * measure.is_change)
        summaries = {"max − min": max(values) - min(values)} if self.roles & {"change", "unnamed"} else {}
        if self.sentence.roles & {"average", "rate"}:
            summaries |= {f"{total} ÷ {len(values)}": fmean(values), "median": median(values)}
            for weight in (each for each in table.measures[:MAX_MEASURES] if measure.is_rate and not each.is_rate):
                weights: list[float] = [cell.value for cell in table.cells(weight, total.selection)]
                if len(weights) == len(values) and math.fsum(weights):
                    summaries[f"Σ({measure.name} × {weight.name}) ÷ Σ {weight.name}"] = fmean(values, weights)
        for formula, value in summaries.items():
            yield Derivation(value, "total", replace(total, value=value, formula=formula))

    def _compared(self, table: Table, at: int, subject: Quantity, other: Quantity | None) -> Iterator[Derivation]:
        if not other or not subject.measure:
            return
        dimension, ours, theirs = table.dimensions[at], subject.selection[at], other.selection[at]
        compared = self.clause.named(dimension) if self.clause.is_comparison else []
        subjects = [label for label in self.clause.main.subjects(dimension) if label not in compared]
        is_subject = not ours.isdisjoint(subjects[:1] or dimension.labels[-1:] * (at == table.time))
        is_subject &= len(subjects) <= 1 or bool(self.clause.main.named(dimension))
        if not theirs and not subject.is_fraction:
            yield from combine(("share",), subject, other)
        if "average" in self.sentence.roles and not subject.is_fraction and len(ours) != len(theirs):
            subject, other = _mean(subject, len(ours)), _mean(other, len(theirs or dimension.labels))
        elif not theirs and not subject.is_fraction:
            return
        lead = (subject.value - other.value) * is_subject
        if at == table.time and theirs and len(ours) == len(theirs):
            is_later = dimension.places.get(min(ours), 0) > dimension.places.get(min(theirs), 0)
            later, earlier = (subject, other) if is_later else (other, subject)
            yield from combine(COMPARISONS, later, earlier, later.value - earlier.value, lead)
            if is_later or not self.roles & {"more", "less"}:
                return
        yield from combine(COMPARISONS, subject, other, lead=lead)

    def _across(self, is_wide: bool) -> Iterator[Derivation]:
        """Yield what follows from figures that stand nearby, and from the subject's cells in different results."""
        stated = self._stated(3 * MAX_NEARBY if is_wide else MAX_NEARBY, is_wide)
        cells = [
            total
            for table in self.tables
            for rows in Subjects(self.token, self.clause, table, False).selections()[: 4 if is_wide else 2]
            for measure in self._measures(table)[:4]
            if (total := quantity_of(table, measure, rows))
        ][: 4 * MAX_NEARBY]
        ours = [each for each in (*stated, *cells) if not is_about_others(each, self.clause)]
        others = [each for each in (*stated, *cells) if not is_left_out(each, self.sentence)]
        for first, second in product([*ours, *self.given], [*others, *self.given]):
            if first.table and first.table is second.table and not (first in stated and second in stated):
                continue
            lead = (first.value - second.value) * self._is_subject(first, second)
            yield from combine(operations_for(first, second), first, second, lead=lead)
        for first, whole in product(ours[:2], self._stated(4 * MAX_NEARBY, is_wide=True)):
            if whole.table and first.table is not whole.table and topics(whole.name) & topics(first.name):
                yield from combine(("share",), first, whole)
        yield from self._in_two_steps(stated, is_wide)

    def _in_two_steps(self, stated: list[Quantity], is_wide: bool) -> Iterator[Derivation]:
        counts = [
            token.figure.value for token in self.sentence.all_figures if token.figure and token.figure.is_doubtful
        ]
        counts = [*CALENDAR, *counts[:MAX_NEARBY]] if self.sentence.roles & {"rate", "average"} else []
        counts += [365] * ("days" in self.clause.topics)
        for first in stated[:3] if is_wide else ():
            for days in (Quantity(number, first.source) for number in counts if number):
                yield from combine(("ratio", "product"), first, days)
                yield from combine(("ratio",), days, first)
        written = [each.figure.value for each in self.clause.figures if each.figure and each.figure.is_doubtful]
        for first, count in product(stated[:2], written):  # "428 × 3 = 1,284"
            yield from combine(("product", "ratio"), first, Quantity(count, first.source))
        amounts = [each for each in stated[:MAX_NEARBY] if not each.is_fraction]
        for count in range(2, len(amounts) + 1) if self.roles & {"average", "total"} else ():
            added = " + ".join(map(str, amounts[:count]))
            total = Quantity(sum(each.value for each in amounts[:count]), amounts[0].source, formula=added)
            for found in (total, _mean(total, count)):
                yield Derivation(found.value, "total", found)
        for first, second, third in combinations(amounts, 3) if "total" in self.roles else ():
            both = replace(first, value=first.value + second.value, formula=f"{first} + {second}")
            yield from combine(("sum",), both, third)

    def _is_subject(self, first: Quantity, second: Quantity) -> bool:
        """Whether the first is what the sentence has just stated, and the second what it is compared with."""
        earlier = [each.quantity for each in self.sentence.figures if each.start < self.token.start and each.quantity]
        is_stated = any(math.isclose(each.value, second.value, rel_tol=0.005) for each in earlier)
        return first in earlier[-1:] and not is_stated

    def _stated(self, most: int, is_wide: bool) -> list[Quantity]:
        sentences = [self.sentence, *filter(None, [self.sentence.previous]), *self.sentence.headings[:1]]
        tokens = self.sentence.all_figures if is_wide else [each for one in sentences for each in one.figures]
        tokens = sorted(tokens, key=lambda token: abs(token.start - self.token.start))
        return [token.quantity for token in tokens if token.quantity and token is not self.token][:most]


def _mean(total: Quantity, count: int) -> Quantity:
    return replace(total, value=total.value / count, formula=f"{total} ÷ {count}") if count > 1 else total


def _of_three_columns(table: Table, measures: list[Measure], rows: Selection) -> Iterator[Derivation]:
    """Yield such values as stock + in transit − safety stock."""
    for pair in (each for each in table.combinations(measures) if each.operation in ("sum", "difference")):
        for third in (each for each in measures if each not in pair.parts):
            first, second = quantity_of(table, pair, rows), quantity_of(table, third, rows)
            if first and second:
                yield from combine(("difference", "ratio"), first, second)


def _between_trends(table: Table, measure: Measure, subject: Selection, other: Selection) -> Iterator[Derivation]:
    """Yield the subject's share of the change in the last period, and the change of its share."""
    assert table.time is not None
    totals = [
        quantity_of(table, measure, table.narrowed(rows, table.time, [period]))
        for rows in (subject, other)
        for period in table.dimensions[table.time].labels[-2:]
    ]
    if not all(total and total.value for total in totals):
        return
    was, now, others_were, others_now = (total for total in totals if total)
    ours = replace(now, value=now.value - was.value, formula=f"{now} − {was}")
    theirs = replace(now, value=others_now.value - others_were.value, formula=f"{others_now} − {others_were}")
    yield from combine(("share", "difference"), ours, theirs)
    share = replace(now, value=now.value / others_now.value, formula=f"{now} ÷ {others_now}", is_fraction=True)
    before = replace(was, value=was.value / others_were.value, formula=f"{was} ÷ {others_were}")
    yield from combine(("difference",), share, before, share.value - before.value)
