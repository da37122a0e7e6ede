"""The labels of one dimension that a claim may compare its subject with."""

from collections.abc import Iterator
from typing import NamedTuple

from core.checks.figures.answer.cues import BASELINE_CUES
from core.checks.figures.answer.mentions import BASELINE_PLACES
from core.checks.figures.model import Features, one_of
from core.checks.figures.readings.label_choices import Group, LabelChoices
from core.checks.figures.readings.label_groups import MAX_WITH_REST
from core.checks.figures.results.tables import Dimension

MAX_GUESSED = 7  # labels that are all tried although nothing names them


class Baseline(NamedTuple):
    labels: Group
    relation: str  # "all", "earlier", "later" or "other"
    features: Features


def baselines(choices: LabelChoices, subject: Group) -> Iterator[Baseline]:
    labels = choices.dimension.labels
    if len(subject) >= len(labels):
        return
    is_given = any(each.place in BASELINE_PLACES for each in choices.mentions)
    given = "another is named" if is_given else "none is named"
    yield Baseline(frozenset(labels), "all", (f"against every {choices.what}", f"against all, {given}"))
    seen = set()
    for others, features in _candidates(choices, subject, given):
        if others and others.isdisjoint(subject) and others not in seen:
            seen.add(others)
            relation, order = _relation(choices, subject, others)
            stated = (f"baseline {each}" for each in choices.stated_places(others))
            features += tuple(f"baseline {each}, {given}" for each in choices.prominence(others))
            yield Baseline(others, relation, (*features, order, *stated, *_year_features(choices, subject, others)))


def _candidates(choices: LabelChoices, subject: Group, given: str) -> Iterator[tuple[Group, Features]]:
    """Yield the groups that may be the baseline. `given` says whether the claim names one."""
    labels = choices.dimension.labels
    cued = [f"baseline is named, with {cue}" for cue in choices.cues if "afterwards" in cue]
    is_named = _direction_names_baseline(choices)
    for mention in choices.mentions:
        place = "after a preposition" if choices.follows_preposition(mention) else mention.place
        if not is_named or place in BASELINE_PLACES:
            yield mention.labels - subject, (f"baseline {choices.what} {place}", *cued)
    if is_named:
        yield from _named_together(choices, subject)
        return
    first = _first_place(choices.dimension, subject)
    if len(subject) == 1:
        yield from _guessed(choices, first, given)
    for group in choices.stated:
        yield group, ("baseline only stated",)
    if first >= len(subject):
        yield frozenset(labels[first - len(subject) : first]), ("baseline is the group before",)
    if len(labels) <= MAX_WITH_REST:
        yield frozenset(labels) - subject, (f"baseline is the rest, {given}",)


def _named_together(choices: LabelChoices, subject: Group) -> Iterator[tuple[Group, Features]]:
    """Yield the labels that follow a direction, for "more than East (26,400) and South (18,730) combined"."""
    later = [each for each in choices.mentions if each.place in (*BASELINE_PLACES, "in the next clause", "later")]
    yield frozenset(label for each in later for label in each.labels) - subject, ("baseline is all that follow",)


def _direction_names_baseline(choices: LabelChoices) -> bool:
    """Whether a direction's baseline is named with no comma before it, as in "fell from 900 in May"."""
    claim = choices.claim
    if claim.kind != "direction":
        return False
    for mention in choices.mentions:
        if mention.place in BASELINE_PLACES:
            between = claim.sentence.between(claim.token, mention.token)
            if all(token.role != "comma" for token in between):
                return True
    return False


def _guessed(choices: LabelChoices, place: int, given: str) -> Iterator[tuple[Group, Features]]:
    """Yield single labels. Of many, only the first, the last and those next to the subject's place are tried."""
    labels = tried = choices.dimension.labels
    if len(labels) > MAX_GUESSED:
        tried = [labels[0], *labels[max(0, place - 1) : place + 2], labels[-1]]
    for label in tried:
        position = f"baseline is {choices.position(label)}"
        features = [f"baseline {choices.what} unnamed, {given}", position]
        if choices.dimension.is_time:
            features += [f"{position}, {each}" for each in (choices.scope, *choices.cues)]
        yield frozenset([label]), (*features, *one_of(len(labels) - 1, "guessed baseline"))


def _relation(choices: LabelChoices, subject: Group, others: Group) -> tuple[str, str]:
    """Return how a baseline is related to the subject, roughly and then as a feature."""
    dimension = choices.dimension
    distance = _first_place(dimension, subject) - _first_place(dimension, others)
    places = BASELINE_PLACES if choices.claim.form == "comparison" else ("as baseline",)
    if any(each.place in places and each.labels == others for each in choices.mentions):
        relation = "earlier" if dimension.is_time and distance >= 0 else "other"
        return relation, "baseline is named as such"
    if not dimension.is_time:
        row = {1: "the row above", -1: "the row below"}.get(distance, "another row")
        return "other", f"baseline is {row}"
    if distance < 0:
        return "later", "baseline is a later period"
    period = "the period before" if distance == len(others) else "an earlier period"
    return "earlier", f"baseline is {period}"


def _year_features(choices: LabelChoices, subject: Group, others: Group) -> Iterator[str]:
    """Say whether a baseline is a year earlier, where a word such as 同比 or 环比 shows whether it should be."""
    periods = choices.dimension.periods
    if min(subject) in periods and min(others) in periods:
        gap = "a year" if periods[min(others)].is_year_before(periods[min(subject)]) else "no year"
        yield from (f"baseline {gap} earlier, with {cue}" for cue in choices.claim.cues if cue in BASELINE_CUES)


def _first_place(dimension: Dimension, labels: Group) -> int:
    return min(dimension.places.get(label, 0) for label in labels)
