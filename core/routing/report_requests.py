"""Recognises a request for a report on one of the chat's tables, and a request to change the last report.

A request is judged clause by clause. A clause that names a report ("weekly report") asks for one, unless it only talks
about one. A clause that is vaguer ("summarise…") asks for one only if it has no subject other than the table.
"""

import re
from collections.abc import Collection, Sequence

from core.domain.events import PastTurn
from core.routing import patterns
from core.routing.file_requests import names_the_report, only_asks_for_file, only_sent_a_file, without_file_wishes
from core.routing.instruction import read
from core.routing.patterns import any_of

CLAUSE_END = re.compile(r"[,.;!?。、\n]")
NAMES_A_REPORT = any_of(r"""reports?|dashboard|(?:weekly|monthly|daily|sales|executive) (?:summary|recap|review|update)
    [周週月日年季简簡汇匯][报報]|[报報][告表]|看板""")
ABOUT_A_REPORT = any_of(r"""thanks?|cancel|stop|delete|template|don't|do not|no (?:\w+ )?report|shorte[nr]|wrong
    translate|^(?:is|are|was|does|did|how|why|who|when did)|^(?:what|which)(?! about| i| we)
    (?:in|from|of|for) (?:the|that|your|my) (?:\w+ )?report
    (?:export|save|convert|print|send|email|forward) (?:the|that|this) (?:\w+ )?report (?:as|to|in)
    [哪谁誰]|多少|什么|有几
    [谢謝]|取消(?!的|订单)|停止|删除|模板|不[要用需](?:写|出|生成)?[周週月日]?[报報]
    翻译|怎[么麼]写|如何写
    [报報告](?:[里裡中](?!记得|要|排除|去掉)|很|不错|挺|的.*(?:不对|错)|.*(?:导出|转成|改短))""")
OTHER_SUBJECT = any_of(r"""report (?:on|about) (?!(?:this|last|the) (?:week|month))\w+|(?:bug|weather|book|lab) report
    (?:project|status|progress|research|incident) report
    关于(?![这本上])|工作[周月日总]|述职|学习|读书|调研|研究|行业""")
OVERVIEW = any_of(r"""analy[sz]e|analysis|summari[sz]e|summary|sum up|write (?:\w+ ){0,3}up|recap|review|overview
    digest|round-?up|run-?down|break ?down|highlights|insights|takeaways|tl|performance|numbers|comparison|look at
    how (?:did|were|was|are|have)|what happened
    分析|[总總][结結]|小[结結]|[汇匯][总總]|[复復]盘|[盘盤][点點]|概[况況览覽]|情[况況]
    整理|解读|对比|亮点|看[看下]|怎[么麼]样|咋样|如何""")
DATA = any_of(r"""data(?:set)?|sales|revenue|orders|takings|figures|numbers|spreadsheet|sheet|table|export|file|csv
    xlsx?|business|we|[数數][据據]|[销銷]售[额額]?|[销銷]量|[业業][绩績]|[营營][收业業]额?|[经經][营營]|[订訂][单單]|流水|生意|卖得?
    表格?|文件""")
PERIOD = any_of(r"""weeks?|weekly|months?|monthly|quarter|year|days?|today|yesterday|q[1-4]
    [周週月天日年]|星期|礼拜|禮拜|季度""")
FILLER = any_of(r"""please|pls|can|could|would|you|i|me|my|our|us|need|want|like|give|get|write|make|prepare|show
    take|do|go|send|a|an|the|this|these|that|it|of|for|on|in|at|to|by|and|over|with|last|past|latest|quick|short
    brief|key|what are|from|attached|boss|manager|team|s|dr|\d+
    [请請麻烦帮幫给給我们們你把这這那本上个個份张張的地一下做出写寫来來和与跟有按最近过去]
    生成|什么|统计|老板|经理|领导|发|看|[二两三四五六七八九十]""")
CHANGE = any_of(r"""leave out|exclud\w+|without|except|ignore|drop|^(?:now |and )?(?:only|just|by)|(?:split|down) by
    redo|again|same (?:for|but)|instead|去掉|排除|剔除|不[含算]|不包[含括]|只[看要算]|^再?按|改成|换成|重[新做]|再看""")
