"""Finds the figures, the labels and the known words in a stretch of an answer."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache

from core.checks.figures.answer.stated import Stated
from core.checks.figures.answer.tokens import Token
from core.checks.figures.results.labels import Labels
from core.checks.figures.results.tables import Column
from core.checks.figures.vocabulary import Phrase, Phrases, Word, meanings, placed_topics, words_of
from core.text.numbers import NUMBER_WORDS, UNITS

MAX_SHORT_WORD = 2  # letters. A label so short may be a common word
MAX_BASELINE = 20  # characters between 比 and its adjective

_MARKS = {",": "comma", "，": "comma", "—": "comma", "(": "open", "（": "open", ")": "close", "）": "close"}
_MARKS |= {"?": "question", "？": "question", "|": "breaks", "·": "comma", ">": "comma", ":": "colon", "：": "colon"}
_GRAMMAR = {"baseline", "to", "joins", "except", "advice", "unsure", "contrast", "pronoun"}
_ADJECTIVES = dict.fromkeys("大长重久远", "more") | dict.fromkeys("小轻", "less")
_LITRE = re.compile(r" ?升(?![到至])")  # after a figure, where it is no rise
_THAN = re.compile(r"(?<![占环同对])比[^，。；\n]+\Z")
_AFTER_ADJECTIVE = re.compile(r"[ *]*(?:[\d，。；：了约近得]|一些|不少|很多|$)")
_SUPERLATIVE = re.compile(r"[a-z]{3,}est|最")
_PERIODS = {"quarter", "week", "month", "year", "day", *"个季周月年天期批轮阶章"}


class Tokenizer:
    def __init__(self, text: str, figures: Sequence[Stated], labels: dict[Phrase, Labels], columns: Sequence[Column]):
        self.text, self.labels = text, labels
        self.topics = frozenset().union(*(column.topics for column in columns))
        self.in_names = _places_in_names(text, columns)
        self.figures, self.starts = figures, [figure.start for figure in figures]
        self.known = _known_phrases(), Phrases(labels)

    def tokens(self, start: int, end: int) -> list[Token]:
        """Return the tokens between two offsets of the text, in order."""
        tokens = list(self._known_words(start, end))
        if self.topics:
            tokens += self._topic_words(start, end, tokens)
        return sorted(tokens, key=lambda token: token.start)

    def _topic_words(self, start: int, end: int, known: list[Token]) -> list[Token]:
        in_labels = {place for token in known if token.labels for place in range(token.start, token.end)}
        found = []
        for offset, topic in placed_topics(self.text[start:end]):
            place = start + offset
            if topic in self.topics and place not in in_labels:  # 销售部 is a department, and names no sales
                found.append(Token(place, place + 1, "topic", topic))
        return found

    def _known_words(self, start: int, end: int) -> Iterator[Token]:
        words = words_of(self.text[start:end], start)
        stems = [word.stem for word in words]
        figures = self.figures[bisect_left(self.starts, start) : bisect_left(self.starts, end)]
        figure_at = _by_place(figures)
        without_role = _places_without_role(self.text, figures)
        done = start
        for at, word in enumerate(words):
            if word.start < done:
                continue
            phrase = max((known.longest_at(stems, at) for known in self.known), key=len)
            after = at + max(1, len(phrase))
            last, figure = words[after - 1], figure_at.get(word.start)
            if phrase in self.labels and self._is_label(phrase, word, last, figure_at.get(last.end - 1)):
                token = Token(word.start, last.end, "label", labels=self.labels[phrase])
            elif figure:
                token = Token(figure.start, figure.end, "figure", figure=figure)
            elif last.start in without_role:
                token = Token(word.start, last.end, "")
            else:
                following = "".join(stems[after : after + 1])
                role = _role(phrase, word.stem, following) or _adjective_role(word, self.text)
                token = Token(word.start, last.end, role)
            token.text = self.text[token.start : token.end]
            done = token.end
            is_part_of_name = token.role in _GRAMMAR and token.start in self.in_names  # 比 in 租售比
            if token.role not in ("", "plain") and not is_part_of_name:
                yield token

    def _is_label(self, phrase: Phrase, first: Word, last: Word, figure: Stated | None) -> bool:
        """Whether words that match a label are meant as that label. `figure` is the one that they end in, if any."""
        if figure and (figure.end > last.end or figure.start < first.start or figure.readings[0].unit.kind):
            return figure.start > first.start and figure.end <= last.end
        written = self.text[first.start : last.end]
        is_exact = any(written in labels for labels in self.labels[phrase].values())
        if _is_plural_unit(written if is_exact else written.split()[-1]):  # "9 days" is neither "Day" nor day 9
            return False
        if is_exact and len(written) > MAX_SHORT_WORD:
            return True
        return not _is_common_word(written, phrase)


def _is_plural_unit(written: str) -> bool:
    return written.isascii() and written.endswith("s") and written[:-1] in UNITS


def _is_common_word(written: str, phrase: Phrase) -> bool:
    """A label that is also a common word, such as "A", "May" or "Other", needs its capital."""
    is_lower_case = written.isascii() and written.isalpha() and written.islower()
    return is_lower_case and (len(written) <= MAX_SHORT_WORD or written == "may" or phrase in meanings("roles"))


def _places_in_names(text: str, columns: Sequence[Column]) -> set[int]:
    """Return the offsets at which a text spells out the Chinese name of a column."""
    names = {column.name for column in columns if len(column.characters) > 1}
    return {place for name in names for found in re.finditer(re.escape(name), text) for place in range(*found.span())}


def _by_place(figures: Sequence[Stated]) -> dict[int, Stated]:
    return {place: figure for figure in figures for place in range(figure.start, figure.end)}


def _places_without_role(text: str, figures: Sequence[Stated]) -> set[int]:
    """Return the offsets at which a word belongs to a figure, as "more" does in "more than 500"."""
    places: set[int] = set()
    for figure in figures:
        places.update(figure.hedged)
        if litre := _LITRE.match(text, figure.end):
            places.add(litre.end() - 1)
    return places


@cache
def _known_phrases() -> Phrases[str]:
    return Phrases({**meanings("measures"), **meanings("roles")})


def _adjective_role(word: Word, text: str) -> str:
    """A word such as 大 is a comparison only where it ends one, as in 比华南大 3 岁."""
    if word.stem not in _ADJECTIVES or not _AFTER_ADJECTIVE.match(text, word.end):
        return ""
    return _ADJECTIVES[word.stem] if _THAN.search(text[max(0, word.start - MAX_BASELINE) : word.start]) else ""


def _role(phrase: Phrase, word: str, following: str) -> str:
    """Return a word's role, where the word after it can change that."""
    role = meanings("roles").get(phrase) or _MARKS.get(word, "")
    if phrase == ("over",) and not following.isalnum():  # "2.8% over."
        return "more"
    if word == "对" and following.isdecimal():  # 65%对55%
        return "baseline"
    if word in ("top", "bottom") and (following.isdecimal() or following in NUMBER_WORDS):  # "the top three"
        return "unnamed"
    if role in ("leads", "second", "third", "fourth", "fifth") and following in _PERIODS:  # "the third quarter"
        return ""
    return "extreme" if not phrase and _SUPERLATIVE.fullmatch(word) else role
