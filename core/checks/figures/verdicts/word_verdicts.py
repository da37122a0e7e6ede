"""Decides whether a rank, a direction or a bound is wrong: it is if nearly all of its likely readings are false."""

from itertools import pairwise

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.tokens import Token
from core.checks.figures.context import Context
from core.checks.figures.model import Reading, weigh
from core.checks.figures.readings.bounds import bound_readings
from core.checks.figures.readings.directions import direction_readings
from core.checks.figures.readings.ranks import rank_readings
from core.checks.figures.readings.unknown import is_about_another_measure, is_name_of_column
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.operations import shown
from core.checks.figures.verdicts.verdict import Verdict
from core.checks.figures.vocabulary import listed, phrase_of

# A claim that is less likely to be true is wrong. Higher values catch more, and doubt more right answers.
LEAST_SUPPORT = {"rank": 0.09, "direction": 0.2, "bound": 0.2}
UNKNOWN_WEIGHT = 0.3  # of the reading that the results do not show the claim, where another is likelier
LEAST_DOUBT = 1e-12  # so that a claim with no support at all is wrong
_READINGS = {"rank": rank_readings, "direction": direction_readings, "bound": bound_readings}


def is_statement(claim: Claim) -> bool:
    """Whether it is no heading, denial, proposal or question, and leaves out no row."""
    if claim.token.figure and claim.kind == "direction":
        return True
    if claim.kind == "bound" and claim.figure.sign < 0:
        return False  # "over -500" may be about the value or its size
    sentence = claim.sentence
    is_heading = claim.answer[sentence.start : sentence.end].strip("#*:： ") == claim.token.text
    is_question = sentence.tokens[-1].role == "question"
    earlier = [each for each in claim.clause if each.start < claim.token.start and not each.is_baseline]
    is_proposal = any(each.role == "advice" for each in earlier)
    if is_heading or is_question or is_proposal or _is_denied(claim):
        return False
    return claim.kind != "rank" or _is_rank_stated(claim)


def _is_denied(claim: Claim) -> bool:
    """Whether its clause has a word such as "not", with no colon between the two."""
    for word in (each for each in claim.clause if each.role == "unsure"):
        is_after = word.start > claim.token.start
        if is_after and (claim.kind == "bound" or phrase_of(word.text) in listed("before_a_rank")):
            continue  # "over half did not reply", "the best among the stores"
        if claim.sentence.header or all(each.role != "colon" for each in claim.sentence.between(claim.token, word)):
            return True
    return False


def _is_rank_stated(claim: Claim) -> bool:
    if claim.token.is_baseline and not any(each.labels and each.is_baseline for each in claim.clause):
        return False  # "more than the runner-up"
    earlier = [each for each in claim.sentence.tokens if each.start < claim.token.start and each.role != "topic"]
    return not any(_leaves_out(claim, first, second) for first, second in pairwise(earlier))


def _leaves_out(claim: Claim, first: Token, second: Token) -> bool:
    """Whether two words narrow down the rows that are ranked, as "apart from North" and 华东以外 do."""
    if first in claim.exceptions and second.labels:
        is_counted = claim.counts or any(each.start < first.start for each in claim.sentence.figures)  # 380名员工里
        return not (is_counted and phrase_of(first.text) in listed("after_a_name"))
    return second in claim.exceptions and bool(first.labels) and phrase_of(second.text) in listed("after_a_name")


def word_readings(claim: Claim, context: Context) -> list[Reading]:
    return _READINGS[claim.kind](claim, context)


def judge_words(claim: Claim, context: Context) -> Verdict:
    if is_name_of_column(claim, context) or is_about_another_measure(claim, context):
        return Verdict()
    weighed = weigh(word_readings(claim, context), claim.kind)
    _, likeliest = weighed[0]
    if not likeliest.fact:
        return Verdict()  # it is about something that the results do not show
    weighed = [(chance if reading.fact else chance * UNKNOWN_WEIGHT, reading) for chance, reading in weighed]
    support = sum(chance * reading.agreement for chance, reading in weighed)
    against = sum(chance * (1 - reading.agreement) * reading.mistake for chance, reading in weighed)
    if support < LEAST_SUPPORT[claim.kind] * against + LEAST_DOUBT:
        return Verdict(None, "rank" if claim.kind == "rank" else "direction", _describe(likeliest.fact))
    if claim.kind == "rank" and likeliest.agreement:
        return Verdict(likeliest.fact)
    return Verdict()


def _describe(fact: Fact | Worked) -> str:
    parts = [fact.name] if fact.name else []
    if fact.formula:
        parts.append(f"{fact.formula} = {shown(fact.value)}")
    return "; ".join(parts)
