"""What code makes of standing facts, for a report on a table."""

import pytest

from core.domain.events import TableOutline
from core.domain.files import Mention
from core.files.reports.arguments import ReportArguments
from core.tools.table_facts import apply_facts

CELLS = {"status": ["paid", "refunded", "partly refunded"], "region": ["North", "华东"], "product": ["Tea", "Sugar"]}
MENTIONS = tuple(Mention(column, value) for column, values in CELLS.items() for value in values)
TABLE = TableOutline("orders", 9, ("order id", "date", "name", *CELLS, "amount", "net_amount"), mentions=MENTIONS)
NO_REFUNDS = 'NOT is_refund("status")'
RULE = "sales exclude refunded orders"


def use(*facts, request="Write the weekly report", **arguments):
    return apply_facts(facts, [request], TABLE, ReportArguments(**arguments), ["amount", "net_amount"])


@pytest.mark.parametrize(
    "fact",
    [
        RULE,
        "销售额不含退款",
        "Exclude refunds.",
        "Refunded orders don't count as sales",
        "Revenue doesn't include refunds",
        "We never count refunds towards revenue.",
        "When you calculate sales, always leave out refunded orders",
        "Sales are net of refunds",
        "Leave refunds out of the weekly report, because the money went back",
        'Ignore rows where status is "refunded"',
        "统计销售额时要排除已退款的订单",
        "退款订单不计入销售额。",
    ],
)
def test_a_rule_on_refunds_is_applied_however_it_is_worded(fact):
    found = use(fact)
    assert (found.arguments.where, found.applied, found.not_applied) == (NO_REFUNDS, (fact,), ())


@pytest.mark.parametrize(
    ("fact", "arguments"),
    [
        ("Exclude the North region", {"where": "\"region\" IS DISTINCT FROM 'North'"}),
        ("周报不含华东", {"where": "\"region\" IS DISTINCT FROM '华东'"}),
        ("Only count paid orders", {"where": "\"status\" IN ('paid')"}),
        ("Sales exclude refunds and cancelled orders", {"where": f'{NO_REFUNDS} AND NOT is_cancelled("status")'}),
        ("Exclude partly refunded orders", {"where": "\"status\" IS DISTINCT FROM 'partly refunded'"}),
        ("Break reports down by product", {"by": "product"}),
        ("Revenue means the net_amount column", {"measure": "net_amount"}),
    ],
)
def test_values_and_columns_are_applied(fact, arguments):
    assert use(fact).arguments == ReportArguments(**arguments)


@pytest.mark.parametrize(
    "fact",
    [
        "I am vegetarian",
        "I live in the North",
        "I only drink tea",
        "No sugar, please",
        "My name is Sam",
        "I work in sales",
        "Our sales manager is on leave",
        "No refunds after 30 days",
        "Never give refunds without a receipt",
        "Refunded orders need no approval",
        "Exclude peanuts from recipes",
        "Keep reports short",
        "我住在华东",
        "退款前要先核对订单号。",
    ],
)
def test_a_fact_on_something_else_changes_nothing(fact):
    found = use(fact)
    assert (found.arguments, found.applied, found.not_applied) == (ReportArguments(), (), ())


@pytest.mark.parametrize(
    "fact",
    [
        "Revenue excludes 13% tax.",
        "Exclude test orders",
        "Exclude refunds over $100",
        "Exclude refunds in the North",
        "For the North, exclude refunds",
        "Refunds aren't really sales",
        "Amounts are in cents",
        "Our sales week starts on Sunday",
        "销售额不含运费",
        "金额单位是分",
    ],
)
def test_a_fact_on_the_table_that_is_not_understood_is_told(fact):
    found = use(fact)
    assert (found.arguments, found.applied, found.not_applied) == (ReportArguments(), (), (fact,))


def test_a_later_fact_and_a_request_overrule_a_fact():
    assert use(RULE, "Sales include refunded orders").arguments.where == ""
    assert use("Sales include refunded orders", RULE).arguments.where == NO_REFUNDS
    assert use(RULE, request="Weekly report, including refunds").arguments.where == ""
    assert use(RULE, where="status = 'refunded'").arguments.where == "status = 'refunded'"


def test_a_rule_is_added_to_the_models_own_condition():
    assert use(RULE, where="a = 1 OR b = 2").arguments.where == f"(a = 1 OR b = 2) AND {NO_REFUNDS}"
    assert use(RULE, where=NO_REFUNDS).arguments.where == NO_REFUNDS
