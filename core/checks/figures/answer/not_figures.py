"""Which numbers in an answer are figures, as against dates, names, list numbers and small counts."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from core.checks.figures.answer.patterns import DAY, END, MONTH_NAME, MONTH_NUMBER, SCALED, TO, WEEKDAY
from core.checks.figures.answer.short_dates import without_short_dates
from core.checks.figures.answer.sure_figures import is_sure_figure
from core.support.lazy import lazy_pattern
from core.text.language import HAN
from core.text.numbers import Number, find_numbers, normalize_digits

CODE = lazy_pattern(r"(?s:```.*?(?:```|\Z)|~~~.*?~~~)|`[^`\n]+`")
_NAMED = (
    "pages?|pp?|(?:weeks?|wk|quarter)(?=.?\\d\\d?\\b)|day(?=.?\\d{1,3}\\b)|"
    "steps?|chapters?|section|table|figure|fig|rows?|lines?|no|id|order|"
    "invoice|ticket|item|room|floor|flight|route|gate|sku|store|rank|"
    "phase|article|clause|iso|rfc|http|port|error|code|ext"
)
_NO_LABEL = "".join(rf"(?<!\b{word} )" for word in "per a each every this last next previous prior average".split())
_VERSIONED = "version|release|section|python|java|node|ios|android|windows|ubuntu|macos|iphone|excel|版本"
_STAMPS = (
    r"https?://[!-~]+",
    r"\b\d{4}(?:[-/]\d\d?[-/]\d\d?|\.\d\d?\.\d\d?\b|[-/](?:0[1-9]|1[0-2])\b(?!\.\d))(?:t(?=\d))?",
    r"(?<![\d.])\d\d?:[0-5]\d(?::\d\d(?:\.\d+)?)?(?!\d|\.\d)",
)
STAMP = lazy_pattern(rf"(?=[\dh])(?:{'|'.join(_STAMPS)})", re.IGNORECASE | re.ASCII)
_NO_FIGURES = (
    # Lists, headings and cites
    r"^[ \t>#*_-]{0,12}[(（]?\d{1,3}(?:[.)）](?!\d)(?=.*\S)|、)",
    r"^(?:#+ |\*\*)\d\d?(?:\.\d\d?)+\.? (?!percent|\w+illion)",
    r"^\| ?\d{1,2} ?(?=\|)|(?:(?<=[,;:] )|(?<=[，；：])|(?<=and ))[(（]\d[)）]",
    r"\[\^?\d{1,3}\]|#\d+|§ ?\d[\d.]*+|\b\d+(?:st|nd|rd|th)\b",
    rf"第 ?[\d一二三四五六七八九十百千零]+(?:(?:{TO}|[、.])\d+){{0,5}}|\b\d+ ?(?:号|楼|届|路|室)|\b\d[\d.]{{0,2}} ?折",
    # Dates and times
    rf"\b\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)\b|\b(?:0?[1-9]|1[0-2])/(?:{DAY}|20\d\d){END}",
    rf"\b{DAY}(?:{TO}{DAY})? {MONTH_NAME}|\b{MONTH_NAME} {DAY}(?:{TO}{DAY})?{END}",
    rf"\b{DAY}/{MONTH_NUMBER}{END}|\b{MONTH_NUMBER}-{DAY}{TO}{MONTH_NUMBER}-{DAY}{END}",
    rf"\b{MONTH_NUMBER} ?月 ?{DAY}[日号]?{TO}{DAY} ?[日号]",
    rf"\b{WEEKDAY} {DAY}(?=\**[:：])",
    rf"(?<![\d.,])(?:\d{{3,4}}(?:{TO}\d{{4}})? ?财?年|\d\d?(?:{TO}\d\d?)? ?(?:月|日(?!元)|世纪|年代))",
    r"\b\d\d?[点时](?:\d\d?分?(?:\d\d?秒)?)?|\b\d\d?(?:\.\d\d)? ?[ap]\.?m\b|\butc ?[-+]\d+|\b24/7|\b\d\d?:\d\d?\b",
    r"(?<![\d.])\d:[0-5]\d\.\d\d?\b",  # a race time
    rf"\b(?:fy)?(?:19|20)\d\d[-–/]\d\d{END}|\b\d+0s\b|\b\d+ ?(?:bce?|ad|ce)\b|['’]\d\d\b",
    r"\b\d\d? ?(?:h|hrs?|hours?|小时) ?\d\d? ?(?:m|mins?|minutes?|分(?: ?\d\d? ?秒)?)(?![a-z])",
    r"\b\d\d? ?分 ?\d\d?(?:\.\d+)? ?秒|\bper 10,000|\b\d\d? ?m(?:in)? ?\d\d? ?s(?:ec)?\b",
    r"[〇零一二三四五六七八九]{4}年|\b\d[05]后",
    r"(?<![$¥])\b618(?= ?(?:期间|大促|活动|优惠|促销|当[天月周]|预售))|\b12306\b",
    # Names
    rf"\b(?=[a-z]){_NO_LABEL}(?:{_NAMED})\.? ?\*?\d+(?:{TO}\d+)?{END}",
    rf"(?:{_VERSIONED}|\bv) ?\d+(?:\.\d+)*+(?!{SCALED})",
    r"(?:编号|单号|工号|尾号|订单号|账号|邮编|电话|(?<![每单个均])门店)[:： ]{0,2}\d++(?![.,]\d|[%万亿元家个次])",
    r"\b(?!usd|eur|gbp|cny|rmb|x\d)[a-z]++[-_]?\d\w*+(?:[-.]\d\w*+)*+|\b\d++(?:-\d++){2,}|"
    r"(?<![百千万亿])\b0\d++(?![.,]\d)",
    r"\b[1-9]\d?\.\d\d?(?:\.\d++)+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b\d++(?!e\d)[a-z]++\d\w*+|\b[2-6](?-i:[GD])\b",
    r"\bflight [a-z]{2} \d+|\bp ?[<≤] ?0?\.0+[15]|一成不变|[\d一二两三四五六七八九十]成[员本功绩]",
    r"\b\d[\w-]{0,60}\.(?:pdf|csv|xlsx?|docx?|txt|md|png)\b|(?<![\d,.])\d\d?(?:,\d\d?){2,}(?!\d)",
    # How much was looked at, and the constants of a formula
    rf"(?:\b(?:top|bottom|first|last|past|next)[ -]|(?<![目之此以当税提])前 ?)\d{{1,3}}{END}",
    r"(?:过去|近|未来) ?\d{1,3} ?(?:天|周|个月|年|小时)|\b(?:24[ -]hour|(?:14|28|30|60|90|365)-day|365 days)",
    r"24小时|\b52[ -]week|\b\d{1,3}-(?:day|week|month) (?=average|moving|rolling|trend|forecast|total|high|low)",
    r"(?:每(?:花|投入?|卖)?|\bper|\bevery) ?[$€£¥]?1(?![\d万亿]|[.,]\d| ?[a-z]illion|[kmb]\b)",
    rf"(?<![\d.,])1(?= ?(?:[a-z]{{1,9}}|[{HAN}]{{1,3}}?)?\** ?(?:[=≈]"
    r"|约?[可能]?兑|约?等于|约合|buys|equals|is worth))",
    rf"(?:[×*/÷x]|\\times|out of|\bper|乘以|满分|每) ?(?:100,000|1,?000|100)%?{END}|\b100% (?:sure|certain)",
    rf"(?<=\.\d)/(?:5|10){END}|(?<=\.\d\d)/(?:5|10){END}|(?:out of|满分) ?(?:5|10){END}",
    r"(?:百分之百|十万火急|十万八千里|一五一十|三百六十行|[几数][十百千万亿]+)",
    r"(?:[一二两三四五六七八九]{2}[十百千万亿]+)",
)
_NO_FIGURE = lazy_pattern(  # which never starts or ends inside a number
    rf"(?!(?<=\d[.,])\d|(?<=\d)\d)(?:{'|'.join(_STAMPS + _NO_FIGURES)})(?!(?<=\d)\.?\d)",
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)
_TOTAL_SHARE = lazy_pattern(
    r"((?:total|sum|add up|合计|总计|总和)[^\n%]{0,80}?)(?<![\d.,])(100(?:\.0+)?%)", re.IGNORECASE
)
_PROPOSAL = lazy_pattern(
    rf"(?:建议|争取|力争|(?:(?<![{HAN}])|下[周月]|下季度|明年)目标|目标[设定]"
    r"|\b(?:aim(?:ing)? (?:for|to)|suggest|recommend"
    r"|propose|consider|set a (?:target|goal)|(?:target|goal) for next)\b)(?:[^\n。！？!?;；.]|\.(?=\d)){0,100}",
    re.IGNORECASE,
)
_REPORTED = lazy_pattern(  # from here on, a proposal is giving its grounds
    r"[了已占其因]|[本上][周月]|[同环]比(?:下|减)|目前|当前|完成|达成|目标的"
    r"|\b(?:fell|rose|grew|dropped|was|were|is|are|ha[sd]|have|which|where|because|since|as|after|given)\b",
    re.IGNORECASE,
)
_ROUND_SHARE = lazy_pattern(r"(?<![\d.,])(?:\d?[05](?:%? ?[-–~～至到] ?\d?[05])?) ?(?:%|percent)")
_PLAIN_FENCE = lazy_pattern(
    r"(?:```|~~~)(?:text|txt|plain(?:text)?|markdown|md|csv|table|output)?(?![a-z])", re.IGNORECASE
)
_SYNTAX = lazy_pattern(
    r"[;{}]$|^[^|\n]{0,80}?\b[a-z_]\w*+\([^|\n]{0,200}$|^ {0,12}(?:[a-z_][\w.]*+ ?= ?[^=\n]{1,200}$|[A-Z_]++=|\$ [a-z]"
    r"|(?i:select|import|def|pip|git|curl|sudo|docker|npm) )| --?[a-z]",
    re.MULTILINE,
)
_ARRAY = lazy_pattern(r"\[\d[\d.,]*+\]")
_AMOUNTS = lazy_pattern(
    r"(?:[^a-z\[\]{}_#]|(?<=\d) ?(?:[kmb]|bn|[mb]illion|usd|eur|cny|kg|km|units|orders)\b)*+", re.IGNORECASE
)


def blanked(pattern: re.Pattern[str], text: str) -> str:
    """Return the text with each match hidden, at the same offsets."""
    return pattern.sub(lambda found: "\0" * len(found[0]), text)


def figures(answer: str, sources: Iterable[str] = ()) -> Iterator[tuple[list[Number], bool]]:
    """Yield each figure's readings, and whether it is surely one. The dates in the sources tell 12-15 from a range."""
    text = _only_figures(answer, sources)
    whole_answer = text.strip(" \n*-.!。！")
    for _, group in groupby(find_numbers(text), lambda number: number.start):
        readings = list(group)
        is_sure = is_sure_figure(readings[0], text, whole_answer)
        if is_sure or text[readings[0].start].isascii():
            yield readings, is_sure


