"""Finding the cell values that a text mentions, so that a query can spell them as the table does."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.files import Mention
from core.files.queries.identifiers import quote_name, quote_text
from core.text.language import HAN
from core.text.words import character_pairs

MAX_TEXT = 2000  # characters of the text that are looked at
MAX_MENTIONS = 6
MAX_PER_COLUMN = 3
MIN_COVERAGE = 0.5  # the share of a value's terms that the text must hold
STEM = 6  # letters kept of a word, so that "refunds" meets "refunded"
STOP_WORDS = frozenset(
    "a an and are as at be by did do does for from had has have he her his how in is it many much of on or she that "
    "the their there this time times to was were what when where which who with".split()
)


@dataclass(frozen=True)
class _Match:
    mention: Mention
    shared: set[str]  # the terms that the value and the text have in common
    coverage: float
    column_is_named: bool

    def outdoes(self, other: "_Match") -> bool:
        if self.mention.value == other.mention.value:
            return self.column_is_named and not other.column_is_named
        if self.shared == other.shared:
            return self.coverage == 1 and other.coverage < 1
        return self.shared > other.shared


def as_condition(mention: Mention) -> str:
    return f"{quote_name(mention.column)} = {quote_text(mention.value)}"


def terms(text: str) -> set[str]:
    """Word stems without accents, numbers without leading zeros, and pairs of Chinese characters."""
    decomposed = unicodedata.normalize("NFKD", text[:MAX_TEXT]).casefold()
    folded = unicodedata.normalize("NFC", "".join(c for c in decomposed if not unicodedata.combining(c)))
    found = {number.lstrip("0") or "0" for number in re.findall(r"\d+", folded)}
    for word in set(re.findall(rf"[^\W\d_{HAN}]+", folded)) - STOP_WORDS:
        singular = word.removesuffix("s") if len(word) > 3 else word
        found.add(singular[:STEM])
    for run in re.findall(f"[{HAN}]+", folded):
        found.update(character_pairs(run) or [run])
    return found


def names_column(said: set[str], column: str) -> bool:
    """Whether a term of the text is one of the column's name, or begins one, as "win" begins "winner"."""
    own = terms(column)
    return bool(own & said) or any(name.startswith(term) for name in own for term in said if len(term) >= 3)


def mentioned(cells: Sequence[Mention], text: str) -> tuple[Mention, ...]:
    """Return the cells of which the text holds at least half the terms, best first."""
    wanted = terms(text)
    matches = []
    for cell in cells:
        own = terms(cell.value)
        shared = own & wanted
        only_part_of_a_number = shared != own and all(term.isdigit() for term in shared)
        # People shorten a status to its first word: 退款 for 退款成功.
        begins_status = cell.column.endswith("状态") and cell.value[:2] in shared
        if shared and (len(shared) >= MIN_COVERAGE * len(own) or begins_status) and not only_part_of_a_number:
            matches.append(_Match(cell, shared, len(shared) / len(own), names_column(wanted, cell.column)))
    matches.sort(key=lambda match: (len(match.shared), match.coverage, match.column_is_named), reverse=True)

    kept: list[_Match] = []
    per_column: Counter[str] = Counter()
    for match in matches:
        column = match.mention.column
        if per_column[column] < MAX_PER_COLUMN and not any(better.outdoes(match) for better in kept):
            per_column[column] += 1
            kept.append(match)
        if len(kept) == MAX_MENTIONS:
            break
    return tuple(match.mention for match in kept)
