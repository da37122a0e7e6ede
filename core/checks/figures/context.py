"""Everything that an answer is held against, and the parts of it that bear on one claim."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.find_claims import claims_of
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.answer.sentences import read_sentences
from core.checks.figures.answer.stated import Stated, stated_figures
from core.checks.figures.answer.tokenizer import Tokenizer
from core.checks.figures.answer.tokens import Token
from core.checks.figures.readings.label_choices import LabelChoices, Named
from core.checks.figures.readings.measure_features import MeasureFeatures
from core.checks.figures.readings.naming import Naming
from core.checks.figures.readings.row_choices import RowChoices
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.labels import label_index
from core.checks.figures.results.measures import Measures
from core.checks.figures.results.prose import ProseNumber, prose_numbers
from core.checks.figures.results.result_tables import result_tables
from core.checks.figures.results.tables import Column, Dimension, Table
from core.checks.figures.results.texts import Source, Texts
from core.checks.figures.vocabulary import roles_in, topics

MAX_TABLES = 6  # the latest, in which more than cells are looked up
MAX_NEAR_CLAIMS = 80  # on either side of a claim, among which its neighbours are sought
MAX_REQUEST = 1000  # characters, in which labels are sought
MAX_SCALE_FIGURES = 200  # from which the scale of a column is inferred


class View(NamedTuple):
    """One table, as it bears on one claim."""

    measures: Measures
    rows: RowChoices
    features: MeasureFeatures

    @property
    def table(self) -> Table:
        return self.measures.table


class Context:
    def __init__(self, answer: str, sources: Sequence[Source]) -> None:
        self.answer = answer
        self.sources = sources
        self.texts = Texts(answer, sources)
        self.request = "\n".join(source.text for source in sources if source.label == "request")
        self.tables = result_tables(sources)
        columns = [column for table in self.tables for column in table.columns]
        self.with_tables = {column.source for column in columns}  # the labels of the sources that have tables
        figures = stated_figures(answer, _texts_and_arguments(sources))
        _infer_scales(columns, figures)
        self.measures = {table: Measures(table, sorted(table.columns, key=self._is_unnamed)) for table in self.tables}
        self.column_measures = [each for measures in self.measures.values() for each in measures.columns]
        self.column_topics = frozenset().union(*(column.topics for column in columns))
        labels = label_index(self.tables, answer)
        sentences = read_sentences(Tokenizer(answer, figures, labels, columns))
        self._in_answer = _named_labels(token for sentence in sentences for token in sentence.tokens)
        self.claims = [claim for sentence in sentences for claim in claims_of(sentence, answer)]
        self._places = {claim: place for place, claim in enumerate(self.claims)}

    @cached_property
    def said(self) -> frozenset[str]:
        """The topics of the answer."""
        return topics(self.answer)

    @cached_property
    def asked(self) -> frozenset[str]:
        """The topics of the request."""
        return topics(self.request)

    @cached_property
    def asked_ends(self) -> list[str]:
        """The ends of a ranking that the request asks for. A result sorted for the worst shows which end is bad."""
        return sorted(roles_in(self.request) & {"best", "worst", "fastest", "slowest", "leads"})

    @cached_property
    def _in_request(self) -> dict[Dimension, list[str]]:
        request = self.request[:MAX_REQUEST]
        tokenizer = Tokenizer(request, [], label_index(self.tables, request), ())
        return _named_labels(tokenizer.tokens(0, len(request)))

    def named(self, dimension: Dimension) -> Named:
        return Named(self._in_answer[dimension], self._in_request[dimension])

    @cached_property
    def row_topics(self) -> frozenset[str]:
        """The topics of the names of the tables' dimensions."""
        return frozenset().union(*(topics(each.name) for table in self.tables for each in table.dimensions))

    def _is_unnamed(self, column: Column) -> bool:
        return column.topics.isdisjoint(self.said)

    @cached_property
    def prose(self) -> list[ProseNumber]:
        """The numbers of the request and of the results that are no tables."""
        return prose_numbers([each for each in self.sources if each.label not in self.with_tables])

    @cached_property
    def prose_by_fact(self) -> dict[Fact | Worked, ProseNumber]:
        return {number.fact: number for number in self.prose}

    @cached_property
    def rare_words(self) -> frozenset[str]:
        """The words that stand in only one part of the prose that has numbers."""
        parts = {number.text: number.words for number in self.prose}
        counts = Counter(word for words in parts.values() for word in words)
        return frozenset(word for word, count in counts.items() if count == 1)

    def neighbours(self, claim: Claim) -> Neighbours:
        place = self._places[claim]
        return Neighbours(claim, self.claims[max(0, place - MAX_NEAR_CLAIMS) : place + MAX_NEAR_CLAIMS])

    def view(self, claim: Claim, table: Table, neighbours: Neighbours) -> View:
        periods = LabelChoices(claim, table.periods, neighbours, self.named(table.periods))
        rows = [LabelChoices(claim, each, neighbours, self.named(each)) for each in table.varied]
        naming = Naming(claim, table.columns, self.asked, self.said)
        features = MeasureFeatures(claim, table, neighbours, naming, periods)
        return View(self.measures[table], RowChoices(table, rows, claim.kind), features)

    def views(self, claim: Claim, neighbours: Neighbours, also: Sequence[Table] = ()) -> list[View]:
        """Return a view of each of the latest tables, and of those in `also`."""
        tables = dict.fromkeys([*self.tables[-MAX_TABLES:], *also[:MAX_TABLES]])
        return [self.view(claim, table, neighbours) for table in tables]


def _texts_and_arguments(sources: Sequence[Source]) -> Iterator[str]:
    for source in sources:
        yield source.text
        yield source.arguments


def _named_labels(tokens: Iterable[Token]) -> dict[Dimension, list[str]]:
    """Return the labels that some tokens name, in order. Any other dimension gives an empty list."""
    named: dict[Dimension, list[str]] = defaultdict(list)
    for token in tokens:
        for dimension, labels in token.labels.items():
            named[dimension] += sorted(labels)
    return named


def _infer_scales(columns: Sequence[Column], figures: Sequence[Stated]) -> None:
    """A column is in 万 or in millions if the answer writes its exact digits with that scale more than once."""
    scaled = [figure.readings[0] for figure in figures[:MAX_SCALE_FIGURES] if figure.readings[0].scale]
    for column in columns:
        if column.scale != 1 or column.is_percent:
            continue
        sizes = set(map(abs, column.cells.values()))
        fitting = [each.scale for each in scaled if float(each.value.scaleb(-each.scale)) in sizes]
        if len(fitting) > 1 and len(set(fitting)) == 1:
            column.scale = 10.0 ** fitting[0]
