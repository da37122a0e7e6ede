"""Rewrites Chinese and loose English into the few English phrases that `phrases` reads. The rest is left as it is."""

import re
from collections.abc import Callable

from core.text.language import HAN
from core.text.numbers import NUMBER_WORD, NUMBER_WORDS, parse_number

WEEKDAYS = "sun mon tue wed thu fri sat".split()
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()

_SIMPLIFIED = str.maketrans(
    "週點個時鐘後兩號禮這現數雙過間與開來頭裡裏〇–—~、。’", "周点个时钟后两号礼这现数双过间与开来头里里零---, '"
)
_DAY_NAMES = dict(zip("日一二三四五六天1234567", WEEKDAYS * 3, strict=False))
_UNITS = dict(zip("秒 分 小时 钟头 天 周 月 年".split(), "sec min hour hour day week month year".split(), strict=True))
_HAN_WORDS = """大后天:today+3|后天:today+2|今天:today|今日:today|今:today|明天:today+1|明日:today+1
明年:next year|明:today+1|凌晨:morning|早上:forenoon|早晨:forenoon|清晨:forenoon|上午:forenoon|早:forenoon
中午:midday|下午:afternoon|傍晚:evening|晚上:evening|晚间:evening|晚:evening|夜里:night|半夜:night
深夜:night
午夜:night|夜间:night|夜:night|工作日:weekday|周末:weekend|每天:daily|每日:daily
天天:daily|每周末:every weekend|每周:weekly|每月:monthly|每季度:quarterly|每季:quarterly|每年:yearly
每:every|下下周:next next week|下周:next week|本周:this week|下月:next month|本月:this month
最后1天:last day|除了:except|除:except|和:and|的:of|在:at|从:from|到:to|至:to"""
_HAN = dict(pair.split(":") for pair in re.split(r"[|\n]", _HAN_WORDS))
_DIGIT = "[零一二两三四五六七八九]"
# A year digit by digit, or a number under 1000 in full. 两三 is vague, and 一百二 may be 102 or 120.
_CLEAR_NUMERAL = re.compile(f"{_DIGIT}{{4}}|(?:{_DIGIT}百)?(?:{_DIGIT}?十|零(?={_DIGIT}))?{_DIGIT}?(?<!百{_DIGIT})")
_UNIT = "sec|min|hour|day|week|month|year"
_ORDINALS = {word: n for n, word in enumerate("first second third fourth fifth".split(), 1)}
_ORDINAL = f"(?:{'|'.join(_ORDINALS)}|1st|2nd|3rd|4th|5th|last)"
_DAY_WORD = rf"(?:(?:{'|'.join(WEEKDAYS)})(?:[a-z]*days?|s|rs?)?|(?:week|work|working|business) ?day)\b"
_HOUR_WORD = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
# A number that may be an hour, as it is followed by no unit or month.
_HOUR = rf"\d\d?(?:[.:][0-5]\d)?(?: [ap]m)?(?![\w:./-]| (?:{_UNIT}|times|[ap]m|{'|'.join(MONTHS)})\b)"
_HOURS = rf"{_HOUR}(?: (?:and|to) {_HOUR})*"
_BEFORE_HOUR = rf"daily|today(?:\+\d)?|weekday|weekend|morning|afternoon|evening|night|{'|'.join(WEEKDAYS)}"


def _number(found: re.Match[str]) -> str:
    return str(int(parse_number(found[0]))) if _CLEAR_NUMERAL.fullmatch(found[0]) else found[0]


def _weekdays(found: re.Match[str]) -> str:
    week = {"每": "weekly", "下": "next week", "下下": "next next week", "本": "this week", "": ""}[found[1]]
    days = re.sub("[到至]", "-", found[2]).replace("周", "").replace("和", "")
    return f" {week} {' '.join(_DAY_NAMES.get(sign, sign) for sign in days)} "


