"""Features that say how well a measure, or a comparison of it, fits the words and figures around a claim."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbour, Neighbours
from core.checks.figures.model import AGREES, Features
from core.checks.figures.readings.baselines import baselines
from core.checks.figures.readings.column_pairs import combination_features, order_features
from core.checks.figures.readings.implied_measures import shown_elsewhere, word_features
from core.checks.figures.readings.label_choices import LabelChoices
from core.checks.figures.readings.naming import Naming
from core.checks.figures.readings.row_choices import Pair
from core.checks.figures.readings.word_senses import attribute_of
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.measure import Measure
from core.checks.figures.results.tables import Column, Rows, Table


class MeasureFeatures:
    def __init__(self, claim: Claim, table: Table, neighbours: Neighbours, naming: Naming, periods: LabelChoices):
        """`periods` chooses among the periods that are in the names of columns."""
        self.claim, self.table, self.neighbours, self.naming, self.periods = claim, table, neighbours, naming, periods
        self.of = cache(self._of)
        self.column = cache(self._column)
        self.cued = cache(self._cued)

    def _of(self, measure: Measure, step: str = "", relation: str = "") -> Features:
        """Return the features of a measure's value or, given a step, of its comparison with other rows."""
        found = [*self._parts(measure), *self._used(measure, step)]
        if step:
            found += [*self.cued(f"{step} to {relation}"), f"{step} of {_kind(measure)}"]
            found.append(f"comparison of {measure.operation} to {relation}")
        elif measure.is_over_time:
            found += self.cued(f"{measure.operation} to {self._baseline(measure)[0]}")
        else:
            found += [*self.cued(measure.operation), f"{_kind(measure)} as {self.claim.form}"]
        if relation == "earlier" or measure.is_over_time or measure.columns[0].kind == "change":
            quantity = "a change"
        else:
            quantity = "a rate" if measure.is_rate else "an amount"
        found += self.cued(quantity)
        if self.claim.kind != "figure":
            found += word_features(self.claim, measure, quantity, self.neighbours, is_named=bool(self.naming.beside))
            found += map(self.weaken_if_named, shown_elsewhere(self.claim, measure, step, self.neighbours))
        return tuple(found)

    def of_value(self, measure: Measure, rows: Rows) -> Features:
        if len(rows) > 1 and measure.operation == "column":
            return *self.of(measure), f"total of {measure.columns[0].kind}"
        return self.of(measure)

    def of_pair(self, measure: Measure, step: str, pair: Pair) -> Features:
        features = (*pair.features, *self.of(measure, step, pair.relation))
        if measure.operation != "column" or len(pair.rows) == len(pair.baseline) == 1:
            return features
        features += (f"total of {measure.columns[0].kind}",)
        if len(pair.rows) != len(pair.baseline) and pair.relation != "all":
            features += (f"{step} of uneven totals",)
        return features

    def _cued(self, name: str) -> Features:
        """Pair a name with the claim's form, and with each word nearby that hints at an operation."""
        return f"{name} as {self.claim.form}", *(f"{name}, with {cue}" for cue in self.claim.cues)

    def _parts(self, measure: Measure) -> Iterator[str]:
        """Yield the features of the columns that a measure is made of."""
        first, last = measure.columns[0], measure.columns[-1]
        if self.periods.dimension.labels:
            yield from self.periods.of(frozenset([first.period])) if first.period else ["a column of no period"]
        if len(measure.columns) == 1 or measure.operation == "weighted mean":
            yield from self.column(first, "column")
        elif len(measure.columns) > 2:
            parts = "a row" if "row total" in (measure.operation, measure.parts[-1].operation) else "three columns"
            yield f"{measure.operation} of {parts}"
            if users := self.neighbours.by_measure.get(measure.parts[0].identity):
                nearest, _ = users[0]
                yield f"inner part used: {nearest.place}"
        elif measure.is_over_time:
            yield from (*self.column(first, "column"), *self._baseline(measure)[1])
        else:
            yield from (*self.column(first, "first part"), *self.column(last, "second part"))
            yield from combination_features(measure, self.table.columns)
            if self.claim.kind == "direction":
                for order in order_features(measure, self.table.columns):
                    yield from (f"{order} as {self.claim.form}", f"{order}, speaks of {attribute_of(self.claim)}")
            if measure.is_mirrored and self.claim.kind == "figure":
                yield f"mirrored as {self.claim.form}"

    def _column(self, column: Column, role: str) -> Features:
        """Say how the words name a column, and whether other claims use it."""
        found = [f"{role} {each}" for each in self.naming.of(column)]
        if self.claim.sentence.header:
            found += [f"{each}, under a header" for each in found]
        elif role != "column" and self.claim.kind == "direction":
            found += [f"{each}, as {self.claim.form}" for each in found]
        if role == "column" and self.claim.kind == "figure" and (unit := self.claim.figure.unit):
            found += [f"column of {each} in {unit}" for each in (column.kind, *column.known_topics)]
        if role == "column" and not self.naming.beside:
            traits = self.claim.setting, column.kind
            found += [f"{role} {each}, {trait}" for each in self._prominence(column) for trait in traits]
        users = [(each, fact) for each, fact in self.neighbours.in_tables if _works_on(fact, column)]
        for neighbour, fact in _nearest_inside_and_outside(users):
            use = f"{role} stated" if fact.operation == "column" else f"{role} worked on"
            if neighbour.is_in_sentence:
                nearby = f"{use}: {neighbour.place}", f"{use} nearby, {self.claim.stance}"
                found += map(self._mark_if_named, nearby)
            else:
                found.append(self._mark_under_header(f"{use}: {neighbour.place}"))
        return tuple(found)

    def _prominence(self, column: Column) -> Iterator[str]:
        """Yield the signs that a column is what the query was for."""
        if column is self.table.columns[-1]:
            yield "is the last"
        if column is self.table.columns[0]:
            yield "is the first"
        if self.table.is_ordered_by(column):
            yield "sorts the query"
        if "sales" in column.topics:
            yield "holds sales"
        if column in self.naming.requested:
            yield "is asked for"

    def _baseline(self, measure: Measure) -> tuple[str, Features]:
        """Return how the periods of a measure's two columns are related, and the features of the second."""
        ours, theirs = (frozenset([column.period]) for column in measure.columns)
        for each in baselines(self.periods, ours):
            if each.labels == theirs:
                return each.relation, each.features
        return "later", ("another baseline",)

    def _used(self, measure: Measure, step: str) -> Iterator[str]:
        """Say whether other claims use the measure. A list or a column of a table mostly keeps to one."""
        users = self.neighbours.by_measure.get(measure.identity, [])
        same = [(each, fact) for each, fact in users if fact.step == step]
        for each, _ in _nearest_inside_and_outside(same):
            yield self._same_use(each, is_column=measure.operation == "column" and not step)
        if self._in_column and self._in_column != (measure.identity, step):
            yield self._mark_under_header("unlike its column")
        other = next((each for each, fact in users if fact.step != step), None)
        if other and measure.operation != "column":
            yield f"worked-out measure used: {other.place}"

    def _same_use(self, user: Neighbour, is_column: bool) -> str:
        sort = "column" if is_column else "worked out"
        other = "a like claim" if user.is_alike else "another claim"
        feature = f"{sort} as by {other}: {user.place}"
        return self._mark_if_named(feature) if user.is_in_sentence and is_column else self._mark_under_header(feature)

    def weaken_if_named(self, hint: str) -> str:
        """Give a hint at a measure another weight where the claim's own words name a column."""
        return f"{hint}, though a column is named" if self.naming.beside else hint

    def _mark_if_named(self, feature: str) -> str:
        """Mark a feature with AGREES if the claim's own words name a column."""
        return AGREES + feature if self.naming.beside else self._mark_under_header(feature)

    def _mark_under_header(self, feature: str) -> str:
        """Mark a feature with AGREES under a named header, since all the figures under a wrong one agree."""
        return AGREES + feature if self.claim.is_under_named_header else feature

    @cached_property
    def _in_column(self) -> tuple[object, str] | None:
        """The measure that two or more figures above or below it all state."""
        above = [
            (fact.measure.identity, fact.step) for each, fact in self.neighbours.in_tables if each.place == "column"
        ]
        return above[0] if len(above) > 1 and len(set(above)) == 1 else None


def _works_on(fact: Fact, column: Column) -> bool:
    """A figure does not show which column of a difference comes first, so both count."""
    columns = fact.measure.columns
    return any(map(column.is_like, columns if fact.measure.operation == "difference" else columns[:1]))


def _nearest_inside_and_outside(users: Sequence[tuple[Neighbour, Fact]]) -> list[tuple[Neighbour, Fact]]:
    """Return the nearest in the claim's sentence, and the nearest outside it."""
    inside = [(each, fact) for each, fact in users if each.is_in_sentence]
    outside = [(each, fact) for each, fact in users if not each.is_in_sentence]
    return inside[:1] + outside[:1]


def _kind(measure: Measure) -> str:
    if measure.operation in ("column", "mean"):
        return f"{measure.operation} of {measure.columns[0].kind}"
    return f"{measure.operation} {measure.spread}"
