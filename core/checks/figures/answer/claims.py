"""A claim of an answer, which is a figure, a rank or a direction, and the words and figures around it."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from core.checks.figures.answer.cues import CUES, cues_in
from core.checks.figures.answer.mentions import Mention, mentions_of
from core.checks.figures.answer.notation import Notation, Spans, spans_of
from core.checks.figures.answer.patterns import BEFORE_SIZE
from core.checks.figures.answer.stated import Stated
from core.checks.figures.answer.tokens import SIGNS, Sentence, Token
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.tables import Dimension, Table
from core.checks.figures.vocabulary import counts_in, telling_words, unknown_words

MAX_RANK_GAP = 5  # characters, as in "grew the most"
MAX_UNIT_LENGTH = 13  # characters, as in "12 subscribers more"
MAX_LEAD_CLAUSES = 2
_BASELINE_ROLES = ("label", "average", "unnamed", "total", "period", "topic", "figure")  # the most telling first
_ITEM_NAME_END = re.compile(r"[|:：]|(?<![A-Za-z])\d")
_PERCENT_IN_HEADER = re.compile(r"%|\b(?:points?|pts?|pp)\b|百分[点比]")


@dataclass(eq=False)
class Claim:
    kind: str  # "figure", "rank", "direction", or "bound" for the direction in "over 500"
    token: Token
    sentence: Sentence
    answer: str
    fact: Fact | Worked | None = None  # what it states, once it has been found right
    chances: dict[Fact | Worked, float] = field(default_factory=dict)  # of that fact and its siblings, by the words
    _mentions: dict[Dimension, list[Mention]] = field(default_factory=dict)
    _spans: dict[Notation, Spans] = field(default_factory=dict)

    @property
    def figure(self) -> Stated:
        assert self.token.figure
        return self.token.figure

    @cached_property
    def form(self) -> str:
        """How it is written, apart from the value or the direction that it states."""
        if self.kind == "bound":
            return "bound"
        if self.kind == "figure":
            return self.figure.form
        return "sign" if self.token.figure else CUES[self.token.role]

    def spans(self, notation: Notation) -> Spans:
        """Return the values that would be written as its figure."""
        if notation not in self._spans:
            self._spans[notation] = spans_of(self.figure, notation, self._is_under_percent_sign)
        return self._spans[notation]

    @cached_property
    def _is_under_percent_sign(self) -> bool:
        return bool(_PERCENT_IN_HEADER.search(self.sentence.header_text))

    def mentions(self, dimension: Dimension) -> list[Mention]:
        if dimension not in self._mentions:
            self._mentions[dimension] = mentions_of(self.token, self.sentence, dimension)
        return self._mentions[dimension]

    def row_mentions(self, table: Table) -> list[Mention]:
        """Return the labels near it that name rows of a table, closest first."""
        found = [mention for dimension in table.varied for mention in self.mentions(dimension)]
        return sorted(found, key=lambda mention: mention.closeness)

    @cached_property
    def is_under_named_header(self) -> bool:
        """Whether it is a table's cell whose header has a label or a word of a column's name."""
        if not self.sentence.header:
            return False
        return any(each.labels or each.role == "topic" for each in self.sentence.header[self.token.clause])

    @cached_property
    def stance(self) -> str:
        """Whether it gives a baseline, the start or the end of a change, or simply a value."""
        if self.token.is_baseline:
            return "as a baseline"
        if self.token.opener == "to":
            return "after to"
        if self.token.opener == "open":
            return "in brackets"
        following = self.sentence.clause(self.token.clause + 1)
        if following and following[0].role == "to" and not self.is_beside_direction:
            return "before to"
        return "plain"

    @cached_property
    def compared_with(self) -> str:
        """What stands as the baseline in its clause or the next: a label, a column's word, a figure, and so on."""
        near = [*self.clause, *self.sentence.clause(self.token.clause + 1)]
        roles = {each.role for each in near if each.is_baseline and each is not self.token}
        return next((role for role in _BASELINE_ROLES if role in roles), "something" if roles else "nothing")

    @cached_property
    def counts(self) -> set[int]:
        """The small counts that its sentence has up to the end of its clause, as in "the top three"."""
        return counts_in(self.answer[self.sentence.start : self.span[1]])

    @cached_property
    def clause(self) -> list[Token]:
        """The other tokens of its clause. For a table's cell, those of the header and the row's name too."""
        tokens = [each for each in self.sentence.clause(self.token.clause) if each.aside in (0, self.token.aside)]
        if self.sentence.header:
            tokens += [*self.sentence.header[self.token.clause], *self.sentence.clause(0)]
        return [each for each in tokens if each is not self.token]

    @cached_property
    def lead(self) -> list[Token]:
        """The tokens of the clauses before it, as far back as the last figure."""
        if self.sentence.header:
            return []
        found: list[Token] = []
        for number in reversed(range(self.token.clause)[-MAX_LEAD_CLAUSES:]):
            tokens = self.sentence.clause(number)
            if any(each.figure and not each.aside for each in tokens):
                break
            found += tokens
        return found

    @property
    def _heading_tokens(self) -> list[Token]:
        return self.sentence.headings[0].tokens if self.sentence.headings else []

    @cached_property
    def roles(self) -> set[str]:
        return {token.role for token in self.clause}

    @cached_property
    def cues(self) -> tuple[str, ...]:
        """The kinds of word around it that hint at an operation."""
        near = cues_in(self.clause)
        far = cues_in([*self.lead, *self._heading_tokens]) - near
        found = sorted(near) + [f"earlier {cue}" for cue in sorted(far)]
        if self.kind == "figure" and (self.figure.sign or self.is_beside_direction):
            found.append("direction beside it")
        if self.kind == "rank":
            beside = cues_in(each for each in self.clause if each.gap_to(self.token) <= MAX_RANK_GAP)
            if beside & {"trend", "change"}:
                found.append("a change beside it")
        return tuple(found)

    @cached_property
    def is_beside_direction(self) -> bool:
        """Whether a figure is the size of a change, as in "减少 8 条" and "12 more"."""
        if not self.token.figure:
            return False
        written = self.figure.hedged
        for word in (token for token in self.clause if token.role in SIGNS):
            if word.start < written.start and BEFORE_SIZE.fullmatch(self.answer, word.end, written.start):
                return True
            most = MAX_UNIT_LENGTH if CUES[word.role] == "comparison" else 1  # "a 5% rise"
            if 0 <= word.start - written.stop <= most and not word.is_baseline:
                return True
        return False

    @cached_property
    def span(self) -> tuple[int, int]:
        """Where its clause starts and ends."""
        tokens, number = self.sentence.tokens, self.token.clause
        start = next(each.start for each in tokens if each.clause == number) if number else self.sentence.start
        end = next((each.start for each in tokens if each.clause > number), self.sentence.end)
        return start, end

    @cached_property
    def unlabelled(self) -> str:
        """The text of its clause, with labels and figures hidden."""
        start, end = self.span
        letters = list(self.answer[start:end])
        for token in self.sentence.clause(self.token.clause):
            if token.labels or token.figure or token is self.token:
                letters[token.start - start : token.end - start] = "|" * (token.end - token.start)
        return "".join(letters)

    @cached_property
    def words(self) -> frozenset[str]:
        """The words of its clause that may say what it is about. A table's cell or a list's item adds its name."""
        name = ""
        if self.sentence.block:
            name = _ITEM_NAME_END.split(self.answer[self.sentence.start : self.token.start].lstrip("| "))[0]
        return telling_words(f"{name} | {self.unlabelled}")

    @property
    def setting(self) -> str:
        """Whether it is in the answer's first sentence, which mostly gives what was asked for."""
        return "later on" if self.answer[: self.sentence.start].strip() else "at the start"

    @property
    def is_first_figure(self) -> bool:
        return self.sentence.opens_figures and self.token is self.sentence.figures[0]

    @property
    def order_in_line(self) -> str:
        """Where a figure stands among those of its sentence, which mostly starts or ends with the main one."""
        figures = self.sentence.figures
        if self.token is figures[0]:
            return "the first figure" if len(figures) > 1 else "the only figure"
        return "the last figure" if self.token is figures[-1] else "a middle figure"

    @cached_property
    def unknown_words(self) -> list[str]:
        return unknown_words(self.unlabelled, knows_kinds=True)

    @cached_property
    def exceptions(self) -> list[Token]:
        """The words before it that leave out some rows, as "apart from" and "among" do."""
        tokens = self.sentence.tokens
        if any(len(dimension.labels) in self.counts for token in tokens for dimension in token.labels):
            return []  # "among the three" is all of them
        return [token for token in tokens if token.role == "except" and token.start < self.token.start]

    @cached_property
    def is_advice(self) -> bool:
        """Whether it stands in a proposal or a condition, or under a heading that announces one."""
        earlier = [token for token in self.sentence.tokens if token.clause <= self.token.clause]
        return any(token.role == "advice" for token in (*earlier, *self._heading_tokens))