def _position(found: re.Match[str]) -> str:
    """Return "#2" for the "second" of "second Monday", which is not the 2nd of the month."""
    word = found[1]
    if word == "last":
        return " #last "
    return f" #{_ORDINALS.get(word) or int(parse_number(word[0]))} "


def _minutes_before(hour: str, minutes: str) -> str:
    return f" {int(hour) - 1 or 12}:{60 - int(minutes):02} "


def _clock_times(hours: str) -> str:
    """Write each hour of a list as "9:00" or "9:30"."""
    return re.sub(r"(?<![\d:])(\d\d?)(?![\d:])", r"\1:00", hours.replace(".", ":"))


_STEPS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # First, because Chinese days of the month become ordinals too.
    (rf"\b({_ORDINAL})(?=(?:(?:,| and| &)+(?: the)? {_ORDINAL})* {_DAY_WORD})", _position),
    # Chinese
    ("星期|礼拜", "周"),
    ("以及|[及跟与]|还有", "和"),
    ("双休日", "周末"),
    ("左右|准时|(?<=小时)的?整点|(?<=[点时半])之间", ""),
    ("每?隔周(?![一二三四五六日天])", "每2周的"),
    ("每半年", "每6个月"),
    ("每个整点", "每小时"),
    ("[一1]刻钟", "15分钟"),
    (r"第([一二三四五1-5])个(?=[,和]|周|工作日)", _position),
    (r"最后[一1]个(?=周|工作日)", " #last "),
    (r"(?<=[每下这本])一?个(?!半)|(?<=每)逢|(?<![十\d])[一1]次", ""),
    ("这(?=[周月])", "本"),
    ("月的?月(?=[初底末])", "月"),
    ("(?<=[月度])的?第[一1]天|(?<=[月度季])初", "1号"),
    ("^月(?=1号)", ""),
    ("(?<=每年)年?[底末]|^今?年[底末]", "12月31号"),
    ("(?<=[每下本]月)[底末]|(?<=[度季])[底末]|(?<![0-9一二三四五六七八九十每下本])月[底末]", "最后1天"),
    ("((?:周[一二三四五六日天末]+[,和]?)+)(?:除外|休息)", r"除了\1"),
    ("(除了?(?:周[一二三四五六日天末]+[,和]?)+)[以之]?外", r"\1"),
    # Before numerals, which they look like: 周一三点 is Monday at three.
    (
        r"(下下|[每下本]?)周((?:[一二三四五六日天]|[1-7](?![\d:]))(?![点时])"
        r"(?:[ ,和到至-]*(?:周天|周?(?!二十)(?:[一二三四五六日]|(?<=[周,和到至-])[1-7](?![\d:a-z])))(?! ?[点时]))*)",
        _weekdays,
    ),
    (r"(?<!\d)[零一二两三四五六七八九十百]+(?!\d)", _number),
    (f"(?<=[{HAN}]) +| +(?=[{HAN}])", ""),
    (r"倒数第([2-9])天", lambda m: f" last-{int(m[1]) - 1} day "),
    (r"(?<![\d:])((?:\d\d?[,和])+)(?=\d\d?([号日点]))", lambda m: re.sub("[,和]", f"{m[2]}和", m[1])),
    (r"(\d+)次", r" \1 times "),
    (r"差(\d\d?)分(\d\d?)点|差1刻(\d\d?)点", lambda m: _minutes_before(m[2] or m[3], m[1] or "15")),
    (r"(\d\d?)点差(?:(\d\d?)分|1刻)", lambda m: _minutes_before(m[1], m[2] or "15")),
    (r"(\d+)个?半(?=小时|钟头)", r"\1.5"),
    (r"(?<![\d点])半个?(?=小时|钟头|分)", "0.5"),
    (r"(\d{4})年(\d+)月(\d+)[日号]?", r" \1-\2-\3 "),
    (r"(?<!\d)(1[0-2]|0?[1-9])月(?=\d)", lambda m: f" {MONTHS[int(m[1]) - 1]} "),
    (r"(\d+)[日号]", r" \1th "),
    (r"(\d+)[点时](半|[13]刻)", lambda m: f"{m[1]}点{30 if m[2] == '半' else int(m[2][0]) * 15}"),
    (r"(\d+)[点时](?:(\d+)分?|[钟整])?", lambda m: f" {m[1]}:{m[2] or '':0>2} "),
    (r"(?<![\d.])(?<!最后)([\d.]+)个?(秒|分|小时|钟头|天|周|(?<=个)月|年)钟?", lambda m: f" {m[1]} {_UNITS[m[2]]} "),
    (r"每隔(?= [\d.]+ (?:sec|min|hour))", "每"),  # 每隔一天 can mean a gap of one day or of two
    (r"每(秒|分|小时)钟?", lambda m: f" every {_UNITS[m[1]]} "),
    (rf"过?((?: +[\d.]+ (?:{_UNIT}))+) [以之]?后", r" in \1 "),
    ("|".join(_HAN), lambda m: f" {_HAN[m[0]]} "),
    # English
    (r"\b([ap])\.m\b\.?", r"\1m"),
    (r"(?<=\d)(?:, | ?& ?)(?=\d\d?(?!\d))", " and "),
    ("@", " at "),
    (r"\b(?:around|about|sharp|on the hour)\b", " "),
    (r"(?:,|&|[.!:](?!\d)|\s)+", " "),
    (r"\b(?:tmrw?|tomorow|tommorr?ow)\b", "tomorrow"),
    (r"\b(?:till?|until)\b", "to"),
    (r"\b(?:except(?: for)?|but(?: not)?|excluding)(?: on)?\b", "except"),
    (r"\bnightly\b", "daily night"),
    (r"\bannually\b", "yearly"),
    (r"\bfortnightly\b|\b(?:every|once a) fortnight\b", "every 2 weeks"),
    (r"\balternate\b", "every other"),
    (
        r"\bevery (second|third|2nd|3rd) (day|week|month)\b(?! of)",
        lambda m: f"every {_ORDINALS.get(m[1], m[1][0])} {m[2]}",
    ),
    (r"\b(?:every|each|once a) quarter\b(?! (?:of an )?hour)|\bof the quarter\b", "quarterly"),
    (r"\b(?:a )?quarter (?:of an )?hour\b", "15 min"),
    (r"\bend of (?:the )?year\b", "dec 31"),
    (r"\bend of (?:the )?month\b|\bmonth[ -]end\b", "last day"),
    (r"\bend(?= of| quarterly)", "last day"),
    (r"\b(?:start|beginning)(?= of| quarterly)", "1st"),
    (r"\b(?:second|2nd)[ -](?:to[ -])?last day\b", "last-1 day"),
    (r"\btwice\b", "2 times"),
    (
        rf"\b({_HOUR_WORD})[ -](fifteen|twenty|thirty|forty|fifty)(?:[ -](five))?\b",
        lambda m: f"{NUMBER_WORDS[m[1]]}:{NUMBER_WORDS[m[2]] + 5 * bool(m[3])}",
    ),
    (r"\b(\d\d?)([0-5]\d) ?(?=[ap]m\b)", r"\1:\2"),
    (r"(?<=\d)(?=[a-z])(?!st|nd|rd|th|t\d)|(?<=\d[dhm])(?=\d)", " "),
    (r"\b(mon|tues|wednes|thurs|fri|satur|sun|week)days\b|\bweekends\b", lambda m: f"every {m[0][:-1]}"),
    (r"(?<=day)( ?- ?| to | through )every ", r"\1"),
    (r"\b(morning|afternoon|evening|night)s\b", r"\1 repeatedly"),
    (r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues|weds|thurs?)\b", lambda m: m[0][:3]),
    (r"\b(?:january|february|march|april|june|july|august|sept|october|(?:sept|nov|dec)ember)\b", lambda m: m[0][:3]),
    (r"\b(?:work(?:ing)?|business) ?days?\b", "weekday"),
    (rf"\b(?:{NUMBER_WORD})\b", lambda m: str(NUMBER_WORDS[m[0]])),
    (r"\b(?:(sec)(?:ond)?|(min)(?:ute)?|(hour|day|week|month|year))s?\b", lambda m: m[1] or m[2] or m[3]),
    (r"(?<=\d )(?:hrs?|[smhdw])\b", lambda m: next(unit for unit in _UNIT.split("|") if unit[0] == m[0][0])),
    (r"\bhalf[ -]past (\d\d?)\b", r"\1:30"),
    (r"\b(?:a )?quarter (?:past|after) (\d\d?)\b", r"\1:15"),
    (r"\b([1-5]?\d) (?:min )?past (\d\d?)\b", lambda m: f"{m[2]}:{m[1]:0>2}"),
    (r"\b(?:a )?quarter to (?!12 [ap]m)(\d\d?) ?\b", lambda m: _minutes_before(m[1], "15").lstrip()),
    (r"\bhalf(?: an? | |-)(?=hour|min)", "0.5 "),
    (rf"\ban? (?={_UNIT})", "1 "),
    (r"\b(\d+) (?:and a half hour|hour and a half)", r"\1.5 hour"),
    (r"\b(?:each|once(?: every| per| 1)) ", "every "),
    (r"\btimes (?:1|per) ", "times every "),
    (r"\bevery other (day\b|week\b|month\b|hour\b|(?=[a-z]{3}\b))", lambda m: f"every 2 {m[1] or 'week '}"),
    (r"\bevery (?:1 )?(day|week|month|year)\b(?! (?:and )?[\d.]+ (?:hour|min|day))", r"\1ly"),
    (r"\bevery hour\b", "hourly"),
    (r"\b(?:dayly|everyday)\b", "daily"),
    (r"\bof the month\b", "monthly"),
    (r"\b(?:first|1st) day(?= of| monthly)|\bfirst\b", "1st"),
    (r"\bday after tomorrow\b", "today+2"),
    (r"\btomorrow\b", "today+1"),
    (rf"^((?: ?[\d.]+ (?:{_UNIT}))+) (?:from now|later)\b", r"in \1"),
    (r"\btonight\b|\bthis (?=morning|afternoon|evening)", lambda m: "today evening" if m[0] == "tonight" else "today "),
    (r"\b(?:12(?::00)? )?(noon|midnight)\b", lambda m: "12 pm" if m[1] == "noon" else m[1]),
    (r"\b(\d+) o'?clock\b", r"\1:00"),
    (r"(?<=\d)t(?=\d\d:)", " "),
    (r"\bbetween (\S+(?: [ap]m)?) and ", r"from \1 to "),
    (r"(\d [ap]m|:\d\d|\bfrom \d\d?) ?- ?(?=\d)", r"\1 to "),
    (r"(?<=\d) +(?= )", ""),
    # A bare number is an hour only where it can be nothing else: 12.25 alone may be a date.
    (rf"(?:(?<=\bat )|(?<=\bfrom )|(?<![\w:.])(?=\d\d?(?::\d\d| [ap]m))){_HOURS}", lambda m: _clock_times(m[0])),
    (rf"\b({_BEFORE_HOUR}) ({_HOURS})(?= ?$)", lambda m: f"{m[1]} {_clock_times(m[2])}"),
    (r"^(\d\d?)\.([0-5]\d)(?= (?:daily|every|today))", r"\1:\2"),
]


def normalize(text: str) -> str:
    text = text.translate(_SIMPLIFIED)
    for pattern, replacement in _STEPS:
        text = re.sub(pattern, replacement, text, flags=re.ASCII)
    return " ".join(text.split())
