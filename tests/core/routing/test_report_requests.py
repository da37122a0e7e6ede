import pytest

from core.routing.report_requests import asks_for_report

REPORTS = """
帮我分析这份销售数据并生成周报|周报|出个周报|做一份本周的销售周报|帮我总结一下这周的销售情况|分析一下这份数据|请生成月报
幫我分析這份銷售數據並生成週報|这周卖得怎么样，销售数据给我看看|把这个表整理成周报发给老板|上周业绩复盘|来一份销售简报|生成一份销售报告
Analyse this sales data and write a weekly report|weekly report please|Can you give me a summary of this week's sales?
How did sales go this week?|Summarize the data|I need a monthly sales recap for my manager|write up last week's numbers
Could you analyze this spreadsheet?|Weekly report on sales, by region|What about a weekly report?
写个周报，重点说说哪个地区增长最快|汇总一下本周销售|本周销售情况|这周和上周对比一下|做个日报|明天开会要用，帮我出一份销售周报
What I need is a weekly sales report|Create a weekly report in Chinese|Weekly numbers please|How did we do last week?
"""
OTHERS = """
哪个地区卖得最好|本周销售额是多少|每周一早上9点给我发销售周报|记住：周报不含退款|写一份关于新能源汽车的报告|帮我写一份工作周报|你好
Which region sold most this week?|How many orders are in the report?|Write a report on climate change|What is 3 + 5?
Summarise Hamlet|Translate "weekly report" into French|Write a weekly report about the migration project
"""
NEVER = """
分析一下特斯拉的销量|总结一下本周的科技新闻|把周报导出成 Excel|不要周报，只要销售总额
周报里包含退款吗|给我一个周报模板|哪家公司的年报最长
Summarize this week's AI news|Thanks for the weekly report|Export the report as xlsx|Cancel the weekly report
Analyze the correlation between region and revenue|Review my email to the sales team|How is the weather this week?
"""


def listed(text):
    return [request for line in text.strip().splitlines() for request in line.split("|")]


@pytest.mark.parametrize("text", listed(REPORTS))
def test_a_report_is_recognised_in_many_wordings(text):
    assert asks_for_report(text, table_attached=False) and asks_for_report(text, table_attached=True)


@pytest.mark.parametrize("text", listed(OTHERS))
def test_a_stored_table_does_not_turn_other_requests_into_reports(text):
    assert not asks_for_report(text, table_attached=False)


@pytest.mark.parametrize("text", listed(NEVER))
def test_nor_does_an_attached_table_if_the_request_is_about_something_else(text):
    assert not asks_for_report(text, table_attached=True, columns=["region", "revenue"])


def test_an_overview_may_name_the_tables_own_columns():
    assert asks_for_report("Summarise the sales by branch", table_attached=False, columns=["Branch"])
    assert not asks_for_report("Summarise the sales by branch", table_attached=False, columns=["Region"])


def test_a_report_on_a_column_is_about_the_table():
    assert asks_for_report("Weekly report on units by product", table_attached=False, columns=["Units (net", "units"])
