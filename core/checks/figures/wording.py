"""What the words around a figure say about the kind of claim that it makes."""

import re
from collections.abc import Sequence
from math import isclose

from core.checks.figures.clauses import SIGNS, Clause, Token
from core.checks.figures.facts import Fact
from core.checks.figures.not_figures import SMALL_COUNT
from core.checks.figures.owners import compared_labels
from core.checks.figures.tables import Table
from core.checks.figures.vocabulary import find_phrases, listed, phrase_of, topics, unknown_words

PERSONS = {"we", "our", "you", "your", "they", "their", "it", "我", "你", "他"}
LIMITS = ("top", "topped", "pass", "passed", "cross", "crossed", "break", "broke", "within", "beyond", "过", "破", "满")
_PART_OF_NAME = re.compile(r"-[a-z]{3}| ?(?:天|小时|分钟|日|个月|周)[以之]?[内后前]")  # "a 48-hour promise"


def contradicts(token: Token, clause: Clause, fact: Fact) -> bool:
    """Whether a figure's sign, or the word that says which way it went, is the opposite of its fact's."""
    assert token.figure
    measure = fact.measure
    is_over_time = bool(fact.other) and fact.at == fact.table.time
    if token.figure.sign:
        is_signed = is_over_time or (not fact.other and not measure.parts and measure.is_signed(""))
        return is_signed and fact.value * token.figure.sign < 0
    said = clause.roles & {"positive", "negative"}
    if fact.cell and len(said) == 1 == len(clause.figures) and measure.has_both_signs:
        return (fact.value < 0) == ("positive" in said) and not clause.is_hedged
    word = direction_word(token, clause)
    if not word or not fact.is_change or fact.value * SIGNS[word.role] >= 0:
        return False
    if is_about_merit(clause, word) and (measure.is_unwanted or not measure.is_known):
        return False
    if not fact.other and not measure.parts:
        return measure.is_signed(word.role)
    if not fact.other:
        return word.role in ("more", "less") and "budget" in measure.parts[1].topics
    dimension = fact.table.dimensions[fact.at] if fact.at >= 0 else None
    if is_over_time or not dimension or compared_labels(token, clause, dimension)[1]:
        return True
    # In "A has 4.9%, B has 4.0%, 0.9 points higher" either may be the subject.
    rows = {each.fact.rows for each in clause.sentence.figures if each.fact and not each.fact.other}
    is_clear = clause.named(dimension) or (len(clause.sentence.named(dimension)) == 1 and len(rows) < 2)
    return word.role in ("more", "less") and bool(is_clear)


def is_reversed(token: Token, clause: Clause, first: float, second: float) -> bool:
    """Whether the word beside a difference points the wrong way, where it is clear which value is the subject's."""
    word = direction_word(token, clause)
    if not word or is_about_merit(clause, word):
        return False
    before = [holder for holder in (*clause.before[::-1], clause) if holder.figures and not _is_compared_with(holder)]
    earlier = [
        each for holder in before for each in holder.figures if each.end <= token.start and not each.is_worked_out
    ]
    reached = [each for holder in clause.after[:1] if holder.tokens[0].role == "to" for each in holder.figures[:1]]
    is_followed = bool(reached) and word.role in ("rise", "fall")
    subject = reached if is_followed else earlier[-1:]
    ours = [value for value in (first, second) for each in subject if isclose(each.value, value, rel_tol=0.001)]
    if len(ours) != 1:
        return False
    # Words before the direction may bring in another subject: "Chengdu costs 380, so Shanghai is 170 more".
    opening = clause.unlabelled[: max(0, min(word.start, token.start) - clause.start)]
    if not (is_followed or clause.is_baseline) and (_has_subject(opening) or "label" in clause.roles):
        return False
    return (2 * ours[0] - first - second) * SIGNS[word.role] < 0


def _has_subject(opening: str) -> bool:
    return bool(unknown_words(opening)) or not PERSONS.isdisjoint(phrase_of(opening))


def _is_compared_with(clause: Clause) -> bool:
    holder = next((each for each in (clause, *clause.before) if not each.is_aside), clause)
    return holder.is_baseline or (holder.tokens[0].role == "to" and bool(holder.before and holder.before[0].figures))


def direction_word(token: Token, clause: Clause) -> Token | None:
    words = [each for each in clause.tokens if each.role in SIGNS]
    words = words or [each for each in clause.around if each.role in SIGNS]
    if not words or clause.roles & {"unsure", "advice"}:
        return None
    word = min(words, key=lambda each: _distance(token, each))
    nearest = min(
        (each for each in clause.figures if not each.is_listed), key=lambda each: _distance(word, each), default=token
    )
    return word if nearest is token or token.is_listed else None


def _distance(first: Token, second: Token) -> int:
    return max(first.start - second.end, second.start - first.end)


def is_about_merit(clause: Clause, word: Token) -> bool:
    """Whether the word may mean better or worse, which for costs and delays is the other way round."""
    start = clause.sentence.clauses[0].start
    return any(find_phrases(phrase_of(clause.sentence.text[word.start - start : word.end - start]), listed("merit")))


def is_in_place_of_cell(token: Token, clause: Clause, tables: Sequence[Table]) -> bool:
    """Whether a small count stands where the value of a cell would: in a table, or beside a label or a measure."""
    if not re.match(r"\d+(?![\da-z])", clause.text[token.start - clause.start :]):
        return False
    if clause.header:
        return "label" in clause.roles and clause.column > 0 and not clause.is_rank_column
    if clause.roles & {"unnamed", "advice"}:
        return False
    is_timed = token.figure and token.figure.readings[0].unit.kind == "time"
    if not is_timed and clause.is_beside_direction(token):
        return any(measure.sizes[0] < 100 * SMALL_COUNT for table in tables for measure in table.measures)
    following = topics(clause.words_around(token)[1])
    stated = {
        fact.measure for each in clause.sentence.figures if each is not token for fact in each.matches if fact.cell
    }
    for table in tables:
        small = [measure for measure in table.measures if measure.sizes[0] <= SMALL_COUNT]
        is_labelled = any(clause.named(each) for each in table.dimensions) or not table.dimensions
        if is_labelled and any(each.topics & following or (not following and each in stated) for each in small):
            return True
    return False


def is_no_claim(token: Token, clause: Clause, has_tables: bool) -> bool:
    """Whether a figure that nothing gives may be a proposal, a limit or part of a name."""
    figure = token.figure
    assert figure
    is_period = figure.readings[0].unit.kind == "time" and figure.value % 1 == 0
    if not (figure.is_round or is_period or figure.is_doubtful):
        return False
    if figure.is_bound and clause.roles & {"unnamed", "total", "unsure"}:  # "every region is above 10,000"
        return True
    if not has_tables:
        return False
    is_limit = figure.is_bound or clause.text[: token.start - clause.start].rstrip(" $€£*").endswith(LIMITS)
    if is_limit or _PART_OF_NAME.match(clause.text, token.end - clause.start):
        return True
    if "advice" in clause.roles or clause.roles & SIGNS.keys():
        return "advice" in clause.roles
    return any("advice" in each.roles for each in clause.before) or any(
        "advice" in each.roles for each in clause.sentence.headings[:1]
    )
