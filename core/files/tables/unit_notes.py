"""Reads the unit that a note or a column's name states, such as 单位：万元, "in thousands" or "$000"."""

import re
import unicodedata

from core.files.tables.cell_formats import MEASURES, UNITS

CHINESE_SCALE = "万亿|百万|千万|十万|[百千万亿]"
SCALE_WORDS = {
    "thousand": "thousand thousands 000 000s k",
    "million": "million millions m mn mm mio mil",
    "billion": "billion billions b bn",
}
SCALES = {word: scale for scale, words in SCALE_WORDS.items() for word in words.split()}
LONGEST_ABBREVIATION = 3  # letters; without a currency, "m" and "mm" are lengths
NAMED_UNITS = {name.lower(): unit for name, unit in UNITS.items()}
NAMED_UNITS |= {"dollars": "$", "dollar": "$", "euros": "€", "euro": "€", "pounds": "£", "yuan": "¥", "yen": "JP¥"}
NAMED_UNITS |= {"tonnes": "tonnes", "tons": "tons"}
FILLERS = set("all amounts amount figures values are is expressed stated shown in of us u s unit units".split())
FILLERS |= {"note", "currency"}
LEAD = r"(?:(?:金额|货币|计量|数量|数据)?单位(?:均为|为|是|:)|币种:)"
CHINESE = re.compile(rf"(?:注:)?{LEAD}?(?:人民币)?(?P<scale>{CHINESE_SCALE})?(?P<unit>\w*?)(?:人民币)?")
IN_A_SENTENCE = re.compile(
    rf"{LEAD} *[^\s,;()。、]+|\bin (?:\S+ )?(?:thousands|millions|billions)(?: of (?:u\.?s\.? )?\w+)?"
)
ENDING = re.compile(rf"(?:{CHINESE_SCALE})[美欧日港]?元$|(?:[$€£¥]|\b(?:usd|eur|gbp|rmb|cny))[ ']?(?:000s?|m|k|bn)$")
SIMPLIFIED = str.maketrans("單萬億幣額為貨噸歐’‘", "单万亿币额为货吨欧''")
LONGEST_NOTE = 300


def stated_units(text: str) -> list[str]:
    """Return the units that the text states, such as ["万元"] or ["thousand $"], without repeats."""
    text = _plain(text)
    parts = re.split(r"[()\[\],;、]", text) + IN_A_SENTENCE.findall(text) + ENDING.findall(text)
    parts += re.findall(r"\bin (?:thousands|millions|billions)", text)  # of something that is no known unit
    units = list(dict.fromkeys(filter(None, map(_read_unit, parts))))
    units = [unit for unit in units if not any(other != unit and unit in split_unit(other) for other in units)]
    # A currency and a scale may be stated apart, as in "(USD, in thousands)".
    scales, currencies = [unit for unit in units if unit in SCALE_WORDS], [unit for unit in units if is_money(unit)]
    if len(units) == 2 and scales and currencies:
        return [with_scale(currencies[0], scales[0])]
    return units


def is_unit_note(text: str) -> bool:
    """Whether the text states a unit in so many words, and says nothing else."""
    text = _plain(text).strip("() ")
    is_spelt_out = re.match(rf"(注:)?{LEAD}|(all )?(amounts |figures |values )?(are )?in |units?:", text)
    return bool(is_spelt_out and _read_unit(re.split("[,;、]", text)[0]))


def split_unit(unit: str) -> tuple[str, str]:
    """Return a unit's scale, and the rest: 万元 is 万 and ¥."""
    found = re.fullmatch(rf"({CHINESE_SCALE}|{'|'.join(SCALE_WORDS)})? ?(.*)", unit)
    assert found
    return found[1] or "", UNITS.get(found[2], found[2])


def with_scale(unit: str, scale: str) -> str:
    if scale.isascii():
        return f"{scale} {unit}".strip()
    return scale + {"¥": "元", "$": "美元", "€": "欧元", "£": "英镑"}.get(unit, unit)


def is_money(unit: str) -> bool:
    return split_unit(unit)[1] not in ("", "%", "h", "mixed", "tonnes", "tons", *MEASURES)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:LONGEST_NOTE]).translate(SIMPLIFIED).lower()
    return re.sub(r"(?<=\d)[,.'] ?(?=000)", "", text)  # the end of 10,000 is no unit


def _read_unit(text: str) -> str:
    """Return the unit if the text holds one and nothing else, or "" if it does not."""
    if "/" in text:  # 元/吨 is a price, and 收入/万元 is a name with its unit
        before, _, after = text.rpartition("/")
        first, second = _read_unit(before), _read_unit(after)
        return f"{first}/{after.strip()}" if first else second
    chinese = CHINESE.fullmatch(re.sub(r"[\s。]", "", text))
    if chinese and not text.isascii() and (chinese["unit"] in NAMED_UNITS or not chinese["unit"]):
        unit = NAMED_UNITS.get(chinese["unit"], "¥" if "人民币" in text else "")
        return with_scale(unit, chinese["scale"] or "")
    return _read_words(text)


def _read_words(text: str) -> str:
    """Return the unit if the text's words are at most one scale and one unit, such as "thousands of euros"."""
    words = [word for word in re.findall(r"[a-z]{1,2}\$|[^\W\d_]+|\d+s?|[^\s'.:_]", text) if word not in FILLERS]
    scales = [word for word in words if word in SCALES]
    units = {NAMED_UNITS.get(word) for word in words if word not in SCALES}
    if None in units or len(units) > 1 or len(scales) > 1:
        return ""
    unit = next(filter(None, units), "")
    if not scales:
        return unit
    if not unit and scales[0].isalpha() and len(scales[0]) <= LONGEST_ABBREVIATION:
        return ""
    return with_scale(unit, SCALES[scales[0]])
