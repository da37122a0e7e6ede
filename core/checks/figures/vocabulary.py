"""Splits text into words, and looks phrases up in vocabulary.toml."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from core.text.language import has_chinese
from core.text.numbers import NUMBER_WORD, NUMBER_WORDS

Phrase = tuple[str, ...]
Meaning = TypeVar("Meaning")

LONGEST_PHRASE = 12  # words, of which each Chinese character is one
TOPIC_LETTERS = 4  # by which an unknown word is compared, so that "failures" names `failed`
MONTHS_UP_TO_MAY = 5  # which are not translated as topics
_NO_PLURALS = ("this", "times", "thirds", "seconds", "shares")  # these mean something else without the s
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|e)$")
_WORD = re.compile(r"[A-ZÀ-Þ]?[a-zß-ɏ]+|[A-ZÀ-Þ]+(?![a-z])|\d+|[^\s*_`'’\"“”–~～-]")
_COUNTS = NUMBER_WORDS | {"both": 2, "两": 2} | {digit: count for count, digit in enumerate("二三四五六七八九十", 2)}
_COUNT = re.compile(rf"(?<![\d.,a-z])(?:\d\d?(?![.,]?\d|%)|(?:{NUMBER_WORD}|both)\b)|[两二三四五六七八九十]")


class Word(NamedTuple):
    start: int
    end: int
    stem: str


def words_of(text: str, offset: int = 0) -> list[Word]:
    return [Word(offset + found.start(), offset + found.end(), _stem(found[0])) for found in _WORD.finditer(text)]


def phrase_of(text: str) -> Phrase:
    """Return the stems of a text's words."""
    return tuple(map(_stem, _WORD.findall(text)))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    """Return a word in lower case, without its plural ending or leading zeros."""
    word = word.lower()
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss") and word not in _NO_PLURALS:
        return word[:-1]
    return word.lstrip("0") or "0"


class Phrases(dict[Phrase, Meaning]):
    """Known phrases, with what each means."""

    @cached_property
    def _lengths(self) -> dict[str, int]:
        """The length of the longest phrase that starts with each word."""
        return {phrase[0]: len(phrase) for phrase in sorted(filter(None, self), key=len)}

    def longest_at(self, stems: Sequence[str], at: int) -> Phrase:
        """Return the longest phrase that starts at a word, or an empty one."""
        for size in range(min(LONGEST_PHRASE, self._lengths.get(stems[at], 0)), 0, -1):
            if (phrase := tuple(stems[at : at + size])) in self:
                return phrase
        return ()

    def find(self, stems: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        """Yield the phrases that do not overlap, each with the place of its first word."""
        at = 0
        while at < len(stems):
            phrase = self.longest_at(stems, at)
            if phrase:
                yield at, phrase
            at += len(phrase) or 1


@cache
def _sections() -> dict[str, dict[str, Any]]:
    text = files("core.checks.figures").joinpath("vocabulary.toml").read_text("utf-8")
    return tomllib.loads(text)


def section(name: str) -> dict[str, Any]:
    """Return a section of vocabulary.toml."""
    return _sections()[name]


def split(line: str) -> list[str]:
    """Return the phrases of a line of the vocabulary."""
    return [phrase.strip() for phrase in line.split(",")]


@cache
def meanings(name: str) -> Phrases[str]:
    """Return each phrase of a section with the name of its line."""
    return Phrases({phrase_of(text): key for key, line in section(name).items() for text in split(line)})


@cache
def listed(name: str, part: str = "columns") -> Phrases[str]:
    """Return the phrases of one line, each with its text as it is written."""
    return Phrases({phrase_of(text): text for text in split(section(part)[name])})


def roles_in(text: str) -> set[str]:
    roles = meanings("roles")
    return {roles[phrase] for _, phrase in roles.find(phrase_of(text))}


def unknown_words(text: str, knows_kinds: bool = False) -> list[str]:
    """Return the English words and the runs of Chinese characters that are not in the vocabulary."""
    words = words_of(text)
    letters = list(text)
    for at, phrase in _all_phrases(knows_kinds).find([word.stem for word in words]):
        start, end = words[at].start, words[at + len(phrase) - 1].end
        letters[start:end] = " " * (end - start)
    return re.findall(r"[A-Za-z]+|[^\W\da-zA-Z_]+", "".join(letters))


@cache
def _all_phrases(with_kinds: bool) -> Phrases[str]:
    found = {**meanings("roles"), **meanings("measures"), **listed("generic"), **listed("filler")}
    for lines in section("periods").values():
        found |= {phrase_of(text): text for line in lines for text in split(line)}
    if with_kinds:
        found |= listed("kinds")
    return Phrases(found)


def topics(text: str) -> frozenset[str]:
    """Return what a column's name or a clause speaks of: known measures, other words, and pairs of characters."""
    return frozenset(topic for _, topic in placed_topics(text))


def telling_words(text: str) -> frozenset[str]:
    """Return the topics of a text that may say what a number is of."""
    return topics(text) - _filler()


@cache
def _filler() -> frozenset[str]:
    return topics(" ".join(listed("filler").values()))


def placed_topics(text: str) -> list[tuple[int, str]]:
    """Return each topic with its place in the text."""
    words = words_of(text)
    stems = [word.stem for word in words]
    found = []
    for at, phrase in list(_topic_phrases().find(stems)):
        found += [(words[at].start, topic) for topic in _topic_phrases()[phrase]]
        stems[at : at + len(phrase)] = [""] * len(phrase)
    for word, stem, following in zip(words, stems, [*stems[1:], ""], strict=False):
        if stem.isalpha() and len(stem) > 1:
            found.append((word.start, _ENDING.sub("", stem)[:TOPIC_LETTERS]))
        elif stem.isalpha() and has_chinese(following):  # also B类
            found.append((word.start, stem + following))
    return found


@cache
def _topic_phrases() -> Phrases[list[str]]:
    """A phrase may be on several lines: 退款额 is both refunds and an amount."""
    found: dict[Phrase, list[str]] = {phrase: [] for phrase in listed("generic")}
    found |= {phrase: ["average"] for phrase in listed("average", "roles")}
    periods = section("periods")
    same = [*section("labels")["same"], *periods["weekdays"], *periods["months"][MONTHS_UP_TO_MAY:]]
    translated = {split(line)[0]: line for line in same}
    for name, line in (translated | section("measures")).items():
        for text in split(line):
            found.setdefault(phrase_of(text), []).append(name)
    return Phrases(found)


def counts_in(text: str) -> set[int]:
    """Return the small counts that a text has, in digits or in words."""
    counts = {int(found) if found.isdecimal() else _COUNTS[found] for found in _COUNT.findall(text.lower())}
    return counts - {0, 1}


def constants_in(text: str) -> list[int]:
    """Return the numbers that a text's words suggest, such as 12 for "a year"."""
    words = phrase_of(text)
    return [int(number) for number in section("constants") if any(listed(number, "constants").find(words))]