def _only_figures(answer: str, sources: Iterable[str]) -> str:
    """Return the answer with the numbers that are no figures hidden, at the same offsets."""
    text = CODE.sub(_without_code, normalize_digits(answer))
    text = without_short_dates(text, sources)
    text = _PROPOSAL.sub(_without_targets, text)
    text = _TOTAL_SHARE.sub(lambda found: found[1] + "\0" * len(found[2]), text)
    text = blanked(_NO_FIGURE, text)
    return _ARRAY.sub(lambda found: found[0].replace(",", ";"), text)  # [120,340] is two numbers


def _without_code(found: re.Match[str]) -> str:
    """Backticks also set off amounts and line up tables."""
    text = found[0]
    if text.startswith(("```", "~~~")):
        is_code = not _PLAIN_FENCE.match(text) or bool(_SYNTAX.search(text))
    else:
        is_code = not _AMOUNTS.fullmatch(text)
    return "\0" * len(text) if is_code else text.replace("`", "*")


def _without_targets(proposal: re.Match[str]) -> str:
    """Hide the round percentages that a proposal aims for, but not those in its grounds."""
    grounds = _REPORTED.search(proposal[0])
    cut = grounds.start() if grounds else len(proposal[0])
    return blanked(_ROUND_SHARE, proposal[0][:cut]) + proposal[0][cut:]
