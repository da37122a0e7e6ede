"""The readings of a rank where no table holds the values: among the answer's figures, or a document's numbers."""

from collections.abc import Iterator
from itertools import islice

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbour, Neighbours, place_of
from core.checks.figures.answer.tokens import ENDS
from core.checks.figures.context import Context
from core.checks.figures.model import Reading
from core.checks.figures.readings.figure_changes import signed_size
from core.checks.figures.readings.rank_places import MAX_COUNTED_RIVALS, Standing, claimed_places, each_order, end_word
from core.checks.figures.results.facts import Worked
from core.checks.figures.results.prose import ProseNumber, best_named_numbers

MAX_SUBJECTS = 6  # figures that the rank may be about
MAX_RIVAL_RATIO = 5  # a figure that is so many times larger or smaller may be of something else


def ranks_among_figures(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Reading]:
    """Yield the readings that rank a figure from prose against the answer's others like it."""
    figures = [each for each in neighbours.figures if isinstance(each.fact, Worked)]
    for subject, hints in islice(_subject_figures(claim, figures), MAX_SUBJECTS):
        for which, group in _rival_figures(subject, figures).items():
            values = {str(each.token.start): signed_size(each) for each in group}
            if len(values) < 2:
                continue
            claimed = "an end" if end_word(claim).role in ENDS else "a place"
            features = [*hints, f"among {which} figures, for {claimed}", f"among figures as {subject.claim.form}"]
            features.append(f"among {min(MAX_COUNTED_RIVALS, len(values))} figures")
            standing = Standing(values, frozenset([str(subject.claim.token.start)]), subject.fact)
            yield from each_order(claim, context, standing, claimed_places(claim), features)


def ranks_in_prose(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Reading]:
    """Yield the readings that rank a number of a document against the others in its unit."""
    if "rate" in claim.roles:
        return  # "cheapest per gram" ranks what the document does not give
    numbers = [each for each in context.prose if each.source.is_result]
    named = best_named_numbers(numbers, claim.words)
    near = {each.fact: each.place for each in reversed(neighbours.figures) if each.is_in_sentence}
    subjects = dict.fromkeys([*named, *(each for each in numbers if each.fact in near)])
    for subject in islice(subjects, MAX_SUBJECTS):
        hints = ["among numbers, unnamed"]
        if subject in named:
            hints = ["among numbers, the one named" if len(named) == 1 else "among numbers, one of those named"]
        if subject in named or not named:
            hints.append(f"among numbers, stated: {near.get(subject.fact, 'nowhere')}")
        for where, group in _rival_numbers(subject, numbers).items():
            values = {str(each.place): each.value for each in group}
            standing = Standing(values, frozenset([str(subject.place)]), subject.fact)
            features = [*hints, f"among {min(MAX_COUNTED_RIVALS, len(values))} numbers of its {where}"]
            yield from each_order(claim, context, standing, claimed_places(claim), features)


def _rival_numbers(subject: ProseNumber, numbers: list[ProseNumber]) -> dict[str, list[ProseNumber]]:
    """Return the numbers in the subject's unit that its text has, and that its sentence has, if there are several."""
    alike = [each for each in numbers if each.source is subject.source and each.is_like(subject)]
    groups = {"text": alike, "sentence": [each for each in alike if each.sentence == subject.sentence]}
    return {where: group for where, group in groups.items() if len(group) > 1}


def _subject_figures(claim: Claim, figures: list[Neighbour]) -> Iterator[tuple[Neighbour, list[str]]]:
    """Yield the figures that follow the rank or share words with its clause, each with its features."""
    shared = [len(claim.words & each.claim.words) for each in figures]
    for at, figure in enumerate(figures):
        features = [f"among figures: {figure.place}"]
        if at == 0:
            features.append("among figures, the nearest")
        if figure.place != "clause" and shared[at]:
            features.append("among figures, the best named" if shared[at] == max(shared) else "among figures, named")
        if shared[at] or figure.place in ("clause", "next clause", "last clause"):
            yield figure, features


def _rival_figures(subject: Neighbour, figures: list[Neighbour]) -> dict[str, list[Claim]]:
    """Return groups of the figures with the subject's source and unit. A total is mostly given before its parts."""
    own = subject.claim
    form = own.figure.is_percent, own.figure.unit
    figures = [each for each in figures if each.fact.source == subject.fact.source]
    alike = [each.claim for each in figures if (each.claim.figure.is_percent, each.claim.figure.unit) == form]
    later = [each for each in alike if each.token.start >= own.token.start]
    listed = [each for each in alike if each is own or place_of(each, own) == "column"]
    in_sentence = [each for each in alike if each.sentence is own.sentence]
    size = own.figure.size
    like_sized = [each for each in later if size / MAX_RIVAL_RATIO < each.figure.size < size * MAX_RIVAL_RATIO]
    return {"all": alike, "later": later, "listed": listed, "the sentence's": in_sentence, "like": like_sized}
