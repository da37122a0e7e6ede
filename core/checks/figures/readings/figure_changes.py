"""The changes that the figures near a direction show with no table, as in "rose from 900 to 1,200"."""

from collections.abc import Iterator
from itertools import permutations

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbour, Neighbours
from core.checks.figures.answer.stated import Stated
from core.checks.figures.answer.tokens import SIGNS, Token
from core.checks.figures.context import Context
from core.checks.figures.model import Features
from core.checks.figures.readings.copied import prose_copies
from core.checks.figures.readings.operands import unrounded
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.prose import ProseNumber, best_named_numbers
from core.checks.figures.vocabulary import telling_words, topics

Change = tuple[Fact | Worked, Features]  # a signed value, and the features of reading a direction as its sign

MAX_FIGURES = 6  # of the sentence, which are compared with one another
MAX_CLAUSES_AWAY = 3  # greater distances have the same feature
MAX_COMPARED_RATIO = 50  # figures that differ more in size are not compared
MIN_LIKE_RATIO, MAX_LIKE_RATIO = 0.3, 3  # of two figures of like sizes


def changes_between_figures(claim: Claim, neighbours: Neighbours) -> Iterator[Change]:
    """Yield the differences between the figures of the sentence, and between the operands of those."""
    in_sentence = [each for each in neighbours.figures if each.is_in_sentence][:MAX_FIGURES]
    near = [each for each in in_sentence if "contrast" not in _roles_between(claim, each.claim.token)]
    yield from _between_pairs(claim, near)
    if len(near) == 1:  # "That is less than 900"
        yield from _with_last_sentence(near[0], neighbours)
    for each in near:
        fact = each.fact
        if isinstance(fact, Worked) and fact.operation in ("difference", "growth"):
            for operands in (fact.operands, fact.operands[::-1]):
                yield Worked(operands[0] - operands[1], fact.source, "difference", operands), ("operands of a figure",)


def _between_pairs(claim: Claim, figures: list[Neighbour]) -> Iterator[Change]:
    # A figure beside a direction is the size of a change, and not its start or end.
    figures = [each for each in figures if not each.claim.is_beside_direction]
    if claim.form == "sign":
        figures = [each for each in figures if not isinstance(each.fact, Fact)]
    for first, second in permutations(figures, 2):
        if _are_comparable(first.claim.figure, second.claim.figure):
            features = (
                f"two figures as {claim.form}",
                f"two figures {_likeness(first, second)}",
                *pair_features(claim, first.claim, second.claim),
            )
            yield _difference(first, second), features


def _with_last_sentence(figure: Neighbour, neighbours: Neighbours) -> Iterator[Change]:
    earlier = [each for each in neighbours.figures if each.place == "last sentence"][:MAX_FIGURES]
    for other in earlier:
        if figure.claim.is_beside_direction or not _are_comparable(figure.claim.figure, other.claim.figure):
            continue
        first, second = (other, figure) if figure.claim.token.is_baseline else (figure, other)
        name = "a figure and one of the last sentence"
        yield _difference(first, second), (f"{name}, {figure.claim.stance}", f"{name}, {_likeness(first, second)}")


def _difference(first: Neighbour, second: Neighbour) -> Worked:
    value = signed_size(first.claim) - signed_size(second.claim)
    return Worked(value, first.fact.source, "difference", (unrounded(first), unrounded(second)))


def _are_comparable(first: Stated, second: Stated) -> bool:
    small, large = sorted((first.size, second.size))
    return first.is_percent == second.is_percent and (large <= MAX_COMPARED_RATIO * small or not small)


def pair_features(claim: Claim, first: Claim, second: Claim) -> Iterator[str]:
    yield f"two figures, {first.stance} and {second.stance}, as {claim.form}"
    order = "in order" if first.figure.start < second.figure.start else "in reverse"
    yield f"two figures {order}, {side_of(claim, first)} and {side_of(claim, second)}, as {claim.form}"
    ratio = abs(signed_size(first) / (signed_size(second) or 1))
    yield "two figures of like sizes" if MIN_LIKE_RATIO < ratio < MAX_LIKE_RATIO else "two figures of unlike sizes"
    nearest = min(first.token, second.token, key=claim.token.gap_to)
    clauses = min(MAX_CLAUSES_AWAY, abs(nearest.clause - claim.token.clause))
    yield f"two figures, {clauses} clauses away"
    yield f"two figures, {clauses} clauses away, {first.stance} and {second.stance}"
    between = _roles_between(claim, nearest)
    if between & SIGNS.keys():
        yield "two figures, past another direction"
    if "figure" in between:
        yield "two figures, past another figure"


