"""Reading numbers as English and Chinese write them.

`parse_number` gives the value of one number, and `find_numbers` finds those of a text, with their units. Code that has
a grammar of its own, such as the calculator, builds it from the constants here.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

CHINESE_NUMERALS = "零一二两三四五六七八九十百千万亿"
WITH_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3})+"  # a pattern for 12,345
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
FULL_WIDTH_OFFSET = 0xFEE0  # from an ASCII character to its full-width form

# Powers of ten.
SCALE_WORDS = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
SCALE_WORDS |= {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SCALES = SCALE_WORDS | {"k": 3, "w": 4, "m": 6, "mn": 6, "b": 9, "bn": 9, "t": 12, "tn": 12}

_UP_TO_TWELVE = "one two three four five six seven eight nine ten eleven twelve".split()
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = {word: n for n, word in enumerate(_UP_TO_TWELVE + _TEENS, 1)}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS, 2)}


class Unit(NamedTuple):
    kind: str
    size: Decimal


class Number(NamedTuple):
    start: int
    end: int  # the span has the digits, their scale and any percent sign
    value: Decimal  # its exponent is the precision it was written in; NaN if the digits are garbled
    unit: Unit
    scale: int  # the power of ten of "million" or 万


_SIZES = {
    "ratio": "0.01 % \\% percent per~cent percentage~point pct pp 个百分点 百分点;"
    "0.1 成; 0.001 ‰; 0.0001 bps basis~point 个基点",
    "money": "1 dollar euro yuan yen usd eur gbp cny rmb € 元 块 美元 欧元 英镑 日元 港元 港币 人民币; "
    "0.01 cent ¢ 美分",
    "length": "0.001 mm millimetre millimeter 毫米; 0.01 cm centimetre centimeter 厘米; 1 m metre meter 米;"
    "1000 km kilometre kilometer 公里 千米; 0.3048 ft foot feet 英尺; 1609.344 mile mi mph 英里",
    "mass": "0.001 mg milligram 毫克; 1 g gram 克; 500 斤; 1000 kg kilogram kilo 公斤 千克; 1000000 tonne ton 吨;"
    "453.59237 lb 磅",
    "volume": "0.001 ml millilitre milliliter 毫升; 1 l litre liter 升",
    "time": "0.001 ms millisecond 毫秒; 1 second sec 秒; 60 minute min 分钟; 3600 hour hr 小时 个小时; 86400 day 天;"
    "604800 week 周 星期 个星期; 2629800 month 个月; 31557600 year 年",
    "degrees": "1 ° degree 度",
    "celsius": "1 °c ℃ degrees~celsius 摄氏度",
    "fahrenheit": "1 °f ℉ degrees~fahrenheit 华氏度",
}
UNITS = {
    name.replace("~", " "): Unit(kind, Decimal(size))
    for kind, groups in _SIZES.items()
    for size, *names in map(str.split, groups.split(";"))
    for name in names
}
BARE, PERCENT, MONEY = Unit("", Decimal(1)), UNITS["%"], UNITS["元"]
_CHINESE_DIGITS = str.maketrans("零一二两三四五六七八九点", "01223456789.")
_PLAIN = str.maketrans("０１２３４５６７８９．％＄￥萬億兩\xa0\u2009", "0123456789.%$¥万亿两\u202f\u202f")


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


NUMBER_WORD = _any_of(NUMBER_WORDS)
_GAP = r"\*{0,2}[ \u202f]?"
_BIG = "(?:hundred|thousand|[mb]illion|trillion)"
_HAN_SCALE = "(?:[万亿]|百(?!分)|千(?![克米瓦卡]))"
_HAN_DIGIT = "[一二两三四五六七八九]"
_NUMBER = re.compile(
    rf"""(?=[\d$€£¥₹.百十一二两三四五六七八九零]|\b[cefnorstu])
    (?P<currency>(?:[$€£¥₹]|\b(?:usd|eur|gbp|cny|rmb))[ \u202f]?-?)?
    (?P<figure>(?P<percent>百分之)?(?:
        (?(currency)|(?<![a-z\d_]))(?P<digits>\d++(?:(?:[.,]|\{{,\}})\d++|\u202f\d{{3}}\b)*+|(?<![\w.)])\.\d++)
        (?:(?:e|\ ?(?:[×x*]|\\times)\ ?10(?:\^\{{?|(?=[⁰¹²³⁴-⁹⁻])))(?P<power>[-+−]?\d{{1,3}}|⁻?[⁰¹²³⁴-⁹]{{1,3}})\}}?)?
        (?P<scale>{_GAP}[多余]?{_HAN_SCALE}{{1,3}}(?:零?\d{{1,4}}(?:\.\d+)?{_HAN_SCALE}{{1,2}}){{0,3}}
                (?:零?\d{{1,4}}(?![\d%年月]|[.,]\d))?
            |(?:{_GAP}|-)(?:{_BIG}|[mbt]n)\b|(?:[kmb]|(?-i:w))\b|(?(currency)(?:\ ?[kmb]|t)\b|(?!)))?
        |(?P<spelled>(?:{_HAN_DIGIT}|十|零(?=点)|(?<=之)百)(?:{_HAN_DIGIT}|[零十]|[点多余](?=[零万亿]|{_HAN_DIGIT})
                |{_HAN_SCALE}){{0,24}}
            |\b(?:{NUMBER_WORD})\b(?:(?:[ -]|(?<=dred)\ and\ )(?:{NUMBER_WORD}|{_BIG})\b){{0,12}})))
    (?:(?:{_GAP}[多余]?|-)(?![\d\s|,.\"]|周[一二三四五六日末报环同]|年[度同均]|升(?:[到至]|.降))
        (?P<unit>{_any_of(UNITS)})(?:(?<![a-z])|(?:(?<=[a-z]{{2}})s)?\b))?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_PART = re.compile(rf"\.?\d+(?:\.\d+)?|[a-z]+|[{''.join(scale for scale in SCALES if not scale.isascii())}]")
_SIMPLE = re.compile(r"\d*\.?\d+")
_GROUPED = re.compile(rf"(?:\d+|{WITH_THOUSANDS}|[1-9]\d?(?:,\d\d)+,\d{{3}})?(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d+|[1-9]\d{0,2}(?:\.\d{3})+")
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and) ?")


def full_width(text: str) -> str:
    """Return ASCII text in its full-width form, as a Chinese keyboard types it."""
    return "".join(chr(ord(character) + FULL_WIDTH_OFFSET) for character in text)


def half_width(text: str) -> str:
    """Return the text with every full-width letter, digit and sign in ASCII."""
    return re.sub("[！-～]", lambda found: chr(ord(found[0]) - FULL_WIDTH_OFFSET), text)


def normalize_digits(text: str) -> str:
    """Return the text with its numbers in ordinary digits and signs. Offsets and other punctuation stay."""
    return text if text.isascii() else re.sub("(?<=[０-９])，(?=[０-９]{3})", ",", text).translate(_PLAIN)


def find_numbers(text: str, generous: bool = False) -> Iterator[Number]:
    """Yield the numbers of a text from `normalize_digits`, without signs: a change of -12 is "a fall of 12".

    One that can be read in several ways comes once for each, the likeliest first.
    Generous reading is for data, where "120,450" may be two cells.
    """
    last = None
    for found in _NUMBER.finditer(text):
        start, end = found.span("figure")
        digits = found["digits"]
        if found[0] == digits and _SIMPLE.fullmatch(digits):  # nearly all of a large table
            last = Number(start, end, Decimal(digits), BARE, 0)
            yield last
            continue
        unit = PERCENT if found["percent"] else UNITS.get((found["unit"] or "").lower(), BARE)
        if unit.kind == "ratio":
            end = found.end()
        elif found["currency"]:
            unit = MONEY
        suffix = (found["scale"] or "").lower()
        scale = SCALES.get(suffix.strip("*- \u202f多余"), 0)
        power = int((found["power"] or "0").translate(SUPERSCRIPTS))
        if last and _starts_range(last, found):
            yield last._replace(value=last.value.scaleb(scale), unit=unit)  # the 3 of "3-5 million"
        for value in _readings(found, generous):
            whole = parse_number(f"{value:f}{suffix}") if suffix and value.is_finite() else value
            last = Number(start, end, whole.scaleb(power) if power else whole, unit, scale)
            yield last
            if found["scale"] == "m" and unit is BARE:  # "5m" may also be metres
                yield Number(start, end, value, UNITS["m"], 0)


def parse_number(text: str) -> Decimal:
    """Return the value of one well-formed number, such as -1,250.5, "twenty-five", 两万五 or 1亿2000万."""
    parts: list[Decimal] = []
    previous = ""
    tokens = _PART.findall(text.lower().replace(",", "").translate(_CHINESE_DIGITS))
    for at, token in enumerate(tokens, 1):
        if power := SCALES.get(token):
            smaller = [parts.pop()] if parts and previous not in SCALES else []
            while parts and parts[-1].adjusted() < power:
                smaller.append(parts.pop())
            parts.append((sum(smaller[1:], smaller[0]) if smaller else Decimal(1)).scaleb(power))
        elif token != "and":
            part = Decimal(NUMBER_WORDS.get(token, token))
            if at == len(tokens) and len(token) == 1 and previous in SCALES:
                part = part.scaleb(SCALES[previous] - 1)  # the 五 of 两万五 is 5000
            parts.append(part)
        previous = token
    value = sum(parts[1:], parts[0])
    return value.copy_negate() if text.startswith("-") else value


def _starts_range(previous: Number, found: re.Match[str]) -> bool:
    is_bare = previous.unit is BARE and not previous.scale
    return is_bare and bool(_RANGE.fullmatch(found.string, previous.end, found.start()))


def _readings(found: re.Match[str], generous: bool) -> list[Decimal]:
    """Return the values that the digits may have: 1,234 and 1.234,5 are grouped, and 1,2 may be two cells."""
    if found["spelled"]:
        return [parse_number(found["spelled"])]
    digits = found["digits"].replace("{,}", ",").replace("\u202f", "")
    readings = [digits.replace(",", "")] if _GROUPED.fullmatch(digits) else []
    if _DECIMAL_COMMA.fullmatch(digits) and (not readings or (generous and found["unit"] in ("%", "€"))):
        readings.append(digits.replace(".", "").replace(",", "."))
    if generous and "," in digits and (not readings or _is_in_row(found)):
        readings += [cell for cell in digits.split(",") if cell.count(".") < 2]
    return [Decimal(reading) for reading in readings or ["NaN"]]


def _is_in_row(found: re.Match[str]) -> bool:
    """Whether the commas around a number, or its having a line to itself, suggest CSV or a list."""
    start, end = found.span()
    before, after = found.string[start - 1 : start], found.string[end : end + 2]
    return before in (",", "[") or bool(re.match(r",\S", after)) or (before == "\n" and after[:1] in "\r\n")
