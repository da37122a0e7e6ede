"""Recognises a request to compute over a table that is inside a document."""

from core.routing import patterns
from core.routing.document_requests import asks_for_summary
from core.routing.instruction import read
from core.routing.patterns import any_of

OVER_ROWS = any_of(r"""totals?|sum(?! up)|add up|altogether|average|mean of|median|how many|count|rank|sort|top \d+
    highest|lowest|largest|smallest|biggest|cheapest|most|least|fewest|maximum|minimum|chart|plot|graph|sql|query
    [总總][和共计計数數额額金]|合[计計]|一共|加起[来來]|平均|中位|最[高低大小多少贵貴]|最便宜|排[序名]|[几幾][个個条條行项項笔筆]
    多少[个個条條行项項笔筆]|[统統][计計]|[画畫].{0,6}[图圖]""")
A_TABLE = any_of(r"tables?|\w+_table\d+|rows?|columns?|表格|表[里裡中\d]|[这這][张張个個]表")
ASKING = any_of(r"""how much|all|each|every|per|there|listed|please|tell|show|give
    多少|所有|全部|[哪每各][个個些项項]?|什[么麼]|一下
    [请請]|[帮幫]我|[的是有了按和在里裡中算]""")


def computes_over_rows(text: str) -> bool:
    """Whether a request asks for a sum, a count, a ranking or the like."""
    request = read(text)
    return request.has(OVER_ROWS) and not (asks_for_summary(text) or request.has(patterns.REMEMBER, patterns.TRANSLATE))


def speaks_of_a_table(text: str) -> bool:
    return read(text).has(A_TABLE)


def subject_of(text: str) -> str:
    """Return the request without the words that ask, or that say what to compute."""
    return ASKING.sub(" ", OVER_ROWS.sub(" ", read(text).whole))
