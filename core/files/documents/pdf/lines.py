"""Groups words into lines and phrases, and writes them as text."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from core.files.documents.pdf.geometry import Word
from core.files.documents.pdf.words import TOUCHING
from core.files.documents.splitting import width
from core.text.language import HAN_AND_PUNCTUATION

WIDE = 0.8  # of the font's size; a gap that is wider than a space

_CHINESE = re.compile(f"[{HAN_AND_PUNCTUATION}]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_ENDS_IN_CHINESE = re.compile(f"[{HAN_AND_PUNCTUATION}](?<![。！？：；])$")
_ENDS_IN_A_CLAUSE = re.compile(r"[，。、].*[\w%]$")  # a table's row ends in a figure too, but has no such marks
_CURRENCY = "(?:[A-Z]{0,2}[$€£¥￥₹]|USD|EUR|GBP|CNY|RMB|JPY|HKD|CHF|CAD|AUD|INR)"
_NUMBER = re.compile(rf"[-+−–(]?{_CURRENCY}? ?[-−(]?\.?\d[\d,.' ]*(?:[-%)元万亿]|{_CURRENCY}|[CD][Rr])*")
_AMOUNT = re.compile(r"-?[$€£¥￥]?-?(\d{1,3}(,\d{3})+|\d+)(\.\d{1,2})?")
_CURRENCIES = ("$", "€", "£", "¥", "￥")


@dataclass
class Line:
    """Words side by side, from left to right."""

    words: list[Word]

    def __post_init__(self) -> None:
        self.left = self.words[0].left
        self.right = max(word.right for word in self.words)
        longest = max(self.words, key=lambda word: word.right - word.left)
        self.y, self.size = longest.y, longest.height

    @cached_property
    def text(self) -> str:
        if any(_RIGHT_TO_LEFT.match(word.text) for word in self.words):
            return _right_to_left(self.words)
        text = self.words[0].text + "".join(_between(*pair) + pair[1].text for pair in pairwise(self.words))
        return text.replace("~~ ~~", " ").replace("~~~~", "")

    @cached_property
    def phrases(self) -> list["Line"]:
        """The line, divided wherever one cell of a table may end and the next begin."""
        groups = [[self.words[0]]]
        for before, word in pairwise(self.words):
            is_sign = before.text in _CURRENCIES and len(groups[-1]) == 1  # accountants set it apart from its amount
            if _divides(before, word) and not is_sign:
                groups.append([])
            groups[-1].append(word)
        return [Line(group) for group in groups]

    @property
    def sides(self) -> tuple[float, float, float]:
        """The three places by which text may be aligned."""
        return self.left, (self.left + self.right) / 2, self.right

    @cached_property
    def edges(self) -> set[tuple[int, int]]:
        """The sides of every phrase, numbered and rounded."""
        return {(side, round(x)) for phrase in self.phrases for side, x in enumerate(phrase.sides)}

    @cached_property
    def gaps(self) -> list[float]:
        """The gaps between the words, narrowest first."""
        return sorted(word.left - before.right for before, word in pairwise(self.words))

    @cached_property
    def is_number(self) -> bool:
        return is_number(self.text)

    @cached_property
    def has_number(self) -> bool:
        return any(phrase.is_number for phrase in self.phrases)


def is_number(text: str) -> bool:
    return len(text) < 40 and bool(_NUMBER.fullmatch(text))


def lines_of(words: list[Word]) -> list[Line]:
    """Return the words as lines, from top to bottom."""
    groups: list[list[Word]] = []
    y = size = 0.0  # of the line's largest word so far
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if not groups or word.y - y > 0.5 * min(max(size, word.height), 1.5 * min(size, word.height)):
            groups.append([])
            size = 0
        if word.height > 1.1 * size:
            y, size = word.y, word.height
        groups[-1].append(word)
    return [Line(sorted(group, key=lambda word: word.left)) for group in groups]


def text_of(lines: list[Line]) -> str:
    """Return the lines as text, with an empty line where there is more room between them than is usual."""
    steps = [after.y - line.y for line, after in pairwise(lines)]
    usual = sorted(steps)[len(steps) // 3] if steps else 0
    text = "".join(
        line.text + ("\n\n" if step > 1.3 * usual else "\n") for line, step in zip(lines, [*steps, 0], strict=False)
    )
    return _join_wrapped_lines(text).strip()


def cell_text(parts: list[str]) -> str:
    """Join the lines of a table's cell."""
    text = ""
    for part in filter(None, parts):
        if text and not (_is_one_word(text, part) or is_one_number(text, part)):
            text += " "
        text += part
    return text


def _is_one_word(start: str, rest: str) -> bool:
    """Whether a line ends inside a word: in Chinese, or at a hyphen."""
    return bool(_CHINESE.search(start[-1] + rest[0])) or (start[-1] in "-/" and start[-2:-1].isalnum())


def is_one_number(start: str, rest: str) -> bool:
    """Whether these are the halves of a number that was too long for its cell, such as "$120.0" and "0"."""
    return (
        not (start + rest).isdigit()
        and not (start.isdigit() and rest[0].isdigit())
        and bool(_AMOUNT.fullmatch(start + rest))
    )


def _divides(before: Word, word: Word) -> bool:
    gap = (word.left - before.right) / max(before.height, word.height)
    if word.starts_run:
        # A spreadsheet prints neighbouring cells closer than words, but with no space character between them.
        return gap > (WIDE if word.spaces else TOUCHING)
    return gap > (WIDE if word.spaces > 1 else 2 * WIDE)


def _between(before: Word, word: Word) -> str:
    gap = (word.left - before.right) / max(before.height, word.height)
    is_raised = word.height < 0.85 * before.height and word.y < before.y - 0.1 * before.height
    if is_raised and gap < TOUCHING and word.text[0].isdigit():
        return "^"
    if word.spaces or before.text in "☑☐":
        return " "
    is_letter_spaced = gap < 0.35 and len(before.text) == len(word.text) == 1 and (before.text + word.text).isalpha()
    if is_letter_spaced:
        return ""
    if gap < WIDE and _CHINESE.search(before.text[-1] + word.text[0]):
        return ""
    return " " if gap > TOUCHING or gap < -1 else ""


def _right_to_left(words: list[Word]) -> str:
    runs = [list(run) for _, run in groupby(words, lambda word: bool(_RIGHT_TO_LEFT.search(word.text)))]
    ordered = (reversed(run) if _RIGHT_TO_LEFT.search(run[0].text) else run for run in reversed(runs))
    return " ".join(word.text for run in ordered for word in run)


def _join_wrapped_lines(text: str) -> str:
    """Remove the line breaks that layout put into Chinese sentences, where they would split words."""
    lines = text.split("\n")
    full = min(max(0.7 * max(map(width, lines)), 20), 45)  # a shorter line is a heading, an item or a last line

    def runs_on(line: str, following: str) -> bool:
        if width(line) < full or not following:
            return False
        mixed = _CHINESE.match(following) and _ENDS_IN_A_CLAUSE.search(line)
        return bool(mixed or _ENDS_IN_CHINESE.search(line))

    return "".join(line + ("" if runs_on(line, following) else "\n") for line, following in pairwise([*lines, ""]))
