"""From the user's words to a report's `where`, and to a comparison."""

import pytest

from core.domain.events import TableOutline
from core.domain.files import Mention
from core.routing.report_requests import asks_for_report
from core.tools.report_filter import condition, left_out_statuses


@pytest.mark.parametrize(
    ("texts", "kinds"),
    [
        (["leave out refunds"], ["refund"]),
        (["Weekly report without refunded or cancelled orders"], ["refund", "cancelled"]),
        (["Don't count returns"], ["returned"]),
        (["Refunds shouldn't be counted"], ["refund"]),
        (["Leave refunds out"], ["refund"]),
        (["退款的订单不算"], ["refund"]),
        (["周报不包含已退款订单"], ["refund"]),
        (["exclude refunds but keep cancellations"], ["refund"]),
        (["Don't exclude refunds"], []),
        (["不要排除退款"], []),
        (["leave out refunds", "again, including refunds"], []),
        (["A report on refunds"], []),
        (["只看退款"], []),
    ],
)
def test_the_statuses_that_words_leave_out(texts, kinds):
    assert left_out_statuses(texts) == kinds


@pytest.mark.parametrize(
    ("text", "columns", "values", "where"),
    [
        ("leave out refunds", ["status"], [], 'NOT is_refund("status")'),
        ("去掉退款", ["订单状态"], ["退款成功"], 'NOT is_refund("订单状态")'),
        ("leave out refunds", ["Refunded", "refund amount"], [], 'NOT is_yes("Refunded")'),
        ("leave out refunds", ["region"], [], "NOT is_refund(COLUMNS(*))"),
        ("exclude partly refunded", ["state"], ["partly refunded"], "\"state\" IS DISTINCT FROM 'partly refunded'"),
        ("leave out the wholesale orders", ["region"], [], "lower(COLUMNS(*)::VARCHAR) IS DISTINCT FROM 'wholesale'"),
        ("排除批发订单", ["地区"], [], "lower(COLUMNS(*)::VARCHAR) IS DISTINCT FROM '批发'"),
        ("weekly report", ["status"], [], ""),
    ],
)
def test_the_condition_does_not_depend_on_this_weeks_values(text, columns, values, where):
    table = TableOutline("t", 9, tuple(columns), mentions=tuple(Mention(columns[0], value) for value in values))
    assert condition(table, [text], [], [], []) == where


@pytest.mark.parametrize(
    ("text", "is_report"),
    [
        ("Compare with last week", True),
        ("How does this compare to the previous week?", True),
        ("Here is the new file. Compare it with last week's", True),
        ("和上周比", True),
        ("跟上周比一下怎么样？", True),
        ("Compare the weather with last week", False),
        ("Which product sold best, compared with last week?", False),
        ("华东比上周多多少", False),
    ],
)
def test_a_bare_comparison_asks_for_a_report(text, is_report):
    assert asks_for_report(text, table_attached=False) is is_report
