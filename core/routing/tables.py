"""What a request wants of the chat's tables: a report, and on which period."""

from typing import Literal

from core.routing import patterns
from core.routing.heuristics import route
from core.routing.instruction import read
from core.routing.patterns import any_of

WEEK = any_of(r"week(?:ly|s)?|wow|[周週]|星期|礼拜|禮拜")
MONTH = any_of(r"month(?:ly)?|mom|月[报報度]|[本上个個这這当當]月")
DATES = any_of(r"""\d+(?:st|nd|rd|th)?|q[1-4]|jan(?:uary)?|feb(?:ruary)?|march|april|(?:in|for|of) may|june|july
    aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|[一二三四五六七八九十](?:月|季度)""")
REPORT = any_of(r"""reports?|summary|recap|review|overview|digest|round-?up|run-?down|write-?up|update|brief(?:ing)?
    analysis|[周週月日年季简簡汇匯][报報]|[报報][告表]|小[结結]|[复復]盘|概[况況览覽]""")
ANALYSE = any_of(r"""analy[sz]e|summari[sz]e|write (?:\w+ ){0,3}up|分析|[总總][结結]|[复復]盘|[盘盤][点點]""")
DATA = any_of(r"""data(?:set)?|sales|revenue|orders|takings|figures|numbers|spreadsheet|sheet|table|export|csv|xlsx?
    [数數][据據]|[销銷][售量]|[业業][绩績]|[营營][收业業]|[经經][营營]|[订訂][单單]|流水|表格|[这這该該][个個份张張]?表""")
HOW_DID_IT_GO = any_of(r"how (?:did|were|was|are|is|have) .{0,30}(?:week|month)|(?:[周週月]|星期).{0,8}(?:怎么样|如何)")
# A question about one figure, or a piece of writing on some other subject.
NARROW = any_of(r"""^(?:what|which|who|when|where|why|how (?:many|much))(?! about)|[哪谁誰]|多少|为什么|是什么|有几""")
OTHER_SUBJECT = any_of(r"""(?:report|summary|review|update) (?:on|about) (?!(?:this|last) (?:week|month))\w+
    关于(?![这本上])|工作[周月日总]|述职|学习""")


def asks_for_report(text: str, *, table_attached: bool) -> bool:
    """Whether a request, in a chat that holds a table, wants a general report on that table."""
    request = read(text)
    if request.has(patterns.REMEMBER, patterns.LATER, patterns.CODE_TASK, patterns.TRANSLATE, NARROW):
        return False
    names_data, names_period = request.has(DATA), request.has(WEEK, MONTH)
    if request.has(HOW_DID_IT_GO):
        return table_attached or names_data
    if not request.has(REPORT, ANALYSE):
        return False
    return table_attached or names_data or (names_period and not request.has(OTHER_SUBJECT))


def is_question(text: str) -> bool:
    """Whether it asks who, what, when, where or how many."""
    return read(text).has(NARROW)


def is_small_talk(text: str) -> bool:
    return route(text).reason == "greeting"


def period_named(text: str) -> Literal["week", "month", "all"]:
    request = read(text)
    week, month = WEEK.search(request.ask), MONTH.search(request.ask)
    if week and month:
        return "week" if week.start() < month.start() else "month"
    if week:
        return "week"
    return "month" if month else "all"


def names_dates(text: str) -> bool:
    return read(text).has(DATES)
