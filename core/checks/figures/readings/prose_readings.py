"""The readings of a figure as a copy of a number in prose: in the request, a document or the calculator's result.

The figure's value takes no part in their features, so they show what its words alone call for.
"""

from collections.abc import Iterator
from heapq import nlargest

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.neighbours import Neighbours
from core.checks.figures.context import Context
from core.checks.figures.model import Reading
from core.checks.figures.results.prose import ProseNumber, Surroundings, best_named_numbers, surroundings
from core.checks.figures.vocabulary import Phrase, telling_words

MAX_NUMBERS = 30  # that are tried for one figure: its copies, and then those with the most of its words
MAX_SHARED_WORDS = 3  # that count as features, in each part of the answer


def prose_readings(
    claim: Claim, numbers: list[ProseNumber], copies: list[ProseNumber], context: Context, neighbours: Neighbours
) -> list[Reading]:
    """Return a reading of the figure as each of the likeliest numbers. `copies` are those that it equals."""
    if not numbers:
        return []
    scopes = _words_by_scope(claim)
    said = scopes["in the clause"] | scopes["earlier"]
    numbers = nlargest(MAX_NUMBERS, numbers, key=lambda each: (each in copies, len(each.words & said)))
    around = surroundings(claim.answer, claim.token.start, claim.token.end)
    stated = _stated_numbers(claim, context, neighbours)
    best = {scope: best_named_numbers(numbers, words) for scope, words in scopes.items()}
    best["in the sentence"] = best_named_numbers(numbers, said)
    found = []
    for number in numbers:
        features = (
            *_origin_features(claim, number, context),
            *_word_features(number.words, scopes, context),
            *_word_features(number.around.words, {"beside both": around.words}, context),
            *(f"in prose, a word of its lead {scope}" for scope, words in scopes.items() if words & number.lead_words),
            *(f"in prose, the best named {scope}" for scope, named in best.items() if named == [number]),
            *_adjacent_features(number.around, around),
            *_order_features(number, stated),
        )
        found.append(Reading(features, number in copies, number.fact))
    return found


def _origin_features(claim: Claim, number: ProseNumber, context: Context) -> Iterator[str]:
    """Pair the kind of text that a number is from with the figure's form and place."""
    origin = number.kind_of_source
    if number.is_calculated and number is context.prose[-1]:
        origin = "the last calculation"
    traits = [claim.form, claim.stance, *claim.cues]
    if claim.is_first_figure:
        traits.append("the first figure")
    if context.tables:
        traits.append("beside a table")
    yield f"in {origin}"
    traits += [f"the number after {role}" for role in number.around.roles]
    traits += [f"the number after {role}, {claim.stance}" for role in number.around.roles]
    yield from (f"in {origin}, {trait}" for trait in traits)
    if number.unit and claim.figure.unit:
        yield "in prose, the same unit" if number.unit == claim.figure.unit else "in prose, another unit"
    elif number.unit or claim.figure.unit:
        yield f"in {origin}, a unit on one side"


def _words_by_scope(claim: Claim) -> dict[str, frozenset[str]]:
    answer, sentence = claim.answer, claim.sentence
    start, end = claim.span
    above = [each for each in (*sentence.headings[:1], sentence.previous) if each]
    return {
        "before it": telling_words(answer[start : claim.token.start]),
        "in the clause": claim.words | telling_words(_header_of(claim)),
        "earlier": telling_words(answer[sentence.start : start]),
        "later": telling_words(answer[end : sentence.end]),
        "above": telling_words(" | ".join(answer[each.start : each.end] for each in above)),
    }


def _header_of(claim: Claim) -> str:
    cells = claim.sentence.header_text.strip().removeprefix("|").split("|")
    return "".join(cells[claim.token.clause : claim.token.clause + 1])


def _word_features(words: frozenset[str], scopes: dict[str, frozenset[str]], context: Context) -> Iterator[str]:
    """Say where the answer has a number's words. Those that stand by no other number tell the most."""
    for scope, said in scopes.items():
        shared = words & said
        if shared:
            amount = "all" if words <= said else "some"
            yield f"in prose, {amount} words {scope}"
        yield from [f"in prose, a word {scope}"] * min(MAX_SHARED_WORDS, len(shared))
        yield from [f"in prose, a rare word {scope}"] * min(MAX_SHARED_WORDS, len(shared & context.rare_words))
        words -= said
    if words:
        yield f"in prose, words that are not said {list(scopes)[-1]}"


def _adjacent_features(source: Surroundings, answer: Surroundings) -> Iterator[str]:
    """Say how many words directly before and after the number are the same in the answer."""
    yield f"in prose, {_common_prefix_length(source.before[::-1], answer.before[::-1])} words the same before"
    yield f"in prose, {_common_prefix_length(source.after, answer.after)} words the same after"


def _common_prefix_length(first: Phrase, second: Phrase) -> int:
    length = 0
    for ours, theirs in zip(first, second, strict=False):
        if ours != theirs:
            break
        length += 1
    return length


def _stated_numbers(claim: Claim, context: Context, neighbours: Neighbours) -> dict[str, ProseNumber]:
    """Return the numbers that the nearest figures on either side copy, by where those figures stand."""
    by_fact = context.prose_by_fact
    copies = [each for each in neighbours.figures if each.fact in by_fact]
    before = [each for each in copies if each.claim.token.start < claim.token.start]
    after = [each for each in copies if each.claim.token.start > claim.token.start]
    found = {}
    for side, figures in (("before", before), ("after", after)):
        if figures:
            nearest = min(figures, key=lambda each: claim.token.gap_to(each.claim.token))
            where = "in the sentence" if nearest.is_in_sentence else "in another sentence"
            found[f"{side} it {where}"] = by_fact[nearest.fact]
    return found


def _order_features(number: ProseNumber, stated: dict[str, ProseNumber]) -> Iterator[str]:
    """Say how a number stands to those that the answer has just copied. An answer mostly keeps the source's order."""
    for place, other in stated.items():
        if other.source is not number.source or other is number:
            continue
        distance = number.place - other.place
        order = {1: "the next number", -1: "the number before"}.get(distance, "later" if distance > 0 else "earlier")
        yield f"in prose, {order}, from the figure {place}"
        if other.sentence == number.sentence:
            yield f"in prose, in one sentence with the figure {place}"