COMPARE = any_of(r"compar(?:e[ds]?|ing|ison)|versus|vs|against|[对對相环環]?比[较較]?")
BEFORE = any_of(r"""(?:last|previous|prior|earlier) (?:week|month|one|file|upload)
    (?:week|month) (?:before|on \w+|over \w+)
    上一?[个個]?(?:[周週月次期份]|星期|礼拜|禮拜)|之前|[环環]比""")
COMPARISON_FILLER = any_of(r"how|does|did|is|now|then|new|one|ok|同|较|起来|怎[么麼]样|如何|呢|吧|再|新|变化|有|比")
MAX_CHANGE_WORDS = 15


def asks_for_report(text: str, *, table_attached: bool, columns: Collection[str] = ()) -> bool:
    """Whether a request, in a chat that holds a table with these columns, wants a general report on that table."""
    request = read(text)
    if request.has(patterns.REMEMBER, patterns.LATER) or request.links:
        return False
    if _asks_to_compare(text):
        return True
    about_the_table = table_attached or request.has(DATA) or _without(columns, request.ask) != request.ask
    # "Export the report to PDF" is about an earlier report, while "写周报并导出PDF" asks for one.
    ask = request.ask if names_the_report(text) else without_file_wishes(request.ask)
    for clause in map(str.strip, CLAUSE_END.split(ask)):
        if not NAMES_A_REPORT.search(clause):
            if _is_overview_of_table(clause, columns) and (about_the_table or PERIOD.search(clause)):
                return True
        elif not ABOUT_A_REPORT.search(clause) and (about_the_table or not OTHER_SUBJECT.search(clause)):
            return True
    return False


def asks_for_report_file(text: str) -> bool:
    """Whether it is only "send the report as a PDF" or the like. With no report to send, that asks for one."""
    return only_asks_for_file(text) and names_the_report(text)


def _is_overview_of_table(clause: str, columns: Collection[str]) -> bool:
    rest, overview_words = OVERVIEW.subn(" ", clause)
    rest = _without(columns, rest)
    for known in (DATA, PERIOD, FILLER):
        rest = known.sub(" ", rest)
    return overview_words > 0 and not any(map(str.isalpha, rest))


def _asks_to_compare(text: str) -> bool:
    """Whether a short request asks for a comparison with the period before, and has no question besides."""
    request = read(text)
    clauses = [clause.strip() for clause in CLAUSE_END.split(request.ask)]
    others = [clause for clause in clauses if not _is_comparison(clause)]
    return others != clauses and request.length <= MAX_CHANGE_WORDS and not any(map(patterns.ASK.search, others))


def _is_comparison(clause: str) -> bool:
    """Whether it says no more than "compare with last week" or "和上周比"."""
    if not (COMPARE.search(clause) and BEFORE.search(clause)):
        return False
    for known in (BEFORE, COMPARE, DATA, PERIOD, COMPARISON_FILLER, FILLER):
        clause = known.sub(" ", clause)
    return not any(map(str.isalpha, clause))


def _without(columns: Collection[str], text: str) -> str:
    """Return the text with the columns' names, and their plurals, taken out."""
    names = sorted({re.escape(" ".join(column.lower().split())) for column in columns} - {""}, key=len, reverse=True)
    return any_of(f"(?:{'|'.join(names)})s?").sub(" ", text) if names else text


def may_change_report(text: str) -> bool:
    """Whether it is a short instruction such as "leave out refunds" or "按产品再看一下"."""
    request = read(text)
    if _asks_to_compare(text):
        return True
    return request.has(CHANGE) and request.length <= MAX_CHANGE_WORDS and not request.has(patterns.ASK)


def may_want_report(text: str) -> bool:
    """Whether it could be a request for a report, whatever the table and the conversation."""
    return read(text).has(NAMES_A_REPORT, OVERVIEW) or may_change_report(text)


def earlier_report_requests(text: str, history: Sequence[PastTurn]) -> list[str]:
    """If the request changes the last report, return the request for that report and the changes since, in order."""
    earlier: list[str] = []
    from_report: list[str] = []
    for turn in reversed(history):
        if only_sent_a_file(turn):
            continue
        if not may_change_report(earlier[0] if earlier else text):
            break
        earlier.insert(0, turn.request)
        is_report = asks_for_report(turn.request, table_attached=True) or asks_for_report_file(turn.request)
        if turn.mode in ("deep", "recipe") and is_report:
            from_report = list(earlier)
            if not _asks_to_compare(turn.request):  # which is itself a change to the report before it
                break
    return from_report
