"""The numbers that one source vouches for, indexed for look-up."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from core.checks.figures.answer.not_figures import STAMP, blanked
from core.checks.figures.results.query_constants import literals_and_conditions
from core.text.language import HAN
from core.text.numbers import BARE, SCALES, UNITS, Number, Unit, find_numbers, normalize_digits

CROWD = 100  # numbers in a source, from which a loose match may be luck
MAX_LUCK = 0.04  # the chance of a match by luck, up to which it counts
MAX_ROWS_TRIED = 500
FEW_RIVALS = 2  # numbers near a match, which are too few to make it luck
MAX_STRAY_BRACES = 10  # in a text that is no list of JSON objects
USUAL_SCALES = (3, 4, 6, 8, 9, 12)  # as powers of ten

_VALUE = attrgetter("value")
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3}){1,5}(?!\d)(?:[.,]\d+)?")
_ROUNDED = re.compile(
    r"""(?:(?:round|format|int|floor|ceil|trunc|cast)\(|\{|["'] ?% ?\(?|f[}]?["'], ?)"""
    r""" ?-?([\w.]++) ?(?:[,):"\n]|as|$)""",
    re.IGNORECASE,
)
_ASSIGNED = re.compile(r"""\b(\w++) ?= ?-?([\d.]++) ?(?:[;\n]|$)""")
_DECLARED = re.compile(
    r"(?:[(（_]|\bin |单位[:：] ?)(?:in |[$€£¥]|usd |rmb )?"
    r"(thousand|[mb]illion|[kmb](?!s)|[mb]n|wan|yi|百万|[千万亿](?![克米]))"
    r"(?:s\b|(?=[)）]|[美欧]?[元人件吨台次单股亩]|公里|(?<=[万亿])[^)）\n]{1,3}[)）]| ?[|,\n]| usd))",
    re.IGNORECASE | re.ASCII,
)
_SCALES = SCALES | {"wan": 4, "yi": 8, "百万": 6}
_WORD = re.compile(rf"(?=([{HAN}]{{2}}))|([a-z]+|\d+(?:[-.]\d+)*)")
_BELOW_ZERO = re.compile(r"(?:(?<![\dCF℃℉])[-−]|零下)\Z")
_DEGREES, _CELSIUS, _FAHRENHEIT = UNITS["°"], UNITS["℃"], UNITS["℉"]


def declared_scales(text: str) -> set[int]:
    """Return the powers of ten that headings such as "Sales (万元)" and "in millions" give to bare numbers."""
    return {_SCALES[name.lower()] for name in _DECLARED.findall(text)}


def last_place(value: Decimal) -> Decimal:
    """Return the value of the last digit's place: 0.01 for 3.25."""
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def _words(text: str) -> set[str]:
    """Return the English words, the numbers and the pairs of Chinese characters."""
    return {pair or word for pair, word in _WORD.findall(text.lower())}


def echoes(arguments: str) -> set[float]:
    """Return the numbers that a result would only be repeating from its call."""
    literals, _ = literals_and_conditions(_unescaped(arguments))
    return {float(number.value) for number in _numbers(literals)}


class Evidence:
    """The numbers of a result, without those that only repeat its call."""

    def __init__(self, text: str, arguments: str) -> None:
        self.text = normalize_digits(text)
        self.arguments, conditions = literals_and_conditions(_unescaped(arguments))
        given = _numbers(self.arguments)
        self.operands = {number.value for number in given}
        numbers = _without_echoes(_numbers(self.text), given, _rounded_operands(self.arguments))
        self.is_crowded = len(numbers) >= CROWD
        numbers += [number._replace(start=0) for number in _numbers(conditions)]
        numbers += [other for each in numbers if each.unit is not BARE for other in _temperatures(each, self.text)]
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
        luck = self._luck(unit, low, high)
        if luck <= MAX_LUCK:
            return True
        starts, rows, counts = self._rows
        said = _words(context)
        for number in self.by_unit[unit][first : min(last, first + MAX_ROWS_TRIED)]:
            shared = said & rows[bisect_right(starts, number.start) - 1]
            if luck * math.prod((counts[word] - 1) / len(rows) for word in shared) <= MAX_LUCK:
                return True
        return False

    def _luck(self, unit: Unit, low: Decimal, high: Decimal) -> float:
        """Return the chance that some number falls in the range, given how many lie around it."""
        reach = max(high / 4, 2 * (high - low))
        first, last = self._between(unit, low, high)
        wider_first, wider_last = self._between(unit, low - reach, high + reach)
        # The sparser side, because the largest and the smallest of a column need no name.
        rivals = min(first - wider_first, wider_last - last)
        return min(1, rivals * float((high - low) / reach)) if rivals > FEW_RIVALS else 0

    def inherit_scales(self, known: set[Decimal]) -> None:
        """24.87 - 21.84 gives millions if 24.87 million is known. The scaled results are added to `known`."""
        for scale in USUAL_SCALES:
            if any(operand and operand.scaleb(scale) in known for operand in self.operands):
                self.scales.add(scale)
        known.update(number.value.scaleb(scale) for scale in self.scales for number in self.by_unit.get(BARE, ()))

    def _between(self, unit: Unit, low: Decimal, high: Decimal) -> tuple[int, int]:
        return bisect_left(self.by_unit[unit], low, key=_VALUE), bisect_right(self.by_unit[unit], high, key=_VALUE)

    @cached_property
    def _rows(self) -> tuple[list[int], list[set[str]], Counter[str]]:
        """Where each line or JSON object starts, its words, and how many rows have each word."""
        is_objects = self.text.count("}") > MAX_STRAY_BRACES and '":' in self.text
        row_end = "}" if is_objects else r"\n|。|[a-z]{3}\. "
        starts = [0, *(end.end() for end in re.finditer(row_end, self.text))]
        rows = [_words(self.text[start:end]) for start, end in pairwise([*starts, len(self.text)])]
        return starts, rows, Counter(word for row in rows for word in row)


def _numbers(text: str) -> list[Number]:
    text = blanked(STAMP, text)
    numbers = list(find_numbers(text, generous=True))
    for found in _SPACED.finditer(text):  # "1 234,5" may be one number or two
        joined = found[0].replace(" ", "").replace(",", ".")
        numbers.append(Number(*found.span(), Decimal(joined), BARE, 0))
    return [number for number in numbers if number.value.is_finite()]


def _temperatures(number: Number, text: str) -> Iterator[Number]:
    """Yield a temperature on the other scales, which no factor gives."""
    if number.unit == _DEGREES:
        yield from (number._replace(unit=unit) for unit in (_CELSIUS, _FAHRENHEIT))
    elif number.unit in (_CELSIUS, _FAHRENHEIT):
        is_negative = _BELOW_ZERO.search(text[max(0, number.start - 2) : number.start])
        value = -number.value if is_negative else number.value
        yield number._replace(unit=_DEGREES)
        if number.unit == _CELSIUS:
            yield number._replace(unit=_FAHRENHEIT, value=abs(value * 9 / 5 + 32))
        else:
            yield number._replace(unit=_CELSIUS, value=abs((value - 32) * 5 / 9))


def _unescaped(arguments: str) -> str:
    """Return the arguments as the tool saw them, if they come as JSON."""
    text = re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), arguments)
    text = re.sub(r"\\[nt]", "\n", text)
    text = re.sub(r"(?<=\d)_(?=\d)|\\(?=\")", "", text)  # 1_000 and \"
    return normalize_digits(text)


def _without_echoes(numbers: list[Number], given: list[Number], rounded: list[Decimal]) -> list[Number]:
    """Leave out the numbers that the call gave, and those that it only rounded."""
    if not given:
        return numbers
    repeated = {number.value for number in given} | set(map(_plain_value, given))
    numbers = [number for number in numbers if number.value not in repeated]
    return [number for number in numbers if not _is_rounding_of(number, rounded)] if rounded else numbers


def _plain_value(number: Number) -> Decimal:
    """Return the value, with a percentage as a fraction."""
    return number.value * number.unit.size if number.unit.kind == "ratio" else number.value


def _rounded_operands(arguments: str) -> list[Decimal]:
    """Return the constants that the call's code rounds or formats, in order of size."""
    variables = dict(_ASSIGNED.findall(arguments))
    subjects = (variables.get(subject, subject) for subject in _ROUNDED.findall(arguments))
    return sorted(Decimal(subject) for subject in subjects if re.fullmatch(r"[0-9]*\.?[0-9]+", subject))


def _is_rounding_of(number: Number, operands: list[Decimal]) -> bool:
    value = _plain_value(number)
    step = min(last_place(value.normalize()), max(last_place(value), value / 10))
    return bisect_right(operands, value - step) < bisect_left(operands, value + step)
