"""Runs the parts of the figure check in order, and words its findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import MAX_EMAX, MIN_EMIN, localcontext

from core.checks.figures.answer.claims import Claim
from core.checks.figures.context import Context
from core.checks.figures.readings.copied import copied_from
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.texts import Source
from core.checks.figures.verdicts.figure_search import FigureSearch
from core.checks.figures.verdicts.figure_verdicts import judge_copy, judge_worked_out
from core.checks.figures.verdicts.verdict import NO_SOURCE, Verdict
from core.checks.figures.verdicts.word_verdicts import is_statement, judge_words
from core.domain.events import Figure

MAX_CHARACTERS = 2_000_000  # of all sources; beyond it the longest are read only in part
MAX_COPIED = 300  # figures that equal a cell or a number in prose, and have their labels tested. Any more pass
MAX_SEARCHED = 100  # figures that are worked out. Any more that are no cells count as unverified
MAX_WORDS = 100  # ranks, directions and bounds that are judged
MAX_QUOTE = 60  # characters
PUNCTUATION = " ,，.。;；:：()（）|—"  # that is stripped from the ends of a quote
PRECISION = 2100  # digits, enough for whatever the calculator gives


def check_figures(answer: str, sources: Sequence[Source]) -> list[Figure]:
    """Return each distinct figure with its source or its fault, and then each wrong rank and direction."""
    with localcontext(prec=PRECISION, Emax=MAX_EMAX, Emin=MIN_EMIN):
        verdicts = judge(Context(answer, _within_limit(sources)))
        return list(dict.fromkeys(_findings(verdicts)))


def judge(context: Context) -> dict[Claim, Verdict]:
    """Judge the figures first, because they show what the ranks and directions are about."""
    verdicts = _judge_figures([claim for claim in context.claims if claim.kind == "figure"], context)
    words = [claim for claim in context.claims if claim.kind != "figure" and is_statement(claim)]
    for claim in words[:MAX_WORDS]:
        verdicts[claim] = _settled(claim, judge_words(claim, context))
    return verdicts


def _judge_figures(figures: list[Claim], context: Context) -> dict[Claim, Verdict]:
    """Each figure helps to explain the others. So all get a first guess, the surest first, before any is judged."""
    for claim in figures:
        claim.fact = copied_from(claim, context)
    verdicts = {claim: _unjudged(claim) for claim in figures}
    copied = [claim for claim in figures if claim.fact][:MAX_COPIED]
    others = [claim for claim in figures if not claim.fact]
    searched = sorted(others, key=lambda claim: claim.figure.margin)[:MAX_SEARCHED]
    if len(figures) > 1:
        for claim in searched:
            FigureSearch(claim, context).guess_worked_out()
    return verdicts | _judge_copied(copied, context) | _judge_worked_out(searched, context)


def _judge_copied(claims: list[Claim], context: Context) -> dict[Claim, Verdict]:
    searches = [FigureSearch(claim, context) for claim in claims]
    for each in searches:
        each.guess_copy()
    return {each.claim: _settled(each.claim, judge_copy(each)) for each in searches}


def _judge_worked_out(claims: list[Claim], context: Context) -> dict[Claim, Verdict]:
    return {claim: _settled(claim, judge_worked_out(FigureSearch(claim, context))) for claim in claims}


def _unjudged(claim: Claim) -> Verdict:
    """Return the verdict on a figure beyond the limits."""
    return Verdict(claim.fact, "" if claim.fact or claim.figure.is_doubtful else NO_SOURCE)


def _settled(claim: Claim, verdict: Verdict) -> Verdict:
    """Record what the claim turned out to be about, for the claims that are judged after it."""
    claim.fact = verdict.fact
    return verdict


def _findings(verdicts: dict[Claim, Verdict]) -> Iterator[Figure]:
    for claim, verdict in verdicts.items():
        if claim.kind == "figure":
            yield from _figure_finding(claim, verdict)
        elif verdict.fault:
            start, end = claim.span
            quote = claim.answer[start:end].replace("*", "").strip(PUNCTUATION)
            yield Figure(quote[:MAX_QUOTE], "", verdict.fault, verdict.cells)


def _figure_finding(claim: Claim, verdict: Verdict) -> Iterator[Figure]:
    """Yield a figure's fault or its source. A doubtful figure is left out unless it is wrong or is a cell."""
    text, fact = claim.token.text, verdict.fact
    if verdict.fault:
        yield Figure(text, "", "" if verdict.fault == NO_SOURCE else verdict.fault, verdict.cells)
    elif isinstance(fact, Fact) and (fact.is_cell or not claim.figure.is_doubtful):
        yield Figure(text, fact.source, "", fact.name, fact.formula, fact.measure.columns[0].query)
    elif fact and not claim.figure.is_doubtful:
        yield Figure(text, fact.source, formula=fact.formula)


def _within_limit(sources: Sequence[Source]) -> Sequence[Source]:
    """Cut the longest sources to one length, so that all fit in MAX_CHARACTERS."""
    if sum(len(source.text) for source in sources) <= MAX_CHARACTERS:
        return sources
    room = longest = MAX_CHARACTERS
    for done, length in enumerate(sorted(len(source.text) for source in sources)):
        longest = room // (len(sources) - done)
        if length > longest:
            break
        room -= length
    return [replace(source, text=source.text[:longest]) for source in sources]
