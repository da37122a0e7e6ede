"""Which numbers in an answer are figures, as against dates, names, list numbers and small counts."""

import re
from collections.abc import Iterator
from itertools import groupby

from core.checks.numbers import BARE, Number, plain, read

SMALL_COUNT = 12

CODE = re.compile(r"(?s:```.*?(?:```|\Z)|~~~.*?~~~)|`[^`\n]+`")
_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|ember|ober)?\b\.?"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TO = r" ?(?:[-–~～至到]|to|and) ?"
_SCALED = r" ?(?:[%万亿元]|美元|percent|[mb]illion|thousand)"
_END = rf"(?!\d|[.,]\d|{_SCALED})"
_NAMED = (
    "pages?|pp?|weeks?|wk|quarter|day|steps?|chapters?|section|table|figure|fig|rows?|lines?|no|id|order|"
    "invoice|ticket|item|room|floor|flight|route|gate|sku|store|rank|"
    "phase|article|clause|iso|rfc|http|port|error|code|ext"
)
_VERSIONED = "version|release|section|python|java|node|ios|android|windows|ubuntu|macos|iphone|excel|版本"
_STAMPS = (
    r"https?://[!-~]+",
    r"\b\d{4}(?:[-/]\d\d?[-/]\d\d?|\.\d\d?\.\d\d?\b|[-/](?:0[1-9]|1[0-2])\b(?!\.\d))(?:t(?=\d))?",
    r"(?<![\d.])\d\d?:[0-5]\d(?::\d\d(?:\.\d+)?)?(?!\d|\.\d)",
)
STAMP = re.compile(rf"(?=[\dh])(?:{'|'.join(_STAMPS)})", re.IGNORECASE | re.ASCII)
_NO_FIGURES = (
    # Lists, headings and cites
    r"^[ \t>#*_-]{0,12}[(（]?\d{1,3}(?:[.)）](?!\d)(?=.*\S)|、)",
    r"^(?:#+ |\*\*)\d\d?(?:\.\d\d?)+\.? (?!percent|\w+illion)",
    r"^\| ?\d{1,2} ?(?=\|)|[(（]\d\d?[)）]|\[\^?\d{1,3}\]|#\d+|\b\d+(?:st|nd|rd|th)\b",
    rf"第 ?[\d一二三四五六七八九十百千零]+(?:(?:{_TO}|[、.])\d+){{0,5}}|\b\d+ ?(?:号|楼|届|路|室)|\b\d[\d.]{{0,2}}折",
    # Dates and times
    rf"\b\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)\b|\b(?:0?[1-9]|1[0-2])/(?:{_DAY}|20\d\d){_END}",
    rf"\b{_DAY}(?:{_TO}{_DAY})? {_MONTH}|\b{_MONTH} {_DAY}(?:{_TO}{_DAY})?{_END}",
    rf"(?<![\d.,])(?:\d{{3,4}}(?:{_TO}\d{{4}})? ?财?年|\d\d?(?:{_TO}\d\d?)? ?(?:月|日(?!元)|世纪|年代))",
    r"\b\d\d?[点时](?:\d\d?分?(?:\d\d?秒)?)?|\b\d\d?(?:\.\d\d)? ?[ap]\.?m\b|\butc ?[-+]\d+|\b24/7|\b\d\d?:\d\d?\b",
    rf"\b(?:fy)?(?:19|20)\d\d[-–/]\d\d{_END}|\b\d+0s\b|\b\d+ ?(?:bce?|ad|ce)\b|['’]\d\d\b",
    r"\b\d\d? ?(?:h|hrs?|hours?|小时) ?\d\d? ?(?:m|mins?|minutes?|分)(?![a-z])",
    r"\b\d[05]后|(?<![$¥])\b618(?=期间|大促|活动)",
    # Names
    rf"\b(?:{_NAMED})\.? ?\d+(?:{_TO}\d+)?{_END}|(?:{_VERSIONED}|\bv) ?\d+(?:\.\d+)*+(?!{_SCALED})",
    r"(?:编号|单号|工号|尾号|订单号|账号|邮编|电话|门店)[:： ]{0,2}\d+(?![\d.,]*[%万亿元家个])",
    r"\b(?!usd|eur|gbp|cny|rmb|x\d)[a-z]++[-_]?\d\w*+(?:[-.]\d\w*+)*+|\b\d++(?:-\d++){2,}|"
    r"(?<![百千万亿])\b0\d++(?![.,]\d)",
    r"\b[1-9]\d?\.\d\d?(?:\.\d++)+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b\d++(?!e\d)[a-z]++\d\w*+|\b[2-6](?-i:[GD])\b",
    r"\bflight [a-z]{2} \d+|\bp ?[<≤] ?0?\.0+[15]|一成不变|[\d一二两三四五六七八九十]成[员本功绩]",
    r"\b\d[\w-]{0,60}\.(?:pdf|csv|xlsx?|docx?|txt|md|png)\b|(?<![\d,.])\d\d?(?:,\d\d?){2,}(?!\d)",
    # How much was looked at, and the constants of a formula
    rf"(?:\b(?:top|bottom|first|last|past|next)[ -]|(?<![目之此以当税提])前 ?)\d{{1,3}}{_END}",
    r"(?:过去|近|未来) ?\d{1,3} ?(?:天|周|个月|年|小时)|\b(?:24[ -]hour|(?:30|90|365)-day|365 days|52[ -]week)|24小时",
    rf"(?:[×*/÷x]|\\times|out of|\bper|乘以|满分|每) ?(?:100,000|1,?000|100)%?{_END}|\b100% (?:sure|certain)",
    r"(?:百分之百|十万火急|十万八千里|一五一十|三百六十行|[几数][十百千万亿]+)",
    r"(?:[一二两三四五六七八九]{2}[十百千万亿]+)",
)
_NO_FIGURE = re.compile(  # which never starts or ends inside a number
    rf"(?!(?<=\d[.,])\d|(?<=\d)\d)(?:{'|'.join(_STAMPS + _NO_FIGURES)})(?!(?<=\d)\.?\d)",
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)
_TOTAL_SHARE = re.compile(
    r"((?:total|sum|add up|合计|总计|总和)[^\n%]{0,80}?)(?<![\d.,])(100(?:\.0+)?%)", re.IGNORECASE
)
_RESULT = re.compile(
    r"(?:(?:\b(?:result|answer|total|sum|difference|product|average|mean|median|remainder)\**(?: is| was|:)|\bequals"
    r"|\bcomes to|[=≈]|(?:结果|答案?|总数|总和|合计|平均值)\**[是为:：]{1,2}|等于)"
    r"|(?P<weak>\b(?:is|was|get)|'s|[是为得]))[ *-]*\Z",
    re.IGNORECASE | re.ASCII,
)
_CLAUSE_END = re.compile(r"\**(?:[.!。！]|$)", re.MULTILINE)
_COUNTED = re.compile(
    r"\** ?(?:(?:unit|item|piece|order|customer|user|employee|visitor|row|record|point|word|ticket|student|resident)s\b"
    r"|people|[多余]?[人个件台名家笔单次条份位辆套张本户字箱只倍])"
)
_WHEN = re.compile(r"\b(?:in|since|until|during|year|born|died|circa) \Z", re.IGNORECASE)


