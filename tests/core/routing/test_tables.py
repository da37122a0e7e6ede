import pytest

from core.routing.tables import asks_for_report, period_named

REPORTS = """
帮我分析这份销售数据并生成周报|周报|出个周报|做一份本周的销售周报|帮我总结一下这周的销售情况|分析一下这份数据|请生成月报
幫我分析這份銷售數據並生成週報|这周卖得怎么样，销售数据给我看看|把这个表整理成周报发给老板|上周业绩复盘|来一份销售简报|生成一份销售报告
Analyse this sales data and write a weekly report|weekly report please|Can you give me a summary of this week's sales?
How did sales go this week?|Summarize the data|I need a monthly sales recap for my manager|write up last week's numbers
Could you analyze this spreadsheet?|Weekly report on sales, by region|What about a weekly report?
"""
OTHERS = """
哪个地区卖得最好|本周销售额是多少|每周一早上9点给我发销售周报|记住：周报不含退款|写一份关于新能源汽车的报告|帮我写一份工作周报|你好
Which region sold most this week?|How many orders are in the report?|Write a report on climate change|What is 3 + 5?
Summarise Hamlet|Translate "weekly report" into French|Write a weekly report about the migration project
"""


def listed(text):
    return [request for line in text.strip().splitlines() for request in line.split("|")]


@pytest.mark.parametrize("text", listed(REPORTS))
def test_a_report_is_recognised_in_many_wordings(text):
    assert asks_for_report(text, table_attached=False) and asks_for_report(text, table_attached=True)


@pytest.mark.parametrize("text", listed(OTHERS))
def test_a_stored_table_does_not_turn_other_requests_into_reports(text):
    assert not asks_for_report(text, table_attached=False)


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("生成周报", "week"),
        ("本月销售月报", "month"),
        ("Monthly report, with the best week", "month"),
        ("Analyse it", "all"),
    ],
)
def test_the_period_is_the_one_named_first(text, period):
    assert period_named(text) == period
