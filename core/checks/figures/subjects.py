"""The rows of one table that a worked-out figure may be about, and the rows that it may compare them with."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from core.checks.figures.clauses import Clause, Token
from core.checks.figures.tables import Measure, Selection, Table

MAX_SELECTIONS = 16
MAX_WIDE_SELECTIONS = 48
MAX_NAMED = 8
FEW_ROWS = 12  # up to which a wide search tries every row
GROUP_WORDS = {"total", "average", "unnamed"}
RANK_WORDS = {"unnamed", "highest", "lowest", "best", "worst"}


class Subjects:
    def __init__(self, token: Token, clause: Clause, table: Table, is_wide: bool) -> None:
        self.token, self.clause, self.sentence = token, clause, clause.sentence
        self.table, self.is_wide = table, is_wide

    def selections(self) -> list[Selection]:
        options = [dict.fromkeys(map(frozenset, self._labels(at))) for at in range(len(self.table.dimensions))]
        return list(islice(product(*options), MAX_WIDE_SELECTIONS if self.is_wide else MAX_SELECTIONS))

    def _labels(self, at: int) -> Iterator[Sequence[str]]:
        dimension, clause = self.table.dimensions[at], self.clause
        alike = [each for each in clause.figures if each.is_percent == self.token.is_percent]
        if paired := clause.paired(self.token, dimension, alike):
            yield [paired]
            return
        named = list(dict.fromkeys([*clause.main.subjects(dimension), *clause.named(dimension)]))[:MAX_NAMED]
        is_own = bool(clause.named(dimension))
        if (
            dimension.is_key
            and not named
            and any(each.is_key and clause.subjects(each) for each in self.table.dimensions)
        ):
            yield ()  # another column names the same rows
            return
        if at == self.table.time and not clause.main.named(dimension):
            yield from ([label] for label in self._nearby(at)[:1] or dimension.labels[-1:])
        yield from ([label] for label in named)
        yield named
        yield from (each.named(dimension) for each in clause.before[:1] if each.named(dimension) and not is_own)
        if dimension.periods and len(named) == 2:  # "from March to June"
            first, last = sorted(dimension.places.get(label, 0) for label in named)
            yield dimension.labels[first : last + 1]
        if is_own and (self.sentence.is_row or not clause.roles & GROUP_WORDS):
            return
        if not named or clause.roles & {"share", *GROUP_WORDS} or dimension.periods or self.is_wide:
            yield ()
            yield from self._unnamed(at)
        if not is_own and len(dimension.labels) <= FEW_ROWS:
            # A label that the answer never seems to use may be there in translation.
            is_open = self.is_wide and (not named or bool(dimension.periods))
            is_open |= not named and len(alike) == len(dimension.labels)  # a figure for each row
            unread = dimension.labels if is_open or clause.is_baseline else dimension.unread
            yield from ([label] for label in unread)
        if self.is_wide and not is_own:
            labels = dimension.labels
            for size in range(2, min(len(labels), FEW_ROWS)):
                yield from (labels[:size], labels[-size:])
        if (
            self.is_wide and dimension.periods and len(dimension.labels) <= 2 * FEW_ROWS
        ):  # such as a quarter, from months
            yield from (dimension.labels[first : first + 3] for first in range(len(dimension.labels)))

    def _unnamed(self, at: int) -> Iterator[Sequence[str]]:
        """Yield the rows that words such as "the top three", "the rest" and "it" may point at."""
        nearby, ranked = self._nearby(at), self.table.ranked(at, self.table.measures[0])
        yield from (self.sentence.named(self.table.dimensions[at]), nearby)
        yield from ([label] for label in nearby[:2])
        if self.sentence.roles & RANK_WORDS:
            yield [label for label in ranked if label not in nearby]
            yield from (ranked[:size] for size in (1, 2, 3, 5))
            yield from (ranked[-size:] for size in (1, 2, 3))

    def _nearby(self, at: int) -> list[str]:
        """Return the labels whose cells this sentence or the one before states, or that they name."""
        found = []
        for sentence in filter(None, (self.sentence, self.sentence.previous)):
            cells = [cell for token in sentence.figures if token.is_backed for cell in token.cells[:1]]
            found += [cell.labels[at] for cell in cells if cell.table is self.table and cell.labels[at]]
            found += sentence.named(self.table.dimensions[at])
        return list(dict.fromkeys(found))[:MAX_NAMED]

    def others(self, subject: Selection, measure: Measure) -> Iterator[tuple[int, Selection]]:
        """Yield the selections that differ from the subject in one dimension, each with that dimension's place."""
        for at, dimension in enumerate(self.table.dimensions):
            if subject[at] and not dimension.is_condition:
                for labels in dict.fromkeys(map(frozenset, self._other_labels(at, subject[at], measure))):
                    if not labels or labels.isdisjoint(subject[at]):
                        yield at, self.table.narrowed(subject, at, labels)

    def _other_labels(self, at: int, ours: frozenset[str], measure: Measure) -> Iterator[Sequence[str]]:
        dimension = self.table.dimensions[at]
        named = [label for label in self.sentence.named(dimension) if label not in ours][:MAX_NAMED]
        yield from ((), named, *([label] for label in named))
        labels = dimension.labels
        place = min(dimension.places.get(label, 0) for label in ours)
        if dimension.periods or not named:  # the period before, or the step before in a funnel
            yield from (labels[max(0, place - len(ours)) : place], labels[:1], labels[-1:] * (len(labels) == 2))
        ranked = self.table.ranked(at, measure)
        if not named and not self.sentence.is_row and not dimension.periods:
            yield from ([label] for label in (*self._nearby(at), *ranked[:2]))
        if self.is_wide or self.sentence.roles & RANK_WORDS:
            yield from ([label for label in labels if label not in ours], ranked[-1:])
        if self.is_wide and len(labels) <= FEW_ROWS and not named:
            yield from ([label] for label in labels)
