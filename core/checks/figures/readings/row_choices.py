"""The rows that a claim may be about, and those that it may compare them with: a choice of labels in each dimension."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from core.checks.figures.model import Features, score
from core.checks.figures.readings.baselines import baselines
from core.checks.figures.readings.label_choices import Group, LabelChoices
from core.checks.figures.results.tables import Dimension, Rows, Table

MAX_SUBJECTS = 24
MAX_COMPARED = 7  # subjects, the likeliest


class Subject(NamedTuple):
    """Some rows that a claim may be about, and the labels that select them."""

    rows: Rows
    labels: dict[Dimension, Group]
    features: Features


class Pair(NamedTuple):
    """Some rows, and others that a claim may compare them with."""

    rows: Rows
    baseline: Rows
    relation: str  # see Baseline
    features: Features


class RowChoices:
    def __init__(self, table: Table, choices: list[LabelChoices], kind: str) -> None:
        self.table, self.choices, self.kind = table, choices, kind

    @cached_property
    def subjects(self) -> list[Subject]:
        """The choices, likeliest first.

        Where one dimension tells all the rows apart, any dimension can name them. Otherwise each narrows them down.
        """
        found = [Subject(self.table.everything, {}, ())]
        if any(each.dimension.is_key for each in self.choices):
            return self._likeliest([subject for each in self.choices for subject in self._narrowed(found, each)])
        for each in self.choices:
            found = self._likeliest(list(self._narrowed(found, each)))
        return found

    @staticmethod
    def _narrowed(subjects: list[Subject], choices: LabelChoices) -> Iterator[Subject]:
        for labels, features in choices.subjects.items():
            rows = choices.dimension.rows_of(labels)
            for each in subjects:
                if shared := each.rows & rows:
                    yield Subject(shared, each.labels | {choices.dimension: labels}, each.features + features)

    def _likeliest(self, subjects: list[Subject]) -> list[Subject]:
        distinct: dict[Rows, Subject] = {}
        for subject in sorted(subjects, key=lambda each: -score(each.features, self.kind)):
            distinct.setdefault(subject.rows, subject)
        return list(distinct.values())[:MAX_SUBJECTS]

    def features(self, rows: Rows) -> Features:
        """Return the features of some rows as the subject, whether or not they are among the choices."""
        if rows in self._by_rows:
            return self._by_rows[rows]
        keys = [each for each in self.choices if each.dimension.is_key]
        deciding = keys[:1] or self.choices
        return tuple(name for each in deciding for name in each.of(each.dimension.labels_of(rows)))

    @cached_property
    def _by_rows(self) -> dict[Rows, Features]:
        return {subject.rows: subject.features for subject in self.subjects}

    @cached_property
    def pairs(self) -> list[Pair]:
        ends = [each for each in self.subjects[MAX_COMPARED:] if self._follows_to(each)]
        return [pair for subject in (*self.subjects[:MAX_COMPARED], *ends) for pair in self._pairs(subject)]

    def _follows_to(self, subject: Subject) -> bool:
        """Whether some rows are named as the end of a change, as in "from March to April"."""
        mentions = (mention for each in self.choices for mention in each.mentions if mention.token.opener == "to")
        return any(subject.labels.get(each.dimension) == each.labels for each in mentions)

    def _pairs(self, subject: Subject) -> Iterator[Pair]:
        seen = {subject.rows}
        for choices in sorted(self.choices, key=lambda each: each.dimension not in subject.labels):
            dimension = choices.dimension
            wider = self.table.across(subject.rows, dimension)
            for labels, relation, features in baselines(choices, dimension.labels_of(subject.rows)):
                baseline = wider & dimension.rows_of(labels)
                if baseline and baseline not in seen:
                    seen.add(baseline)
                    yield Pair(subject.rows, baseline, relation, subject.features + features)
        if self.table.everything not in seen:
            yield Pair(subject.rows, self.table.everything, "all", (*subject.features, "against the whole table"))
