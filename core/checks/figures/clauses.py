"""An answer as sentences of clauses, and the labels that each part of a clause is about."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from core.checks.figures.arithmetic import Derivation, Quantity
from core.checks.figures.labels import Labels
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Cell, Dimension, Measure, Selection, Table
from core.checks.figures.vocabulary import topics

SIGNS = {"rise": 1, "more": 1, "fall": -1, "less": -1}


@dataclass(eq=False)
class Token:
    """A figure, a label, a mark, or a word with a role in vocabulary.toml."""

    start: int
    end: int
    role: str
    labels: Labels = field(default_factory=dict)
    figure: Stated | None = None
    cells: list[Cell] = field(default_factory=list)  # those that have the figure's value
    is_backed: bool = False
    derivation: Derivation | None = None
    quantity: Quantity | None = None  # once it is known to be right
    origins: set[Hashable] = field(default_factory=set)  # the columns or the arithmetic that can give it

    @property
    def is_percent(self) -> bool:
        return bool(self.figure and self.figure.is_percent)

    @property
    def measures(self) -> set[Measure]:
        return {cell.measure for cell in self.cells}


@dataclass(eq=False)
class Clause:
    sentence: "Sentence"
    tokens: list[Token]
    text: str
    start: int
    header: str = ""  # for a cell of a table, the text of its column's header and its row's labels
    is_aside: bool = False  # it is in brackets
    column: int = 0

    @cached_property
    def roles(self) -> set[str]:
        return {token.role for token in self.tokens}

    @cached_property
    def figures(self) -> list[Token]:
        return [token for token in self.tokens if token.figure]

    @cached_property
    def topics(self) -> frozenset[str]:
        return topics(f"{self.header} | {self.text}")

    @cached_property
    def before(self) -> list["Clause"]:
        """The clauses before it in its sentence, nearest first."""
        return self.sentence.clauses[: self.sentence.clauses.index(self)][::-1]

    @cached_property
    def after(self) -> list["Clause"]:
        return self.sentence.clauses[len(self.before) + 1 :]

    @property
    def is_baseline(self) -> bool:
        """Whether it gives what the subject is compared with, as "from 900" and "than South" do."""
        return self.tokens[0].role == "baseline"

    @cached_property
    def around(self) -> list[Token]:
        """The words that brackets or a comma cut it off from, as in "ran $28,800 (12%) over plan"."""
        closing = next((clause for clause in self.after[:2] if not clause.is_aside), None)
        is_cut = closing and closing.tokens[0].role == "close" and not closing.figures
        opening = self.before[0].tokens if self.tokens[0].role == "open" and self.before else []
        if self.before and not self.before[0].figures and self.tokens[0].role in ("comma", "colon"):
            is_new_subject = "label" in self.roles  # otherwise it goes on: "青菜涨幅最大，达 30%"
            opening = [] if is_new_subject else self.before[0].tokens
        if self.tokens[0].role == "close":
            opening = next((clause.tokens for clause in self.before if not clause.is_aside), [])
        return [*opening, *(closing.tokens if closing and is_cut else ())]

    @property
    def is_comparison(self) -> bool:
        return self.is_baseline or ("times" in self.roles and bool(self.before))

    @property
    def is_hedged(self) -> bool:
        """Whether it may be a denial, a condition, a proposal or a question, and no plain statement."""
        is_shown = any(each.figures for each in (self, *self.after[:1]))
        earlier = {"except"} if is_shown else {"except", "advice"}
        if self.sentence.tokens[-1].role == "question" or self.roles & {"unsure", "except", "advice"}:
            return True
        if self.tokens[0].role == "close":  # it goes on from before the brackets
            earlier.add("unsure")
        return any(each.roles & earlier for each in self.before)

    @property
    def is_rank_column(self) -> bool:
        return any(word in self.header.rpartition("|")[2].lower() for word in ("#", "rank", "排名", "序号", "名次"))

    @property
    def main(self) -> "Clause":
        """The clause that holds its subject."""
        return next((clause for clause in (self, *self.before) if not clause.is_comparison), self)

    def named(self, dimension: Dimension) -> list[str]:
        return labels_in(self.tokens, dimension)

    def subjects(self, dimension: Dimension) -> list[str]:
        """Return the labels that it may be about: its own, or else those of the clauses and headings before it."""
        return self.named(dimension) or self.earlier_subjects(dimension)

    def earlier_subjects(self, dimension: Dimension) -> list[str]:
        earlier = [clause for clause in self.before if clause.named(dimension)]
        if self.is_aside and earlier and earlier[0] is self.before[0] and not earlier[0].is_baseline:
            return earlier[0].named(dimension)
        if self.is_aside and earlier and earlier[0] is self.before[0]:
            is_attached = earlier[0].tokens[-1].labels and not earlier[0].is_comparison
            return [*earlier[0].named(dimension), *([] if is_attached else earlier[0].earlier_subjects(dimension))]
        main = [clause for clause in earlier if not clause.is_comparison and not clause.is_aside]
        nearest = earlier[:1] if self.tokens[0].role in ("colon", "breaks", "joins") or self.is_aside else []
        found = [label for clause in (*main[:1], *nearest, *main[-1:]) for label in clause.named(dimension)]
        for clause in self.after:
            if clause.named(dimension) and not self.is_aside:
                has_figures = clause.figures or any(each.is_aside and each.figures for each in clause.after[:1])
                if not has_figures and not clause.is_baseline and (not found or clause is self.after[0]):
                    found += clause.named(dimension)
                break
        return list(dict.fromkeys(found)) or self.sentence.inherited(dimension)

    def paired(self, token: Token, dimension: Dimension, alike: list[Token]) -> str:
        """Return a figure's label where as many labels as figures are listed: "A and B made 1 and 2"."""
        if len(alike) < 2 or token not in alike or self.header:
            return ""
        listing = next((clause for clause in (self, *self.before) if clause.named(dimension)), self)
        labels = listing.named(dimension)
        return labels[alike.index(token)] if len(labels) == len(alike) else ""

    def is_beside_direction(self, token: Token) -> bool:
        """Whether a figure is the size of a change, as in "减少 8 条" and "12 more"."""
        first = self.figures[0]
        return any(
            0 <= first.start - word.end <= 2 or (0 <= word.start - token.end <= 1 and word.role in ("more", "less"))
            for word in self.tokens
            if word.role in SIGNS
        )

    def topics_after(self, token: Token) -> frozenset[str]:
        """Return what the word or two after a figure speak of."""
        following = self.text[token.end - self.start :].lstrip(" *")
        return topics(" ".join(following.split(" ")[:2]) if following.isascii() else following[:4])

    def selection(self, table: Table) -> Selection:
        return tuple(frozenset(self.subjects(dimension)) for dimension in table.dimensions)


