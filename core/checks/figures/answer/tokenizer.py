"""Finds the figures, the labels and the known words in a stretch of an answer."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from core.checks.figures.answer.stated import Stated
from core.checks.figures.answer.tokens import Token
from core.checks.figures.results.labels import Labels
from core.checks.figures.vocabulary import Phrase, Phrases, Word, meanings, placed_topics, words_of
from core.text.numbers import NUMBER_WORDS, UNITS

MAX_SHORT_WORD = 2  # letters. A label so short may be a common word

_MARKS = {",": "comma", "，": "comma", "—": "comma", "(": "open", "（": "open", ")": "close", "）": "close"}
_MARKS |= {"?": "question", "？": "question", "|": "breaks", "·": "comma", ">": "comma", ":": "colon", "：": "colon"}
_SUPERLATIVE = re.compile(r"[a-z]{3,}est|最")
_PERIODS = {"quarter", "week", "month", "year", "day", *"个季周月年天期批轮阶章"}


class Tokenizer:
    """`topics` are the words of the columns' names."""

    def __init__(self, text: str, figures: Sequence[Stated], labels: dict[Phrase, Labels], topics: Collection[str]):
        self.text, self.labels, self.topics = text, labels, topics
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
        without_role = _places_without_role(figures)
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
                token = Token(word.start, last.end, _role(phrase, word.stem, following))
            token.text = self.text[token.start : token.end]
            done = token.end
            if token.role not in ("", "plain"):
                yield token

    def _is_label(self, phrase: Phrase, first: Word, last: Word, figure: Stated | None) -> bool:
        """Whether words that match a label are meant as that label. `figure` is the one that they end in, if any."""
        if figure and (figure.end > last.end or figure.start < first.start or figure.readings[0].unit.kind):
            return figure.start > first.start and figure.end <= last.end
        written = self.text[first.start : last.end]
        if _is_plural_unit(written):  # "9 days" is not the label "Day"
            return False
        is_exact = any(written in labels for labels in self.labels[phrase].values())
        if is_exact and len(written) > MAX_SHORT_WORD:
            return True
        return not _is_common_word(written, phrase)


def _is_plural_unit(written: str) -> bool:
    return written.isascii() and written.endswith("s") and written[:-1] in UNITS


def _is_common_word(written: str, phrase: Phrase) -> bool:
    """A label that is also a common word, such as "A", "May" or "Other", needs its capital."""
    is_lower_case = written.isascii() and written.isalpha() and written.islower()
    return is_lower_case and (len(written) <= MAX_SHORT_WORD or written == "may" or phrase in meanings("roles"))


def _by_place(figures: Sequence[Stated]) -> dict[int, Stated]:
    return {place: figure for figure in figures for place in range(figure.start, figure.end)}


def _places_without_role(figures: Sequence[Stated]) -> set[int]:
    """Return the offsets at which a word belongs to a figure, as "more" does in "more than 500"."""
    places: set[int] = set()
    for figure in figures:
        places.update(figure.hedged)
        if figure.unit == "volume":  # 升 is a litre here, and no rise
            places.update((figure.end, figure.end + 1))
    return places


@cache
def _known_phrases() -> Phrases[str]:
    return Phrases({**meanings("measures"), **meanings("roles")})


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
