"""The numbers that one source vouches for, indexed for look-up."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from decimal import Decimal
from functools import cached_property
from operator import attrgetter

from core.checks.numbers import BARE, SCALES, Number, Unit, plain, read
from core.checks.prose import STAMP, blanked

CROWD = 100  # numbers in a source, from which a loose match may be luck
MAX_LUCK = 0.04
MAX_ROWS_TRIED = 500

_VALUE = attrgetter("value")
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3}){1,5}(?!\d)(?:[.,]\d+)?")
_ROUNDED = re.compile(
    r"""(?:(?:round|format|int|floor|ceil|trunc|cast)\(|\{|["'] ?% ?\(?|f[}]?["'], ?)"""
    r""" ?-?([\w.]++) ?(?:[,):"\n]|as|$)""",
    re.IGNORECASE,
)
_ASSIGNED = re.compile(r"""\b(\w++) ?= ?-?([\d.]++) ?(?:[;\n]|$)""")
_DECLARED = re.compile(
    r"(?:[(（_]|\bin |单位[:：] ?)(?:in |[$€£¥]|usd |rmb )?(thousand|[mb]illion|[kmb]|[mb]n|百万|[千万亿](?![克米]))"
    r"(?:s\b|(?=[)）]|[美欧]?[元人件吨台]| ?[|,\n]| usd))",
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"(?=([\u4e00-\u9fff]{2}))|([a-z]+|\d+(?:[-.]\d+)*)")


def declared_scales(text: str) -> set[int]:
    """The powers of ten that headings such as "Sales (万元)" and "in millions" give to bare numbers."""
    return {SCALES.get(name.lower(), 6) for name in _DECLARED.findall(text)}


def last_place(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def words(text: str) -> set[str]:
    return {pair or word for pair, word in _WORD.findall(text.lower())}


class Evidence:
    def __init__(self, text: str, arguments: str) -> None:
        self.text = plain(text)
        self.arguments = _unescaped(arguments)
        given = _numbers(self.arguments)
        self.operands = {number.value for number in given}
        echoes = self.operands | {number.value * number.unit.size for number in given if number.unit.kind == "ratio"}
        rounded = _rounded_operands(self.arguments)
        numbers = _numbers(self.text)
        if echoes:
            numbers = [n for n in numbers if n.value not in echoes and not (rounded and _rounds(n, rounded))]
        self.is_crowded = len(numbers) >= CROWD
        self.scales = declared_scales(self.text)
        self.by_unit: dict[Unit, list[Number]] = defaultdict(list)
        for number in sorted(numbers, key=_VALUE):
            self.by_unit[number.unit].append(number)

    def holds(self, unit: Unit, low: Decimal, high: Decimal, context: str | None = None) -> bool:
        """Whether a number lies in the range. Given the words around the figure, a lucky hit does not count.

        Among hundreds of numbers some will round to anything, so there the row has to be one that the answer names.
        """
        first, last = self._between(unit, low, high)
        if first == last or context is None or not self.is_crowded:
            return first < last
        reach = max(high / 4, 2 * (high - low))
        # The sparser side, because the largest and the smallest of a column need no name.
        rivals = min(
            first - self._between(unit, low - reach, low)[0], self._between(unit, high, high + reach)[1] - last
        )
        luck = min(1, rivals * float((high - low) / reach)) if rivals > 2 else 0
        if luck <= MAX_LUCK:
            return True
        (starts, rows, counts), said = self._rows, words(context)
        for number in self.by_unit[unit][first : min(last, first + MAX_ROWS_TRIED)]:
            shared = said & rows[bisect_right(starts, number.start) - 1]
            if luck * math.prod((counts[word] - 1) / len(rows) for word in shared) <= MAX_LUCK:
                return True
        return False

    def inherit_scales(self, known: set[Decimal]) -> None:
        """24.87 - 21.84 gives millions if 24.87 million is known."""
        self.scales |= {s for s in (3, 4, 6, 8, 9, 12) for n in self.operands if n and n.scaleb(s) in known}
        known.update(n.value.scaleb(scale) for scale in self.scales for n in self.by_unit.get(BARE, ()))

    def _between(self, unit: Unit, low: Decimal, high: Decimal) -> tuple[int, int]:
        return bisect_left(self.by_unit[unit], low, key=_VALUE), bisect_right(self.by_unit[unit], high, key=_VALUE)

    @cached_property
    def _rows(self) -> tuple[list[int], list[set[str]], Counter[str]]:
        """Where each line or JSON object starts, its words, and how many rows have each word."""
        is_objects = self.text.count("}") > 10 and '":' in self.text
        starts = [0, *(end.end() for end in re.finditer("}" if is_objects else r"\n|。|[a-z]{3}\. ", self.text))]
        rows = [words(self.text[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
        return starts, rows, Counter(word for row in rows for word in row)


def _numbers(text: str) -> list[Number]:
    text = blanked(STAMP, text)
    numbers = list(read(text, generous=True))
    for found in _SPACED.finditer(text):  # "1 234,5" may be one number or two
        joined = found[0].replace(" ", "").replace(",", ".")
        numbers.append(Number(*found.span(), Decimal(joined), BARE, 0))
    return [number for number in numbers if number.value.is_finite()]


def _unescaped(arguments: str) -> str:
    """As the tool saw them, if they come as JSON."""
    text = re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), arguments)
    return plain(re.sub(r"(?<=\d)_(?=\d)|\\(?=\")", "", re.sub(r"\\[nt]", "\n", text)))


def _rounded_operands(arguments: str) -> list[Decimal]:
    variables = dict(_ASSIGNED.findall(arguments))
    subjects = (variables.get(subject, subject) for subject in _ROUNDED.findall(arguments))
    return sorted(Decimal(subject) for subject in subjects if re.fullmatch(r"[0-9]*\.?[0-9]+", subject))


def _rounds(number: Number, operands: list[Decimal]) -> bool:
    value = number.value * number.unit.size if number.unit.kind == "ratio" else number.value
    step = min(last_place(value.normalize()), max(last_place(value), value / 10))
    return bisect_right(operands, value - step) < bisect_left(operands, value + step)
