"""Turns model-written answers into the examples that the figure check's weights are fitted to.

Nobody marks which cell a figure comes from. A right answer teaches that some reading of each claim is true. An edit
teaches that the figure which it changed, or which stands nearest to it, has a wrong label or is a slip.
"""

import random
import sys
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.figures import Case, edited, run_with
from core.checks.figures import model
from core.checks.figures.answer.claims import Claim
from core.checks.figures.check import judge
from core.checks.figures.context import Context
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.texts import Source
from core.checks.figures.verdicts.figure_search import FigureSearch
from core.checks.figures.verdicts.verdict import Verdict
from core.checks.figures.verdicts.word_verdicts import is_statement, word_readings
from core.checks.run_checks import sources_of

# How many readings of a claim are kept, roughly: likely ones, any ones, and ones that make it true.
SAMPLE_LIKELY, SAMPLE_ANY, SAMPLE_AGREEING = 25, 4, 8


class Example(NamedTuple):
    """A sample of one claim's readings."""

    kind: str  # of the weights that it teaches
    readings: list[model.Reading]  # without their facts, which are slow to send between processes
    counts: list[float]  # how many readings each stands for


def sources_in(case: Case) -> list[Source]:
    return list(sources_of(run_with(case["request"], case["results"])))


def reading_examples(case: Case) -> list[Example]:
    """Return an example for each claim of a right answer. They are the same in whichever process they are sampled."""
    random.seed(case["answer"])
    context = Context(case["answer"], sources_in(case))
    judge(context)
    found: list[Example] = []
    for claim in context.claims:
        if claim.kind == "figure":
            found += figure_examples(FigureSearch(claim, context))
        elif is_statement(claim):
            found.append(sampled(without_agreement(word_readings(claim, context)), claim.kind))
    return found


def figure_examples(search: FigureSearch) -> Iterator[Example]:
    fact = search.claim.fact
    is_from_prose = isinstance(fact, Worked) and fact.is_copy
    readings = search.readings()
    if not is_from_prose or any(each.fact == fact for each in readings):
        yield sampled(readings, "figure")
    has_label = is_from_prose or isinstance(fact, Fact) or (not fact and search.claim.figure.is_precise)
    if has_label:
        yield from label_examples(search)


def label_examples(search: FigureSearch) -> Iterator[Example]:
    """Yield the choice among a figure's labels, if there is one."""
    fact = search.claim.fact
    siblings = search.siblings([fact]) if isinstance(fact, Fact) and not fact.is_cell else search.copy_readings
    if len(siblings) > 1 and any(each.agreement for each in siblings):
        yield sampled(without_agreement(siblings), "label")


def sampled(readings: list[model.Reading], kind: str) -> Example:
    """Keep the likely readings and a few of the others, so that fitting is quick."""
    roots = [chance**0.5 for chance in model.probabilities(readings, kind)]
    total = sum(roots)
    agreeing = sum(root for root, each in zip(roots, readings, strict=True) if each.agreement)
    example = Example(kind, [], [])
    for root, reading in zip(roots, readings, strict=True):
        chance = SAMPLE_LIKELY * root / total + SAMPLE_ANY / len(roots)
        if reading.agreement:
            chance += SAMPLE_AGREEING * root / agreeing
        if not reading.fact or random.random() < chance:
            features = tuple(map(sys.intern, reading.features))  # each name is then sent and kept once
            example.readings.append(reading._replace(features=features, fact=None))
            example.counts.append(1 / min(1, chance) if reading.fact else 1)
    return example


def without_agreement(readings: list[model.Reading]) -> list[model.Reading]:
    """Leave out the features that are marked with AGREES."""
    return [
        each._replace(features=tuple(name for name in each.features if model.AGREES not in name)) for each in readings
    ]


def verdict_examples(case: Case) -> list[Example]:
    """Return an example for each figure of a right answer, and for the figure that each edit makes wrong."""
    sources = sources_in(case)
    verdicts = judge(Context(case["answer"], sources))
    found = [verdict_example(verdict, is_right=True) for verdict in verdicts.values()]
    for edit, answer in edited(case):
        if edit["kind"] in ("label", "figure"):
            verdicts = judge(Context(answer, sources))
            if claim := edited_figure(case["answer"], answer, [each for each in verdicts if each.kind == "figure"]):
                found.append(verdict_example(verdicts[claim], is_right=False))
    return [each for each in found if len({reading.agreement for reading in each.readings}) > 1]


def verdict_example(verdict: Verdict, is_right: bool) -> Example:
    readings = [model.Reading(each.features, is_right != bool(each.fault), None) for each in verdict.explanations]
    return Example("verdict", readings, [1] * len(readings))


def edited_figure(right: str, wrong: str, figures: list[Claim]) -> Claim | None:
    """Return the figure that is nearest to the first change, in the same sentence."""
    at = next((at for at, letter in enumerate(right) if wrong[at : at + 1] != letter), len(right))
    near = [each for each in figures if each.sentence.start <= at < each.sentence.end]
    in_clause = [each for each in near if each.span[0] <= at <= each.span[1]]
    return min(in_clause or near, key=lambda each: max(each.token.start - at, at - each.token.end), default=None)
