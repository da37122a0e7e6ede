"""An answer as sentences of tokens: its figures, the labels that it names, and the words that the check knows."""

from dataclasses import dataclass, field
from functools import cached_property

from core.checks.figures.answer.stated import Stated
from core.checks.figures.results.labels import Labels

# The roles of words that state a direction, an end of a ranking, or a place in a ranking.
SIGNS = {"rise": 1, "more": 1, "positive": 1, "faster": 1, "fall": -1, "less": -1, "negative": -1, "slower": -1}
ENDS = {"highest": 1, "best": 1, "leads": 1, "fastest": 1, "extreme": 1, "lowest": -1, "worst": -1, "slowest": -1}
ORDINALS = {"second": 2, "third": 3, "fourth": 4, "fifth": 5, "follows": 2, "follower": 2}


@dataclass(eq=False)
class Token:
    start: int
    end: int
    role: str  # "figure", "label", "topic", a punctuation mark's name, or a role in vocabulary.toml
    text: str = ""  # for a topic, the word of a column's name that it stands for
    labels: Labels = field(default_factory=dict)
    figure: Stated | None = None
    clause: int = 0  # its number within the sentence. In a table's row, each cell is a clause
    aside: int = 0  # above 0 inside brackets, which belong to the clause around them
    opener: str = ""  # the role of the token that opens its clause
    is_baseline: bool = False  # it is what the subject is compared with, as in "than South" and "from 900"
    listed: list["Token"] = field(default_factory=list)  # the list that it is in, such as "3, 5 and 8"

    def is_with(self, other: "Token") -> bool:
        """Whether no comma, conjunction or bracket separates the two."""
        return (self.clause, self.aside) == (other.clause, other.aside)

    def gap_to(self, other: "Token") -> int:
        """Return the number of characters between the two."""
        return max(self.start - other.end, other.start - self.end)


@dataclass(eq=False)
class Sentence:
    start: int
    end: int
    tokens: list[Token]
    headings: list["Sentence"]  # headings, lead-ins and outer list items, nearest first
    previous: "Sentence | None" = None  # in its paragraph
    header: list[list[Token]] = field(default_factory=list)  # for a table's row, the tokens above each cell
    header_text: str = ""  # for a table's row, the whole line of the header
    block: int = 0  # shared by the rows of a table or the items of a list; 0 in a paragraph
    opens_figures: bool = False  # it is the answer's first sentence that has a figure

    @cached_property
    def figures(self) -> list[Token]:
        return [token for token in self.tokens if token.figure]

    def clause(self, number: int) -> list[Token]:
        return [token for token in self.tokens if token.clause == number]

    def between(self, first: Token, second: Token) -> list[Token]:
        low, high = sorted((self.tokens.index(first), self.tokens.index(second)))
        return self.tokens[low + 1 : high]


def with_previous(tokens: list[Token]) -> list[tuple[Token | None, Token]]:
    """Return each token after the one before it, which is None for the first."""
    return list(zip([None, *tokens], tokens, strict=False))
