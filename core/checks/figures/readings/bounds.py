"""The readings of the direction in a bound, such as "over 500", "under half" and "不到 1 万"."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import isclose, log

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.answer.stated import Stated, stated_figures
from core.checks.figures.context import Context, View
from core.checks.figures.model import Features, Reading, halvings, weigh
from core.checks.figures.readings.copied import is_in_named_row
from core.checks.figures.readings.figure_changes import MAX_FIGURES, pair_features
from core.checks.figures.readings.operands import unrounded
from core.checks.figures.readings.row_choices import MAX_COMPARED
from core.checks.figures.readings.table_readings import notation_of, table_readings, used_measures
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.vocabulary import roles_in

CHANCE_IF_UNKNOWN = 0.5  # that a bound is true, if the results do not show it
TOLERANCE = 0.0005  # of the bound. A value so near is on neither side
MAX_VALUES = 5  # of the tables, the likeliest
MIN_CHANCE = 0.005  # of such a value
MAX_PART = 300  # characters of a part of a sentence in prose, in which bounds are sought
_DISTANCES = {"very near": 0.03, "near": 0.1, "not far": 0.3}  # of a value from the bound, as a part of the bound

Excess = tuple[Worked, Features]  # of a value over the bound, and the features of reading the bound so


def bound_readings(claim: Claim, context: Context) -> list[Reading]:
    """A bound repeats one in prose, or is held against a value of a table, several rows or another figure."""
    neighbours = context.neighbours(claim)
    traits = _traits(claim, neighbours)
    found = [Reading(tuple(f"unknown, {each}" for each in traits), CHANCE_IF_UNKNOWN, None)]
    for fact, features in (*_in_prose(claim, context), *_held_against(claim, context, neighbours)):
        features += tuple(f"{features[0]}, {each}" for each in traits)
        found.append(Reading(features, fact.value * claim.figure.bound > 0, fact))
    return found


def _traits(claim: Claim, neighbours: Neighbours) -> Features:
    figure = claim.figure
    own = next((each for each in neighbours.figures if each.place == "itself"), None)
    is_exact = own is not None and isclose(unrounded(own), figure.size)
    words = claim.answer[figure.hedged.start : figure.start] + claim.answer[figure.end : figure.hedged.stop]
    word = words.strip(" *$€£¥").lower()
    form = "fraction" if figure.is_fraction else figure.form
    naming = "a column is named" if any(each.role == "topic" for each in claim.clause) else "no column is named"
    words_known = "unknown words" if claim.unknown_words else "no unknown word"
    return "a limit" if is_exact else "no limit", f"the word {word}", form, f"{naming}, {words_known}", *claim.cues


def _held_against(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Excess]:
    """Yield how far each value that may be meant is above the bound. The first feature names the kind of value."""
    found = [*_of_tables(claim, context, neighbours), *_of_figures(claim, neighbours)]
    for view in context.views(claim, neighbours):
        found += _of_each_row(claim, view, neighbours)
    tolerance = claim.figure.margin / 3 if claim.figure.is_precise else TOLERANCE  # 超18.7万 may be "over by"
    for excess, features in found:
        value, limit = excess.operands
        if not isclose(value, limit, rel_tol=tolerance):
            distance = next((name for name, most in _DISTANCES.items() if isclose(value, limit, rel_tol=most)), "far")
            yield excess, (*features, f"{features[0]}, {distance}")


def _of_tables(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[Excess]:
    """Yield the values that a plain figure in the bound's place would be likeliest to give."""
    if claim.figure.is_doubtful and not claim.figure.is_fraction:
        return  # "over two quarters"
    figure = replace(claim, kind="figure")
    others = Neighbours(figure, [each.claim for each in neighbours.all if each.place != "itself"])
    readings = [each for view in context.views(figure, others) for each in table_readings(figure, view, others)]
    for chance, reading in weigh(readings, "figure")[:MAX_VALUES]:
        fact = reading.fact
        if isinstance(fact, Fact) and chance > MIN_CHANCE:
            features = ["a table's value", f"a table's {fact.operation}", *halvings(chance, "unlikely value")]
            features.append("in the named row" if is_in_named_row(claim, fact) else "in no named row")
            yield _excess(claim, fact), tuple(features)


def _excess(claim: Claim, fact: Fact) -> Worked:
    """The bound is put on the scale that is nearest to the fact's, since 0.4 and 40 may both be 40%."""
    value = abs(fact.value)
    sizes = claim.spans(notation_of(fact.measure, fact.step)).sizes
    limit = min(sizes, key=lambda size: abs(log(size / value)) if size and value else 0)
    return Worked(value - limit, fact.source, "difference", (value, limit), fact.name)


def _of_each_row(claim: Claim, view: View, neighbours: Neighbours) -> Iterator[Excess]:
    """Yield the row that fits the bound least, for claims such as "the others are all above 90%"."""
    groups = [subject for subject in view.rows.subjects if len(subject.rows) > 1][:MAX_COMPARED]
    for measure in (*view.measures.columns, *used_measures(view, neighbours)):
        spans = claim.spans(measure.notation)
        for rows, _, features in groups:
            cells = [frozenset([row]) for row in rows]
            facts = [Fact(measure.value(cell) or 0, measure, cell) for cell in cells]
            if all(spans.are_near(fact.value) for fact in facts):
                least = min(facts, key=lambda fact: abs(fact.value) * claim.figure.bound)
                yield _excess(claim, least), ("each row", *features, *view.features.of(measure))


def _of_figures(claim: Claim, neighbours: Neighbours) -> Iterator[Excess]:
    """Yield the unrounded value of the bound's own figure, and the other figures of its sentence."""
    limit = claim.figure.size
    for other in [each for each in neighbours.figures if each.is_in_sentence][:MAX_FIGURES]:
        if other.claim.figure.is_percent != claim.figure.is_percent:
            continue
        features: Features = ("rounded", f"rounded {other.fact.operation}")
        if other.place != "itself":
            features = ("another figure", *pair_features(claim, other.claim, claim))
            if other.claim.token.gap_to(claim.token) <= len(claim.figure.hedged):
                features += ("another figure, just before",)
        value = unrounded(other)
        yield Worked(value - limit, other.fact.source, "difference", (value, limit), other.fact.name), features


def _in_prose(claim: Claim, context: Context) -> Iterator[Excess]:
    """Yield the bounds that the prose sets at the same number.

    After a rule of "no more than 23 kg", an answer may well speak of bags "over 23 kg", so denials must be alike.
    """
    figure = claim.figure
    parts = {number.text.strip(): number.source for number in context.prose if isclose(number.value, figure.size)}
    for text, source in islice(parts.items(), MAX_FIGURES):
        for each in _bounds_in(text):
            if isclose(each.size, figure.size) and each.is_denied == figure.is_denied:
                origin = "as in a result" if source.is_result else "as in the request"
                yield Worked(each.bound * figure.size, source.label, quote=text), (origin,)


def _bounds_in(text: str) -> list[Stated]:
    """Return the first few bounds of a text, unless other words there deny them or make them unsure."""
    bounds = [each for each in stated_figures(text[:MAX_PART], ()) if each.bound][:MAX_FIGURES]
    return [each for each in bounds if "unsure" not in roles_in(text[: each.hedged.start])]
