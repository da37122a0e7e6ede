"""Writes the number of a list item in its list's style, such as iv, c or 十一."""

import re

# Word's styles that anydoc writes as plain digits, each with the reserved character that marks a number in it.
_CHINESE, _LEGAL, _STEMS, _CIRCLED, _PADDED, _END = map(chr, range(0xFDD1, 0xFDD7))
STYLE_MARKS = {
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand", "japaneseCounting"), _CHINESE),
    **dict.fromkeys(("taiwaneseCounting", "taiwaneseCountingThousand"), _CHINESE),
    **dict.fromkeys(("decimalEnclosedCircle", "decimalEnclosedCircleChinese"), _CIRCLED),
    "chineseLegalSimplified": _LEGAL,
    "ideographTraditional": _STEMS,
    "decimalZero": _PADDED,
}

_MARKED = re.compile(f"([{_CHINESE}-{_PADDED}])([0-9]*){_END}")
_SERIES = {_STEMS: "甲乙丙丁戊己庚辛壬癸", _CIRCLED: "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"}
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LARGEST = 3999  # a larger number stays in digits


def list_label(marker: str, number: int) -> str:
    """Return the label of an item in a list with one of anydoc's markers."""
    if marker == "bullet":
        return "-"
    if marker == "decimal" or not 0 < number <= _LARGEST:
        return f"{number}."
    label = _roman(number) if marker.endswith("roman") else chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    return f"{label.upper() if marker.startswith('upper') else label}."


def mark_number(number: str, style: str) -> str:
    """Mark a number for `spell_numbers`, if it is in one of Word's styles that need that."""
    return f"{STYLE_MARKS[style]}{number}{_END}" if style in STYLE_MARKS else number


def spell_numbers(text: str) -> str:
    return _MARKED.sub(lambda found: _spelled(found[1], int(found[2])) if found[2] else "", text)


def _spelled(mark: str, number: int) -> str:
    if mark == _PADDED:
        return f"{number:02}"
    if mark in _SERIES:
        return _SERIES[mark][number - 1] if 0 < number <= len(_SERIES[mark]) else str(number)
    if not 0 < number <= _LARGEST:
        return str(number)
    digits, units = ("零一二三四五六七八九", "千百十") if mark == _CHINESE else ("零壹贰叁肆伍陆柒捌玖", "仟佰拾")
    places = zip(map(int, f"{number:04}"), [*units, ""], strict=True)
    text = "".join(digits[digit] + unit if digit else "零" for digit, unit in places)
    return re.sub("^一十", "十", re.sub("零+", "零", text).strip("零"))


def _roman(number: int) -> str:
    text = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text