def blanked(pattern: re.Pattern[str], text: str) -> str:
    """With each match hidden, at the same offsets."""
    return pattern.sub(lambda found: "\0" * len(found[0]), text)


def figures(answer: str) -> Iterator[list[Number]]:
    """The readings of each figure, in order."""
    text = _TOTAL_SHARE.sub(lambda found: found[1] + "\0" * len(found[2]), blanked(CODE, plain(answer)))
    text = re.sub(r"\[\d[\d.,]*+\]", lambda cells: cells[0].replace(",", ";"), blanked(_NO_FIGURE, text))
    alone = text.strip(" \n*-.!。！")
    for _, group in groupby(read(text), lambda number: number.start):
        readings = list(group)
        if _is_figure(readings[0], text, alone):
            yield readings


def _is_figure(number: Number, text: str, alone: str) -> bool:
    written, before = text[number.start : number.end], text[max(0, number.start - 24) : number.start]
    is_spelled = not any(map(str.isdigit, written))
    if number.unit.kind not in ("", "time"):
        return not (is_spelled and len(written) == 1 and text.startswith(("块", "度"), number.end))  # 一块儿, 一度
    if not (is_spelled or written.isdigit()) or written == alone:
        return True
    result = _RESULT.search(before)
    if is_spelled:
        is_counting = number.unit is not BARE or _COUNTED.match(text, number.end) or result
        return number.value >= 1000 or (number.value > SMALL_COUNT and bool(is_counting))
    if number.value <= SMALL_COUNT:
        return bool(result and (not result["weak"] or _CLAUSE_END.match(text, number.end)))
    if len(written) != 4 or number.value >= 2100 or number.unit is not BARE or (result and not result["weak"]):
        return True
    return not _WHEN.search(before) and (number.value < 1900 or bool(_COUNTED.match(text, number.end)))