@dataclass(eq=False)
class Sentence:
    text: str
    headings: list["Sentence"]  # the list items, lead-in and headings that it is under, nearest first
    previous: "Sentence | None" = None  # in the same paragraph
    clauses: list[Clause] = field(default_factory=list)
    is_row: bool = False
    is_item: bool = False
    block: int = 0  # the number of the table or list that it is in
    all_figures: list[Token] = field(default_factory=list)  # of the whole answer
    all_topics: frozenset[str] = frozenset()

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for clause in self.clauses for token in clause.tokens]

    @cached_property
    def roles(self) -> set[str]:
        return {token.role for token in self.tokens}

    @cached_property
    def figures(self) -> list[Token]:
        return [token for token in self.tokens if token.figure]

    @cached_property
    def topics(self) -> frozenset[str]:
        return frozenset().union(*(clause.topics for clause in self.clauses))

    def named(self, dimension: Dimension) -> list[str]:
        return labels_in(self.tokens, dimension)

    def inherited(self, dimension: Dimension) -> list[str]:
        """Return the labels of the sentence that "it" points back to, or else the single label of a heading."""
        if self.previous and self.tokens and self.tokens[0].role == "pronoun":
            return self.previous.named(dimension)
        for heading in self.headings:
            if named := heading.named(dimension):
                return named if len(named) == 1 else []
        return []


def labels_in(tokens: Iterable[Token], dimension: Dimension) -> list[str]:
    return list(dict.fromkeys(label for token in tokens for label in sorted(token.labels.get(dimension, ()))))
