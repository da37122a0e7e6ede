"""Finds the claims among a sentence's tokens."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.tokens import ENDS, ORDINALS, SIGNS, Sentence, Token, with_previous


def claims_of(sentence: Sentence, answer: str) -> Iterator[Claim]:
    """Yield a sentence's claims. One token may make several: "-5%" is a figure and a direction."""
    words = [token for token in sentence.tokens if token.role != "topic"]
    for last, token in with_previous(words):
        if token.figure and not token.figure.is_fraction:
            yield Claim("figure", token, sentence, answer)
        if _states_bound(last, token):
            yield Claim("bound", token, sentence, answer)
        if _states_direction(last, token, answer):
            yield Claim("direction", token, sentence, answer)
        elif token.role in ORDINALS or (token.role in ENDS and not is_counted_from(last, token)):
            yield Claim("rank", token, sentence, answer)


def _states_bound(last: Token | None, token: Token) -> bool:
    if not (token.figure and token.figure.bound):
        return False
    is_in_label = last and last.labels and last.end > token.figure.hedged.start  # 超 in 彩超 2.4
    return not is_in_label


def _states_direction(last: Token | None, token: Token, answer: str) -> bool:
    if token.figure:
        return bool(token.figure.sign)
    if last and last.role in SIGNS and answer[last.end : token.start] in ("", "得"):
        return False  # the second word of one direction, as in 少赚 and 低得多
    return token.role in SIGNS


def is_counted_from(ordinal: Token | None, end: Token) -> bool:
    """Whether two words make one rank, as "second cheapest" does."""
    return bool(ordinal and ordinal.role in ORDINALS and end.role in ENDS and 0 <= end.start - ordinal.end <= 1)
