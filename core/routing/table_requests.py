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


def computes_over_table(text: str, *, names_its_contents: bool) -> bool:
    """Whether a request asks for a sum, a count, a ranking or the like, and speaks of a table, a column or a cell."""
    request = read(text)
    if asks_for_summary(text) or request.has(patterns.REMEMBER, patterns.TRANSLATE) or not request.has(OVER_ROWS):
        return False
    return names_its_contents or request.has(A_TABLE)
