"""The labels of one dimension that a claim may be about."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.mentions import BASELINE_PLACES, IN_CLAUSE, Mention
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.answer.tokens import Sentence
from core.checks.figures.model import AGREES, Features, one_of
from core.checks.figures.readings.label_groups import label_groups
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.tables import Dimension
from core.checks.figures.vocabulary import listed, phrase_of

Group = frozenset[str]

MAX_MENTIONS = 8
MAX_ADJACENT = 5  # characters between a label and a claim, as in "41,250 for North"
MAX_GUESSED = 14  # labels that are tried although nothing names them
GUESSED_AT_EACH_END = 3  # if there are more labels than that
_SHARED_CUES = {"total", "rank", "period", "afterwards", "earlier afterwards"}
_GENERAL_CUES = _SHARED_CUES | {"average", "share", "unnamed", "pronoun", "earlier total", "earlier unnamed"}
_TIME_CUES = _SHARED_CUES | {"present", "earlier period", "earlier present"}
_PREPOSITION = re.compile(r"\b(?:at|in|for|with|among) (?:the )?\Z")
_NO_PLACE = -2  # of a label that the dimension lacks; it is next to no other place


class Named(NamedTuple):
    """The labels of one dimension that two whole texts name, each in order."""

    in_answer: list[str]
    in_request: list[str]


class LabelChoices:
    """`subjects` maps each group of labels that the claim may be about to its features."""

    def __init__(self, claim: Claim, dimension: Dimension, neighbours: Neighbours, named: Named) -> None:
        self.claim, self.dimension, self.named = claim, dimension, named
        self.what = "period" if dimension.is_time else "label"
        self.mentions = claim.mentions(dimension)[:MAX_MENTIONS]
        self.scope = _scope(self.mentions[0]) if self.mentions else "nowhere"
        self.mark = AGREES if self.scope == "in the clause" else ""  # for the hints that a name overrules
        self.cues = [cue for cue in claim.cues if cue in _GENERAL_CUES]
        self.stated = self._stated(neighbours)
        self._first_stated = _first_stated(dimension, neighbours)
        self.subjects: dict[Group, Features] = {}
        for labels, features in self._subjects():
            if labels and labels not in self.subjects:
                by_role = self.stated.get(labels, {})
                prominent = (f"{self.mark}{each}, others {self.scope}" for each in self.prominence(labels))
                self.subjects[labels] = (*features, *chain.from_iterable(by_role.values()), *prominent)

    def of(self, labels: Group) -> Features:
        """Return the features of some labels as the subject, whether or not they are among the choices."""
        if labels not in self.subjects and len(labels) == 1:
            return self._unnamed(min(labels))
        return self.subjects.get(labels, ("another group",))

    def stated_places(self, labels: Group) -> Features:
        """Return only the features that say where the nearest figures about some labels stand."""
        return tuple(features[0] for features in self.stated.get(labels, {}).values())

    def prominence(self, labels: Group) -> Iterator[str]:
        """Yield the signs that the text is about some labels, which it then need not name again."""
        sentence = self.claim.sentence
        if labels == _first_named(self.dimension, sentence):
            yield f"{self.what} opens its sentence"
        if sentence.previous and labels == _first_named(self.dimension, sentence.previous):
            yield f"{self.what} opens the sentence before"
        if labels == self._first_stated:
            yield f"{self.what} is stated first"
        if labels == set(self.named.in_answer[:1]):
            yield f"{self.what} is named first"
        if labels == set(self.named.in_request[:1]):
            yield f"{self.what} is asked about first"
        elif labels <= set(self.named.in_request):
            yield f"{self.what} is asked about"
        if len(labels) == 1 and any(listed("references").find(phrase_of(min(labels)))):
            yield f"{self.what} is a reference"

    def may_be_ranked(self, labels: Group) -> bool:
        """Whether a name or a figure near the claim is about these labels or, failing names, the request is."""
        places = {mention.place for mention in self.mentions if labels <= mention.labels}
        is_only_baseline = places and places <= set(BASELINE_PLACES)  # "second, behind North"
        if is_only_baseline and not self.claim.token.is_baseline:
            return False
        is_asked_about = labels == set(self.named.in_request[:1]) and not self.mentions
        return bool(places) or labels in self.stated or is_asked_about

    def _stated(self, neighbours: Neighbours) -> dict[Group, dict[str, Features]]:
        """Return the features of the nearest figure that has some labels as its subject, and as its baseline."""
        found: dict[Group, dict[str, Features]] = defaultdict(dict)
        for neighbour, fact in neighbours.in_tables:
            for role, labels in zip(("subject", "baseline"), _labels_of(fact, self.dimension), strict=False):
                told = f"{self.mark}{self.what} is {role} of a figure"
                features: Features = (
                    f"{told}: {neighbour.place}",
                    f"{told}, others {self.scope}",
                    f"{told}, {self.claim.stance}",
                )
                features += tuple(f"{told}, with {cue}" for cue in self.cues if "unnamed" in cue)  # "ranged from"
                if neighbour.place != "elsewhere" or not self.mentions:
                    found[labels].setdefault(role, features)
        return dict(found)

    def _subjects(self) -> Iterator[tuple[Group, Features]]:
        labels = self.dimension.labels
        for mention in self.mentions:
            yield from self._named(mention)
        features = [f"every {self.what}, others {self.scope}", *(f"every {self.what}, with {cue}" for cue in self.cues)]
        yield frozenset(labels), tuple(features)
        if len(labels) > MAX_GUESSED:
            labels = [*labels[:GUESSED_AT_EACH_END], *labels[-GUESSED_AT_EACH_END:]]
        for label in labels:
            yield frozenset([label]), self._unnamed(label)
        yield from self._groups()
        yield from ((group, self.of(group)) for group in self.stated)

    def _named(self, mention: Mention) -> Iterator[tuple[Group, Features]]:
        features: Features = (f"{self.what} {mention.place}", f"{self.what} {_scope(mention)}, {self.claim.stance}")
        if mention is not self.mentions[0]:
            features += (f"{self.what} past one {self.scope}",)
        if mention.place in IN_CLAUSE and mention.token.gap_to(self.claim.token) <= MAX_ADJACENT:
            features += (f"{self.what} adjacent, {mention.place}",)
        if self.follows_preposition(mention):
            features += (f"{self.what} after a preposition",)
        if mention.place == "previous sentence" and self.scope != "in the clause":
            features += (f"{self.what} carried over, others {self.scope}",)
        if mention.place not in IN_CLAUSE:
            features += tuple(f"{self.what} outside the clause, with {cue}" for cue in self.cues)
            features += tuple(self._openers(mention))
        if mention.place not in IN_CLAUSE and self.dimension.is_time and len(mention.labels) == 1:
            features += (f"{self.mark}{self.position(min(mention.labels))} outside the clause, {self.claim.stance}",)
        yield mention.labels, (*features, "a whole list") if len(mention.labels) > 1 else features
        for label in sorted(mention.labels):
            yield frozenset([label]), (*features, "one of a list")

    def follows_preposition(self, mention: Mention) -> bool:
        """Whether a label after the claim says where it holds, as in "more at the weekend"."""
        between = self.claim.answer[self.claim.token.end : mention.token.start]
        return mention.place == "after" and bool(_PREPOSITION.search(between))

    def _openers(self, mention: Mention) -> Iterator[str]:
        """Say what opens the later of two neighbouring clauses, since "to" binds them closer than "but"."""
        if mention.place in ("earlier", "further back", "as earlier baseline"):
            yield f"{self.what} {mention.place}, before {self.claim.token.opener}"
        elif mention.place in ("in the next clause", "as next baseline"):
            yield f"{self.what} {mention.place}, after {mention.token.opener}"

    def _unnamed(self, label: str) -> Features:
        position = self.position(label)
        features = [f"{self.mark}unnamed {position}", f"{self.mark}unnamed {position}, {self.claim.stance}"]
        features += [f"unnamed {self.what}, others {self.scope}", *one_of(len(self.dimension.labels), "guessed label")]
        if self.dimension.is_time:
            features += [self.mark + each for each in self._unnamed_period(label, position)]
        else:
            features += [f"unnamed label, with {cue}" for cue in self.cues]
            may_have_other_name = label not in self.named.in_answer and self.scope != "in the clause"
            if may_have_other_name:
                words = "unknown words" if self.claim.unknown_words else "no unknown words"
                features.append(f"label never named, {words}, others {self.scope}")
        return tuple(features)

    def _unnamed_period(self, label: str, position: str) -> Iterator[str]:
        """Yield the words of time around the claim, and whether a period is next to the nearest one that is named."""
        cues = [cue for cue in self.claim.cues if cue in _TIME_CUES]
        yield from (f"unnamed {position}, with {cue}" for cue in cues)
        places = self.dimension.places
        named = self.mentions[0].labels if self.mentions else frozenset()
        distances = {places.get(label, _NO_PLACE) - places[each] for each in named if each in places}
        for distance, side in ((1, "after"), (-1, "before")):
            if distance in distances:
                yield f"period {side} the named"
                yield f"period {side} the named, {self.claim.stance}"
                yield from (f"period {side} the named, with {cue}" for cue in cues)

    def position(self, label: str) -> str:
        """Say where a label is in its dimension, as in "last period"."""
        place, last = self.dimension.places.get(label, _NO_PLACE), len(self.dimension.labels) - 1
        if place == last:
            return f"last {self.what}"
        if place == last - 1 and self.dimension.is_time:
            return f"last but one {self.what}"
        return f"first {self.what}" if place == 0 else f"middle {self.what}"

    def _groups(self) -> Iterator[tuple[Group, Features]]:
        """Yield the sets of labels that an answer may add up."""
        shared = (f"group, others {self.scope}", *(f"group, with {cue}" for cue in self.cues))
        for labels, why in label_groups(self.dimension, self.mentions, self.claim.counts):
            if len(labels) > 1:
                features = (f"group: {why}", *shared)
                if len(labels) in self.claim.counts:
                    features += ("group of the size said",)
                yield frozenset(labels), features


def _scope(mention: Mention) -> str:
    """Say roughly where a label is named."""
    if mention.place in IN_CLAUSE:
        return "as a baseline" if mention.place == "as baseline" else "in the clause"
    return "inherited" if mention.place in ("earlier", "in the title", "in the heading") else "further off"


def _labels_of(fact: Fact, dimension: Dimension) -> list[Group]:
    """Return the labels of a fact's subject, and those of its baseline if they differ."""
    table = fact.measure.table
    if dimension is table.periods:
        groups = [frozenset([column.period]) for column in fact.measure.columns[:2] if column.period]
    elif dimension in table.dimensions:
        groups = [dimension.labels_of(rows) for rows in (fact.rows, fact.baseline) if rows]
    else:
        groups = []
    return list(dict.fromkeys(groups))


def _first_named(dimension: Dimension, sentence: Sentence) -> set[str]:
    return next((token.labels[dimension] for token in sentence.tokens if dimension in token.labels), set())


def _first_stated(dimension: Dimension, neighbours: Neighbours) -> Group:
    """Return the labels of the first claim in the answer that is about one label."""
    for _, fact in sorted(neighbours.in_tables, key=lambda each: each[0].claim.token.start):
        groups = _labels_of(fact, dimension)
        if groups and len(groups[0]) == 1:
            return groups[0]
    return frozenset()