def _likeness(first: Neighbour, second: Neighbour) -> str:
    if isinstance(first.fact, Fact) and isinstance(second.fact, Fact):
        is_same = (first.fact.measure, first.fact.step) == (second.fact.measure, second.fact.step)
        return "of one measure" if is_same else "of two measures"
    return "of one unit" if first.claim.figure.unit == second.claim.figure.unit else "of two units"


def changes_between_numbers(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Change]:
    """Yield the differences between the numbers in prose that the sentence names or states, and those next to them."""
    sides = words_by_side(claim)
    stated = {each.fact for each in neighbours.figures if each.is_in_sentence}
    subjects = best_named_numbers(context.prose, sides["before"])
    subjects += [each for each in context.prose if each.fact in stated and each not in subjects]
    named = best_named_numbers(context.prose, sides["after"])[:MAX_FIGURES]
    for subject in subjects[:MAX_FIGURES]:
        for other, how in _baselines_of(subject, named, context.prose).items():
            if not other.is_like(subject) or {subject.fact, other.fact} <= stated:
                continue
            features = [f"two numbers as {claim.form}", f"two numbers, the baseline is {how}"]
            features += [f"two numbers, the baseline follows {role}" for role in other.around.roles]
            operands = subject.value, other.value
            yield Worked(subject.value - other.value, subject.source.label, "difference", operands), tuple(features)


def _baselines_of(subject: ProseNumber, named: list[ProseNumber], numbers: list[ProseNumber]) -> dict[ProseNumber, str]:
    """Return the numbers that a subject may be compared with, each with the reason."""
    reasons = {subject.place - 1: "the number before", subject.place + 1: "the next number"}
    found = {each: reasons[each.place] for each in numbers if each.source is subject.source and each.place in reasons}
    return found | dict.fromkeys(named, "named")


def words_by_side(claim: Claim) -> dict[str, frozenset[str]]:
    """Return the words that may name a direction's subject, which stand before it, and its baseline."""
    start, end = claim.span
    turn = min(each.start for each in (claim.token, *claim.clause) if each.is_baseline or each is claim.token)
    following = claim.sentence.clause(claim.token.clause + 1)
    if following and following[0].role == "baseline":
        end = next((each.start for each in claim.sentence.clause(claim.token.clause + 2)), claim.sentence.end)
    return {"before": telling_words(claim.answer[start:turn]), "after": telling_words(claim.answer[turn:end])}


def changes_in_prose(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Change]:
    """Yield the direction that a prose result gives to a figure of the clause."""
    for each in neighbours.figures:
        if each.place not in ("itself", "clause") or each.fact.operation:
            continue
        copies = prose_copies(each.claim, context)
        if len({number.way for number in copies}) == 1:
            origin = f"the result has {copies[0].origin}"
            fact = Worked(copies[0].way * abs(each.fact.value), each.fact.source)
            yield fact, (origin, f"{origin}, as {claim.form}")


def profits(claim: Claim, neighbours: Neighbours) -> Iterator[Change]:
    """Yield the figures beside a word such as "loss" that a result calls a profit, or that are left of a sum."""
    if claim.form != "balance":
        return
    for each in neighbours.figures:
        if each.place == "clause" and ("profit" in topics(each.fact.name) or each.fact.operation == "remainder"):
            yield each.fact, ("a profit beside it",)


def signed_size(claim: Claim) -> float:
    return (claim.figure.sign or 1) * claim.figure.size


def side_of(claim: Claim, figure: Claim) -> str:
    return "before" if figure.token.start < claim.token.start else "after"


def _roles_between(claim: Claim, token: Token) -> set[str]:
    return {each.role for each in claim.sentence.between(claim.token, token)}
