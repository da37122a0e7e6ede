"""Decides whether a figure is right, wrong, or beyond telling, by weighing the ways to explain it."""

from collections.abc import Iterable
from math import isclose
from operator import itemgetter

from core.checks.figures.answer.claims import Claim
from core.checks.figures.context import Context
from core.checks.figures.model import weigh
from core.checks.figures.readings.copied import has_wrong_scale, prose_backer
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.texts import Source
from core.checks.figures.verdicts.excuses import counts_rows, is_in_a_name, is_limit, may_be_no_claim, may_be_wording
from core.checks.figures.verdicts.explanations import Match, no_claim, right_or_mixed_up, slip
from core.checks.figures.verdicts.figure_search import FigureSearch
from core.checks.figures.verdicts.invented_labels import is_misnamed
from core.checks.figures.verdicts.verdict import NO_SOURCE, Explanation, Verdict
from core.checks.figures.verdicts.wrong_totals import total_that_is_meant

# How many times likelier than a right figure a fault must be. Lower values catch more, and doubt more right answers.
LEAST_ODDS = {"label": 2.0, NO_SOURCE: 2.0}


def judge_copy(search: FigureSearch) -> Verdict:
    """Judge a figure that equals a cell or a number in prose. Arithmetic is tried only if its words fit badly."""
    claim, context, fit = search.claim, search.context, search.copy_fit
    if not fit:
        return Verdict(claim.fact)
    if total := total_that_is_meant(claim, fit):
        return Verdict(None, "label", f"{fit.own.name}; {total.name}")
    if fit.is_good:
        verdict = _verdict(_explained_by([Match(fit.own, "a copy", 1, fit)], search))
    elif search.cells and (backer := _independent_backer(claim, context)):
        return Verdict(Worked(claim.figure.size, backer.label))
    else:
        verdict = judge_worked_out(search)
    if isinstance(fit.own, Fact) and verdict.fact == fit.own and is_misnamed(claim, fit.own, context):
        return Verdict(None, "label", fit.own.name)
    return verdict


def judge_worked_out(search: FigureSearch) -> Verdict:
    claim, context = search.claim, search.context
    verdict = _verdict([*_explained_by(search.matches(), search), *_without_fact(search)])
    if verdict.fault and is_in_a_name(claim, context):
        return Verdict()
    if verdict.fault == NO_SOURCE and (earlier := _repeated(search)):
        return Verdict(earlier)
    is_likely = search.has_support() or (search.copy_fit and search.copy_fit.is_good)
    if verdict.fact in search.facts and not is_likely and may_be_no_claim(claim, context):
        return verdict._replace(fact=None)  # the trace should not show a coincidence as its source
    return verdict


def _repeated(search: FigureSearch) -> Fact | Worked | None:
    """Return the fact of the same figure, if the answer has rightly stated it before."""
    token = search.claim.token
    earlier = [each for each in search.neighbours.figures if each.claim.token.start < token.start]
    return next((each.fact for each in earlier if each.claim.token.text == token.text), None)


def _explained_by(matches: Iterable[Match], search: FigureSearch) -> list[Explanation]:
    neighbours = search.context.neighbours(search.claim)  # some have been judged since the search
    return [each for match in matches for each in right_or_mixed_up(search.claim, match, neighbours, search.cells)]


def _without_fact(search: FigureSearch) -> list[Explanation]:
    """Return the explanations that need no fact: a slip, and any excuse."""
    claim, context = search.claim, search.context
    excuses = []
    if may_be_no_claim(claim, context):
        excuses = [no_claim(claim)]
        if is_limit(claim) or claim.form == "year" or counts_rows(claim, context):
            return excuses
    else:
        backer = next(context.texts.backers(claim.figure), None)
        if backer and may_be_wording(claim, has_cells=search.copy_fit is not None):
            return [Explanation((), "", Worked(claim.figure.size, backer.label))]
    return [*excuses, slip(claim, search.weighed, search.neighbours, has_wrong_scale(claim, context))]


def _verdict(explanations: list[Explanation]) -> Verdict:
    weighed = weigh(explanations, "verdict")
    right = sum(chance for chance, each in weighed if not each.fault)
    doubts = [(chance / LEAST_ODDS[each.fault], each) for chance, each in weighed if each.fault]
    if sum(doubt for doubt, _ in doubts) <= right:
        facts = [each.fact for _, each in weighed if each.fact and not each.fault]
        return Verdict(_plainest(facts), explanations=explanations)
    _, wrong = max(doubts, key=itemgetter(0))
    cells = f"{wrong.fact.name}; {wrong.meant.name}" if wrong.fact and wrong.meant else ""
    return Verdict(None, wrong.fault, cells, explanations)


def _plainest(facts: list[Fact | Worked]) -> Fact | Worked | None:
    """Return the likeliest fact, unless it is free arithmetic that only gives back a copied number."""
    if not facts:
        return None
    likeliest = facts[0]
    if isinstance(likeliest, Fact):
        return likeliest
    return next((each for each in facts if each.is_copy and isclose(each.value, likeliest.value)), likeliest)


def _independent_backer(claim: Claim, context: Context) -> Source | None:
    """Return a text that has a cell's value too. An earlier turn, a preview or a report only repeats the rows."""
    source = prose_backer(claim, context)
    if source and (source.label == "request" or (source.is_result and not source.queries)):
        return source
    return None
