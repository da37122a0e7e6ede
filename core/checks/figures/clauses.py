"""An answer as sentences of clauses, and the labels that each part of a clause is about."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from core.checks.figures.facts import Fact
from core.checks.figures.labels import Labels
from core.checks.figures.stated import Stated
from core.checks.figures.tables import Dimension, Selection, Table
from core.checks.figures.vocabulary import phrase_of, topics, unknown_words
from core.text.language import has_chinese

SIGNS = {"rise": 1, "more": 1, "fall": -1, "less": -1}
ENDS = {"highest": 1, "best": 1, "leads": 1, "fastest": 1, "lowest": -1, "worst": -1, "slowest": -1}
PLACES = {"second": 2, "third": 3, "fourth": 4, "fifth": 5}
_SCOPE = re.compile(r"[两三四五六七八九十全][^\W\d最]")  # 三场, 全月


@dataclass(eq=False)
class Token:
    """A figure, a label, a mark, or a word with a role in vocabulary.toml."""

    start: int
    end: int
    role: str
    labels: Labels = field(default_factory=dict)
    figure: Stated | None = None
    matches: list[Fact] = field(default_factory=list)  # those that have the figure's value
    facts: list[Fact] = field(default_factory=list)  # those of them that the words make likely
    fact: Fact | None = None  # the likeliest
    is_listed: bool = False  # it is one of several, as in "3, 5 and 8"
    source: str = ""  # once it is known to be right
    is_worked_out: bool = False  # from other figures

    @property
    def is_percent(self) -> bool:
        return bool(self.figure and self.figure.is_percent)

    @property
    def value(self) -> float:
        """The size of its figure, with a percentage as a fraction."""
        if not self.figure:
            return 0
        return self.figure.value * (float(self.figure.readings[0].unit.size) if self.is_percent else 1)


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
        return topics(f"{self.header} | {self.unlabelled}")

    @cached_property
    def unlabelled(self) -> str:
        """Its text without its labels: 销售部 is a department, and names no sales."""
        letters = list(self.text)
        for token in self.tokens:
            if token.labels and self.start <= token.start < self.start + len(letters):
                letters[token.start - self.start : token.end - self.start] = "|" * (token.end - token.start)
        return "".join(letters)

    @cached_property
    def is_bare(self) -> bool:
        """Whether it has no word that could name a row or a measure unknown to the check."""
        names = {word for token in self.sentence.tokens for each in token.labels for word in phrase_of(each.name)}
        unknown = (phrase_of(word) for word in unknown_words(_SCOPE.sub("|", self.unlabelled), knows_kinds=True))
        return all(word[0] in names for word in unknown)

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

    @property
    def is_start(self) -> bool:
        """Whether it gives the value that a change started from."""
        return self.is_baseline and self.text.lower().startswith(("from", "从", "由"))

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
        """Whether its labels are what the subject is compared with, as in "3 times South's" and "是华南的 3 倍"."""
        order = [token.role for token in self.tokens if token.role in ("label", "figure")]
        is_subject_first = self.text.isascii() and order[:1] == ["label"]
        return self.is_baseline or ("times" in self.roles and bool(self.before) and not is_subject_first)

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
        if self.sentence.is_row:
            return self.sentence.inherited(dimension)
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

    def paired(self, token: Token, dimension: Dimension) -> str:
        """Return a figure's label where as many labels as figures are listed: "A and B made 1 and 2"."""
        alike = [each for each in self.figures if each.is_percent == token.is_percent and each.is_listed]
        if len(alike) < 2 or token not in alike or self.header:
            return ""
        listing = next((clause for clause in (self, *self.before) if clause.named(dimension)), self)
        labels = listing.named(dimension)
        return labels[alike.index(token)] if len(labels) == len(alike) else ""

    def is_beside_direction(self, token: Token) -> bool:
        """Whether a figure is the size of a change, as in "减少 8 条" and "12 more"."""
        return any(
            0 <= token.start - word.end <= 2 or (0 <= word.start - token.end <= 1 and word.role in ("more", "less"))
            for word in self.tokens
            if word.role in SIGNS
        )

    def words_by(self, token: Token) -> str:
        """Return the words that may name a figure: those as far as the figures on either side of it."""
        place = self.figures.index(token)
        start = self.figures[place - 1].end - self.start if place else 0
        end = self.figures[place + 1].start - self.start if self.figures[place + 1 :] else None
        return self.unlabelled[start:end]

    def words_around(self, token: Token) -> tuple[str, str]:
        """Return the word or two before a figure, and after it."""
        before, _, after = self.words_by(token).partition(self.text[token.start - self.start : token.end - self.start])
        before, after = before.rstrip(" *$€£¥:："), after.lstrip(" *")
        if has_chinese(before + after):
            return before[-6:], after[:4]
        return " ".join(before.split()[-3:]), " ".join(after.split()[:2])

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
