"""Divides a sentence's tokens into clauses, and marks its lists, its brackets and the baselines of its comparisons."""

import re
from itertools import pairwise

from core.checks.figures.answer.patterns import BEFORE_SIZE
from core.checks.figures.answer.tokens import SIGNS, Token, with_previous
from core.checks.figures.vocabulary import listed, phrase_of

_OPENERS = {"comma", "joins", "breaks", "baseline", "to", "follows", "colon", "contrast"}
_LIST_GAP = re.compile(r"[\s*%]*[^\W\d]{0,2}?(?:[,，、/]|,? ?and|[和与及&])[\s*$€£¥+-]*(?:the )?")
_COMPARES = {"more", "less", "faster", "slower", "times"}
_QUANTIFIERS = {"more", "less", "fewer"}
_COMPARED_WITH = {"label", "average", "total", "period", "unnamed"}
_BEFORE_BASELINE = re.compile(r"[\s*了过于]*(?:(?:the|your|that of|those of) )?\**")
_LEADS_VERBS = {"led", "leads", "topped", "tops", "领先"}


def mark_clauses(tokens: list[Token], text: str) -> None:
    """Set each token's `listed`, `clause`, `aside`, `opener` and `is_baseline`."""
    for word, label in pairwise(tokens):
        if label.labels and word.text in _LEADS_VERBS and _BEFORE_BASELINE.fullmatch(text, word.end, label.start):
            word.role = "more"  # "North led East"
    for word, following in pairwise(token for token in tokens if token.role != "topic"):
        if word.text == "behind" and following.role in ("rise", "fall", "change"):
            word.role = "plain"  # "North is behind the rise" gives a cause
    _number_clauses(tokens, _find_lists(tokens, text))
    _mark_baselines(tokens, text)


def _find_lists(tokens: list[Token], text: str) -> set[Token]:
    """Link the labels and the figures that form lists, and return the commas and conjunctions inside those."""
    inside: set[Token] = set()
    items = [at for at, token in enumerate(tokens) if token.role in ("label", "figure")]
    for first, second in reversed(list(pairwise(items))):
        left, right = tokens[first], tokens[second]
        gap = text[left.end : right.start]
        # In "5,000, 300 more" the comma does start a clause, since no list goes on after it.
        may_be_list = right.listed or "and" in gap or not re.search("[,，]", gap)
        if _are_alike(left, right) and may_be_list and _LIST_GAP.fullmatch(gap):
            inside.update(tokens[first:second])
            right.listed = right.listed or [right]
            right.listed.insert(0, left)
            left.listed = right.listed  # all the items share one list
    return inside


def _are_alike(left: Token, right: Token) -> bool:
    if left.figure and right.figure:
        return left.figure.is_percent == right.figure.is_percent
    return not left.labels.keys().isdisjoint(right.labels)


def _number_clauses(tokens: list[Token], inside_lists: set[Token]) -> None:
    clause = asides = 0
    opener = "start"
    aside_opener = ""  # empty outside brackets
    has_figure = False
    for last, token in with_previous(tokens):
        opens = token not in inside_lists and _opens_clause(token, has_figure)
        if token.role == "open" or (opens and aside_opener):
            asides += 1
            aside_opener, has_figure = token.role, False
        elif opens:
            if last and last.role not in _OPENERS:  # ", and" opens one clause
                clause += 1
            opener, has_figure = token.role, False
        token.clause = clause
        if aside_opener:
            token.aside, token.opener = asides, aside_opener
        else:
            token.aside, token.opener = 0, opener
        has_figure |= bool(token.figure)
        if token.role == "close":
            aside_opener, has_figure = "", True


def _opens_clause(token: Token, is_after_figure: bool) -> bool:
    if token.role == "colon":
        return is_after_figure  # "North: 41,250" is one clause
    return token.role in _OPENERS


def _mark_baselines(tokens: list[Token], text: str) -> None:
    """A baseline follows "than" or "above", and ends with its clause or, as in 比华南多 300, at the comparing word."""
    last: Token | None = None  # the latest token that is no topic
    is_open = False
    for token in tokens:
        token.is_baseline = token.role == "baseline" or bool(last and _is_in_baseline(last, token, text, is_open))
        if token.role == "topic":
            continue
        if last and _is_multiple_of(last, token, text):
            last.is_baseline = True
        is_open = token.is_baseline and not (token.role == "close" and token.opener == "baseline")
        last = token


def _is_in_baseline(last: Token, token: Token, text: str, is_after_baseline: bool) -> bool:
    """Whether a token starts a baseline, or continues the one that the last token is in."""
    between = text[last.end : token.start]
    if last.role in SIGNS and last.is_with(token) and _takes_object(last, between):
        return not (token.figure and BEFORE_SIZE.fullmatch(between))
    if last.role in _COMPARES and token.role in _COMPARED_WITH and _BEFORE_BASELINE.fullmatch(between):
        return last.text.lower() not in _QUANTIFIERS  # "more coffee than tea"
    if token.labels and last.role == "except":  # "after rent"
        return True
    if token.labels and last.role == "figure" and between == " on ":  # "up 5% on May"
        return True
    ends_baseline = last.clause != token.clause or last.role in SIGNS or token.role in SIGNS
    return is_after_baseline and not ends_baseline


def _takes_object(word: Token, following: str) -> bool:
    """Whether a direction is followed by what it compares with, as "below" is and "fewer" is not."""
    is_trend = word.role in ("rise", "fall")  # "up on May", but "spent more on ads"
    return phrase_of(word.text) in listed("with_object") or (is_trend and following.startswith(" on "))


def _is_multiple_of(label: Token, token: Token, text: str) -> bool:
    """Whether a token is a multiple of the label before it, as in 是华南的 3 倍."""
    return bool(label.labels and token.figure and token.figure.is_multiple and "的" in text[label.end : token.start])
