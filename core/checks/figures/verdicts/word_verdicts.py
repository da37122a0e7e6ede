"""Decides whether a rank, a direction or a bound is wrong: it is if nearly all of its likely readings are false."""

from itertools import pairwise

from core.checks.figures.answer.claims import Claim
from core.checks.figures.context import Context
from core.checks.figures.model import Reading, weigh
from core.checks.figures.readings.bounds import bound_readings
from core.checks.figures.readings.directions import direction_readings
from core.checks.figures.readings.ranks import rank_readings
from core.checks.figures.readings.unknown import is_about_another_measure, is_name_of_column
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.operations import shown
from core.checks.figures.verdicts.verdict import Verdict

# A claim that is less likely to be true is wrong. Higher values catch more, and doubt more right answers.
LEAST_SUPPORT = {"rank": 0.12, "direction": 0.18, "bound": 0.2}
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
    is_proposal = any(each.role == "advice" and each.start < claim.token.start for each in claim.clause)
    if is_heading or is_question or is_proposal or _is_denied(claim):
        return False
    return claim.kind != "rank" or _is_rank_stated(claim)


def _is_denied(claim: Claim) -> bool:
    """Whether its clause has a word such as "not", with no colon between the two."""
    denials = [each for each in claim.clause if each.role == "unsure"]
    for word in denials:
        if claim.sentence.header or all(each.role != "colon" for each in claim.sentence.between(claim.token, word)):
            return True
    return False


def _is_rank_stated(claim: Claim) -> bool:
    if claim.token.is_baseline and not any(each.labels and each.is_baseline for each in claim.clause):
        return False  # "more than the runner-up"
    earlier = [each for each in claim.sentence.tokens if each.start < claim.token.start]
    return not any(word in claim.exceptions and label.labels for word, label in pairwise(earlier))  # "apart from North"


def word_readings(claim: Claim, context: Context) -> list[Reading]:
    return _READINGS[claim.kind](claim, context)


def judge_words(claim: Claim, context: Context) -> Verdict:
    if is_name_of_column(claim, context) or is_about_another_measure(claim, context):
        return Verdict()
    weighed = weigh(word_readings(claim, context), claim.kind)
    support = sum(chance * reading.agreement for chance, reading in weighed)
    against = sum(chance * (1 - reading.agreement) * reading.mistake for chance, reading in weighed)
    doubt = LEAST_SUPPORT[claim.kind] * against + LEAST_DOUBT
    _, likeliest = weighed[0]
    if support < doubt and likeliest.fact:
        return Verdict(None, "rank" if claim.kind == "rank" else "direction", _describe(likeliest.fact))
    if claim.kind == "rank" and likeliest.agreement:
        return Verdict(likeliest.fact)
    return Verdict()


def _describe(fact: Fact | Worked) -> str:
    parts = [fact.name] if fact.name else []
    if fact.formula:
        parts.append(f"{fact.formula} = {shown(fact.value)}")
    return "; ".join(parts)
