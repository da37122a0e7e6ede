"""Signs that a claim is about something that the results do not show."""

from collections.abc import Iterator

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.context import Context
from core.checks.figures.model import Reading
from core.checks.figures.readings.word_senses import sense_of
from core.checks.figures.results.facts import Fact
from core.checks.figures.vocabulary import phrase_of, section, topics

MAX_UNKNOWN_WORDS = 3  # greater counts have the same feature
_VAGUE_MEASURES = {"units", "points", "duration", "days"}  # as in "the biggest item" and "the high point"
_EXTREMES = {"peak", "least"}  # the vocabulary's names for maxima and minima


def is_name_of_column(claim: Claim, context: Context) -> bool:
    """Whether its word only names a column, as "leads" may, and as "peaked at 9" may name `max_temp`."""
    text = claim.token.text
    is_before_figure = any(each.figure and each.start > claim.token.start and not each.aside for each in claim.clause)
    if is_before_figure and topics(text) & context.column_topics & _EXTREMES:
        return True
    words = phrase_of(text)
    if len(words) != 1 or not text.isalpha() or not text.isascii():
        return False
    return any(words[0] in phrase_of(column.name) for table in context.tables for column in table.columns)


def is_about_another_measure(claim: Claim, context: Context) -> bool:
    """Whether its clause names only measures that no result has, and no figure shows what is meant."""
    if not context.tables or claim.sentence.figures:
        return False
    if any(column.merit == "unknown" for table in context.tables for column in table.columns):
        return False  # such a column may hold that measure under another name
    facts = [each.fact for each in context.neighbours(claim).figures]
    if any(isinstance(fact, Fact) and len(fact.measure.columns) > 1 for fact in facts):
        return False  # the answer has worked such a measure out
    said = topics(claim.unlabelled)
    others = said.intersection(section("measures")) - context.row_topics - context.asked - _VAGUE_MEASURES
    return bool(others) and said.isdisjoint(context.column_topics)


def unknown_reading(claim: Claim, context: Context, neighbours: Neighbours, chance: float) -> Reading:
    """Return the reading that a claim is about something that the results do not show. It is true by `chance`."""
    features = (*_unknown_subject(claim, context, neighbours), *_unknown_setting(claim, context, neighbours))
    return Reading(features, chance, None)


def _unknown_subject(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[str]:
    """Say which words, labels and figures show what the claim is about."""
    known = context.column_topics | context.row_topics
    count = min(MAX_UNKNOWN_WORDS, sum(topics(word).isdisjoint(known) for word in claim.unknown_words))
    mentions = [each for table in context.tables for each in claim.row_mentions(table)]
    label_place = min(mentions, key=lambda each: each.closeness).place if mentions else "nowhere"
    figures = [each.place for each in neighbours.figures if each.is_in_sentence]
    yield f"unknown {claim.form}, {sense_of(claim, claim.token)}"
    yield f"unknown {claim.form}, compared with {claim.compared_with}"
    yield f"unknown, {count} unknown words"
    yield f"unknown, labels {label_place}"
    yield f"unknown, figure: {figures[0]}" if figures else "unknown, figure: none"
    yield from (f"unknown, with {cue}" for cue in claim.cues)
    if claim.compared_with == "label" and any(each.labels and not each.is_baseline for each in claim.clause):
        yield "unknown, both sides are named"
    elif not claim.token.figure:
        yield f"unknown, the word {claim.token.text.lower()}"
    yield f"unknown, {claim.setting}"
    if context.tables and not count:
        yield f"unknown, no unknown word and labels {label_place}"
    figure = "a figure" if figures else "no figure"
    yield f"unknown, {count} unknown words and {figure}"


def _unknown_setting(claim: Claim, context: Context, neighbours: Neighbours) -> Iterator[str]:
    """Say whether the claim's clause names a column, and what kind of clause it is."""
    columns, said = context.column_topics, topics(claim.unlabelled)
    if said & columns:
        yield "unknown, a column is named"
    elif said.intersection(section("measures")) - context.row_topics:
        yield "unknown, another measure is named"
    if not any(table.columns for table in context.tables):
        yield "unknown, no table"
    if len({column.subject or column.name for table in context.tables for column in table.columns}) == 1:
        yield "unknown, one measure"
    if claim.is_advice:
        yield "unknown, in advice"
    yield from _column_word_features(claim, context)
    earlier = [each for each in claim.sentence.tokens if each.role == "afterwards" and each.start < claim.token.start]
    for token in (*claim.exceptions, *earlier):
        yield f"unknown, after {token.role}"
        yield f"unknown, after the word {token.text.lower()}"
    if any(each.place in ("itself", "clause") and each.fact.operands for each in neighbours.figures):
        yield "unknown, a worked-out figure in the clause"
    if claim.token.is_baseline:
        yield "unknown, in a baseline"


def _column_word_features(claim: Claim, context: Context) -> Iterator[str]:
    """Say whether its word may only name a column, as "peaked" may name `max_temp`."""
    word = claim.token
    columns = [column for table in context.tables for column in table.columns]
    if topics(word.text) & context.column_topics or any(word.text in column.name for column in columns):
        yield "unknown, the word is in a column's name"
        if any(each.figure and each.start > word.start for each in claim.clause):
            yield "unknown, the word is in a column's name, and a figure follows"


def unknown_figure(claim: Claim) -> Reading:
    """Return the reading that a figure is about something that the results do not show."""
    if claim.is_advice:
        setting = "advice"
    elif claim.figure.is_bound:
        setting = "a bound"
    else:
        setting = "a statement"
    roundness = "round" if claim.figure.is_round else "exact"
    layout = "in a list or table" if claim.sentence.block else "in prose"
    features = (
        f"unknown {claim.form}",
        f"unknown {roundness} in {setting}",
        f"unknown, {layout}",
        *(f"unknown, with {cue}" for cue in claim.cues),
    )
    return Reading(features, min(1, claim.figure.margin) / 2, None)
