"""The ways in which an answer may write the labels of the results."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from core.checks.figures.results.periods import is_small_number
from core.checks.figures.results.tables import Dimension, Table
from core.checks.figures.vocabulary import Phrase, listed, meanings, phrase_of, section, split
from core.text.language import has_chinese

Labels = dict[Dimension, set[str]]

COMPARED_LETTERS = 4  # at the start of a word
STEM_LETTERS, MAX_ENDING = 5, 3  # of a word that is inflected
MAX_SHORT_NAME = 5  # words
MIN_LETTERS, MIN_CHINESE_CHARACTERS = 4, 2  # of a short name

_CAPITALISED = re.compile(r"\b[A-Z][a-z]+")


def label_index(tables: Sequence[Table], answer: str) -> dict[Phrase, Labels]:
    """Return the labels that each phrase stands for. Only phrases that are in the answer are kept."""
    words = phrase_of(answer)
    used, joined = set(words), " ".join(words)
    by_start = defaultdict(list)
    for word in set(phrase_of(" ".join(_CAPITALISED.findall(answer)))):
        by_start[word[:STEM_LETTERS]].append(word)
    index: dict[Phrase, Labels] = defaultdict(lambda: defaultdict(set))
    namesakes = defaultdict(list)
    for table in tables:
        column_words: set[Phrase] = {(word,) for column in table.columns for word in phrase_of(column.name)}
        for dimension in (*table.dimensions, table.periods):
            namesakes[dimension.name].append(dimension)
            for name, label in _names(dimension, column_words):
                if name and used.issuperset(name) and " ".join(name) in joined:
                    index[name][dimension].add(label)
                elif len(name) == 1 and not dimension.periods:
                    for word in _inflections(name[0], by_start):
                        index[word,][dimension].add(label)
    for labels in index.values():
        _extend_to_namesakes(labels, namesakes)
    return dict(index)


def _inflections(name: str, by_start: dict[str, list[str]]) -> list[str]:
    """Return the capitalised words that differ from a name only in their ending, as "German" does from "Germany"."""
    if len(name) < STEM_LETTERS or not name.isalpha():
        return []
    alike = [word for word in by_start.get(name[:STEM_LETTERS], ()) if word.startswith(name) or name.startswith(word)]
    return [word for word in alike if abs(len(word) - len(name)) <= MAX_ENDING and _is_distinctive((word,))]


def _extend_to_namesakes(labels: Labels, namesakes: dict[str, list[Dimension]]) -> None:
    """A region in one result is still a region in another that does not list it."""
    by_name = {dimension.name: found for dimension, found in labels.items() if dimension.name}
    for name, found in by_name.items():
        for other in namesakes[name]:
            if not other.periods:
                labels.setdefault(other, found)


def resembles(label: str, text: str) -> bool:
    """Whether the text may hold the label in a shortened or altered form."""
    said = set(phrase_of(text))
    starts = {word[:COMPARED_LETTERS] for word in said}
    return any(word[:COMPARED_LETTERS] in starts for word in phrase_of(label) if len(word) > 1 or has_chinese(word))


def _names(dimension: Dimension, column_words: set[Phrase]) -> Iterator[tuple[Phrase, str]]:
    """Yield each way to write each label, with the label."""
    phrases = {label: phrase_of(label) for label in dimension.labels}
    taken = set(phrases.values())
    for label, period in dimension.periods.items():
        yield from ((name, label) for name in map(phrase_of, period.names) if name not in taken)
    for label, phrase in phrases.items():
        for form in _full_names(label, phrase, dimension.name, taken):
            yield form, label
    if not dimension.periods and len(phrases) > 1:
        yield from ((part, label) for part, label in _short_names(phrases) if part not in column_words)


def _full_names(label: str, phrase: Phrase, column: str, taken: set[Phrase]) -> Iterator[Phrase]:
    """Yield a label as it is, and its translations unless they are `taken` by other labels."""
    if phrase and phrase[-1].isdigit() and len(phrase) <= 2:  # a bare number that opens a table's row
        yield "|", phrase[-1]
    if is_small_number(label):  # needs its column's name beside it: "store 3"
        word = phrase_of(column)[:1]
        yield word + phrase
        yield phrase + word
    else:
        yield phrase
        yield from (other for other in _translations().get(phrase, ()) if other not in taken)


def _shared_start(phrases: list[Phrase]) -> int:
    """Return how many words all the phrases start with."""
    pairs = zip(min(phrases), max(phrases), strict=False)
    return next((at for at, (first, last) in enumerate(pairs) if first != last), len(min(phrases)))


def _short_names(phrases: dict[str, Phrase]) -> Iterator[tuple[Phrase, str]]:
    """Yield each label without the words that all share, and by a first or last part that no other has."""
    start = _shared_start(list(phrases.values()))
    end = _shared_start([phrase[::-1] for phrase in phrases.values()])
    owners = defaultdict(set)
    for label, phrase in phrases.items():
        unshared = phrase[start : len(phrase) - end]
        before_bracket = phrase_of(re.split("[(（]", label)[0])
        for part in {unshared, before_bracket} | _starts_and_ends(label, phrase):
            owners[part].add(label)
    for part, labels in owners.items():
        if len(labels) == 1 and _is_distinctive(part):
            yield part, next(iter(labels))


def _starts_and_ends(label: str, phrase: Phrase) -> set[Phrase]:
    """Return the first and the last few words of a Chinese label or a proper name."""
    if has_chinese(label):
        least = MIN_CHINESE_CHARACTERS
    elif label[0].isupper():
        least = 1
    else:
        return set()
    most = min(len(phrase) - 1, MAX_SHORT_NAME)
    return {part for size in range(least, most + 1) for part in (phrase[:size], phrase[-size:])}


def _is_distinctive(part: Phrase) -> bool:
    is_common = part in meanings("roles") or part in meanings("measures") or part in listed("filler")
    if is_common or any(map(str.isdigit, part)):
        return False
    written = "".join(part)
    return len(written) >= (MIN_CHINESE_CHARACTERS if has_chinese(written) else MIN_LETTERS)


@cache
def _translations() -> dict[Phrase, list[Phrase]]:
    """Return the other names for each label. Those of a measure count only in the other language."""
    found = {}
    for line in section("measures").values():
        names = split(line)
        for name in names:
            found[phrase_of(name)] = [phrase_of(each) for each in names if has_chinese(each) != has_chinese(name)]
    for line in section("labels")["same"]:
        group = [phrase_of(name) for name in split(line)]
        found |= dict.fromkeys(group, group)
    return found
