"""What a word of rank or direction may mean: "best" is the most sales but the least cost, and may be neither."""

import re

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.tokens import ORDINALS, Token
from core.checks.figures.model import Features
from core.checks.figures.results.measure import Measure
from core.checks.figures.vocabulary import listed, meanings, phrase_of

_SENSES = {
    **dict.fromkeys(("best", "worst"), "merit"),
    **dict.fromkeys(("positive", "negative"), "balance"),
    **dict.fromkeys(("fastest", "slowest", "faster", "slower"), "speed"),
    **dict.fromkeys(("leads", *ORDINALS), "first"),
    "extreme": "unknown",
}
# For the words that are on no line of the vocabulary's attributes.
_ATTRIBUTES = {
    **dict.fromkeys(("best", "worst"), "merit"),
    **dict.fromkeys(("fastest", "slowest", "faster", "slower"), "speed"),
    **dict.fromkeys(("leads", *ORDINALS), "place"),
    "extreme": "anything",
}
_NEXT_WORD = re.compile(" [a-z]+")
_DEGREES = {"most", "least", "more", "less"}


def sense_of(claim: Claim, word: Token) -> str:
    """Return "size" for a word that surely means more or less of a measure, and otherwise what it is about."""
    if phrase_of(word.text) in listed("merit"):
        return "merit"
    if word.text.lower() in _DEGREES and _is_before_adjective(claim, word):
        return "merit"  # "most efficient"
    return _SENSES.get(word.role, "size")


def attribute_of(claim: Claim) -> str:
    """Return what a rank or a direction speaks of, whichever way it points: "cheapest" and "dearest" speak of price.

    A feature must be the same for a word and its opposite. Otherwise fitting favours a reading for suiting the word,
    as "less than all the others together" suits any "less".
    """
    word = claim.token
    if word.figure:
        return "sign"
    return meanings("attributes").get(phrase_of(word.text)) or _ATTRIBUTES.get(word.role, claim.form)


def _is_before_adjective(claim: Claim, word: Token) -> bool:
    """An adjective that names a column, as in "most profitable", does not count."""
    if any(each.role == "topic" and each.start == word.end + 1 for each in claim.clause):
        return False
    following = _NEXT_WORD.match(claim.answer, word.end)
    return bool(following and following[0].endswith(tuple(listed("adjectives").values())))


def reversal_features(claim: Claim, word: Token, asked_ends: list[str], measure: Measure | None) -> Features:
    """Return the features of reading a word for more as a lower value. `asked_ends` is from the Context."""
    sense = sense_of(claim, word)
    merit = measure.columns[0].merit if measure else "no column"
    found = [f"reversed: {sense}", f"reversed: {sense}, {merit}"]
    if sense != "size":
        attribute = attribute_of(claim)
        found += [f"reversed: speaks of {attribute}", f"reversed: speaks of {attribute}, {merit}"]
        found += [f"reversed: {sense}, beside {each.figure.form}" for each in claim.clause if each.figure]
    if measure and sense != "size":
        found += [f"reversed: {sense}, {topic}" for topic in measure.columns[0].known_topics]
    if measure and measure.is_rate and sense != "size":
        found.append(f"reversed: {sense}, a rate of {merit}")
    if measure and measure.operation == "column" and sense != "size":
        column = measure.columns[0]
        found += [f"reversed: {sense}, {column.trend}", f"reversed, {column.merit} and {column.trend}"]
        found.append(f"reversed: {sense}, a column of {column.unit.kind or 'no unit'}")
        found += [f"reversed: {sense}, {column.trend} for the {end}" for end in asked_ends]
    if measure and measure.operation != "column":
        found.append(f"reversed: {sense}, {measure.operation}")
    return tuple(found)


def sign_features(order: str, claim: Claim, word: Token, signs: str) -> Features:
    """Return the features of an order for values that are not all positive, as in "the biggest drop"."""
    near = _direction_near(claim)
    traits = (f"values {signs}", f"signed values with {near}", f"values {signs}, with {near}")
    return f"{order}: {sense_of(claim, word)}, signed values", *(f"{order}: {each}" for each in traits)


def _direction_near(claim: Claim) -> str:
    roles = claim.roles | {each.role for each in claim.lead}
    if roles & {"fall", "less", "negative"}:
        return "a fall"
    if roles & {"rise", "more"}:
        return "a rise"
    return "a gap" if roles & {"gap", "change"} else "no direction"
