"""The groups of a dimension's labels that an answer may add up or compare as one."""

from collections.abc import Iterator

from core.checks.figures.answer.mentions import IN_CLAUSE, IN_SENTENCE, PLACES, Mention
from core.checks.figures.results.tables import Dimension

MAX_WITH_REST = 28  # labels, among which "all the others" is tried as a group
GROUP_SIZES = (2, 3, 4, 5, 6, 7, 10)


def label_groups(dimension: Dimension, mentions: list[Mention], counts: set[int]) -> Iterator[tuple[list[str], str]]:
    """Yield groups of labels, each with the reason to try it."""
    labels = dimension.labels
    for where, places in (("the clause", IN_CLAUSE), ("the sentence", IN_SENTENCE), ("the paragraph", PLACES)):
        named = _labels_named_in(places, mentions)
        indexes = sorted(dimension.places[label] for label in named & dimension.places.keys())
        yield [labels[index] for index in indexes], f"named in {where}"
        if dimension.is_time:
            yield from _period_ranges(labels, indexes, counts)
        if indexes and len(labels) <= MAX_WITH_REST:
            yield [label for label in labels if label not in named], "the rest"
    yield sorted(_labels_named_in(("previous sentence",), mentions) & dimension.places.keys()), "named just before"
    for size in (*GROUP_SIZES, len(labels) - 1):
        yield labels[:size], "the first few"
        yield labels[-size:], "the last few"


def _labels_named_in(places: tuple[str, ...], mentions: list[Mention]) -> set[str]:
    return {label for each in mentions if each.place in places for label in each.labels}


def _period_ranges(periods: list[str], named: list[int], counts: set[int]) -> Iterator[tuple[list[str], str]]:
    """Yield the periods between two named ones, or those that start or end at one, as in "three months to May"."""
    if len(named) == 2:
        yield periods[named[0] : named[1] + 1], "range of periods"
    elif len(named) == 1:
        index = named[0]
        for count in counts:
            yield periods[max(0, index + 1 - count) : index + 1], "periods up to the named"
            yield periods[index : index + count], "periods from the named"
