"""Which of a table's columns the words around a claim name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.tokens import Token
from core.checks.figures.results.tables import Column
from core.checks.figures.vocabulary import phrase_of

MAX_ADJACENT = {"before": 4, "after": 2}  # characters between the start of a word and a claim
MAX_HEADINGS = 2  # the nearest
WORD_LENGTH = 3  # characters that a word before a figure is assumed to have


class Naming:
    """`request` and `answer` are the topics of those whole texts."""

    def __init__(self, claim: Claim, columns: Sequence[Column], request: frozenset[str], answer: frozenset[str]):
        self.claim, self.columns, self.request, self.answer = claim, columns, request, answer

    @cached_property
    def own_topics(self) -> frozenset[str]:
        """The topics of the clause, less those that stand nearer to another figure."""
        token, clause = self.claim.token, self.claim.clause
        if self.claim.kind != "figure" or self.claim.sentence.header:
            return _topics(clause)
        rivals = [each for each in clause if each.figure and each.is_with(token) and each not in token.listed]
        own = [word for word in clause if all(_distance(word, token) < _distance(word, rival) for rival in rivals)]
        return _topics(own)

    @cached_property
    def beside(self) -> list[Column]:
        """The columns that the claim's own words name."""
        return best_named(self.columns, self.own_topics)

    @cached_property
    def scopes(self) -> dict[str, list[Column]]:
        """The columns that each part of the answer names, from the nearest part to the furthest."""
        claim, sentence = self.claim, self.claim.sentence
        above = [each for each in (*sentence.headings[:MAX_HEADINGS], sentence.previous) if each]
        next_clause = sentence.clause(claim.token.clause + 1)
        said = {
            "in the clause": _topics(claim.clause),
            "in the lead": _topics(claim.lead),
            "as baseline": _topics(each for each in next_clause if each.opener == "baseline"),
            "in the next clause": _topics(next_clause),
            "in the sentence": _topics(sentence.tokens),
            "above": _topics(token for each in above for token in each.tokens),
        }
        return {scope: best_named(self.columns, topics) for scope, topics in said.items()}

    def of(self, column: Column) -> Iterator[str]:
        """Yield the features that say where a column is named."""
        if column in self.beside:
            yield "named beside" if len({each.topics for each in self.beside}) == 1 else "named beside with others"
            yield from self._side(column)
        else:
            yield from self._further_off(column)
            if self.beside:
                yield "partly named" if column.topics & self.own_topics else "passed over for another"
            if column.characters & self._characters:
                yield "a character is named"
            if column.topics.isdisjoint(self.answer):
                yield "never named"
        if column in self._spelled_out:
            yield "named in full"
        if column in self.requested:
            yield "named in the request"

    def _further_off(self, column: Column) -> Iterator[str]:
        """Say which part of the answer names a column, and what separates the claim from that part."""
        claim = self.claim
        scope = next((scope for scope, named in self.scopes.items() if column in named), None)
        yield f"named {scope}" if scope else "unnamed"
        if scope == "in the lead":
            yield f"named in the lead, before {claim.token.opener}"
            yield "named in the lead, and another beside" if self.beside else "named only in the lead"
        elif scope == "in the next clause":
            yield f"named in the next clause, after {claim.sentence.clause(claim.token.clause + 1)[0].opener}"
        elif not scope and claim.kind != "figure":
            yield f"unnamed, {'with' if claim.unknown_words else 'without'} unknown words"

    def _side(self, column: Column) -> Iterator[str]:
        claim = self.claim
        if claim.sentence.header:
            return
        words = [each for each in claim.clause if each.role == "topic" and each.text in column.topics]
        word = min(words, key=claim.token.gap_to)
        side = "before" if word.start < claim.token.start else "after"
        is_baseline = word.is_baseline and not claim.token.is_baseline
        yield f"named {side}, as a baseline" if is_baseline else f"named {side}"
        if word.gap_to(claim.token) <= MAX_ADJACENT[side]:
            yield f"named just {side}"
        if len({each.topics for each in self.beside}) > 1:
            topic_words = [each for each in claim.clause if each.role == "topic"]
            if word.start == min(topic_words, key=claim.token.gap_to).start:
                yield f"named nearest, {side}"

    @cached_property
    def _characters(self) -> frozenset[str]:
        """The Chinese characters of the clause that only one column's name has: 退 in 退了 points at 退货量."""
        counts = Counter(character for column in self.columns for character in column.characters)
        return frozenset(character for character in self.claim.unlabelled if counts[character] == 1)

    @cached_property
    def _spelled_out(self) -> list[Column]:
        """The columns whose whole names stand in the claim's clause, among those that its own words name."""
        said = " ".join(phrase_of(self.claim.unlabelled))
        return [column for column in self.beside if " ".join(phrase_of(column.subject or column.name)) in said]

    @cached_property
    def requested(self) -> list[Column]:
        return best_named(self.columns, self.request)


def best_named(columns: Sequence[Column], said: frozenset[str]) -> list[Column]:
    """Return the columns that some topics name, less those that another column matches better."""
    matched = {column: column.topics & said for column in columns if (column.topics & said) - {"average"}}

    def is_beaten(column: Column) -> bool:
        """Whether another column matches more of the topics, or the same ones with no other word in its name."""
        own = matched[column]
        if any(own < theirs for theirs in matched.values()):
            return True
        return own != column.topics and any(own == other.topics for other in matched)

    return [column for column in matched if not is_beaten(column)]


def _topics(tokens: Iterable[Token]) -> frozenset[str]:
    return frozenset(token.text for token in tokens if token.role == "topic")


def _distance(word: Token, figure: Token) -> float:
    """A word is known only by its start. One after a figure is close if it follows at once, as in "594 orders"."""
    return figure.start - word.start - WORD_LENGTH if word.start < figure.start else word.start - figure.end
