import pytest

from core import ToolError
from core.files.reports.vocabulary import role_of_name

NAMES = {
    "sales": [" Sales", "Net Sales", "revenue_usd", "Sales Total", "销售额(元)", "实付金额"],
    "amount": ["LineItemTotal", "Total Price", "Amount (incl. tax)", "订单金额", "总价"],
    "quantity": ["OrderQty", "Units Sold", "Number of orders", "Total Orders", "销售数量"],
    "charge": ["Sales Tax", "Discount Amount", "退款金额", "运费"],
    "identifier": ["SalesOrderID", "Order #", "LineItem", "zip", "Sales Rep", "订单号", "手机号码"],
    "calendar": ["Year", "Month Number", "月份"],
    "price": ["Sale Price", "UnitPrice", "Unit Cost", "单价(元)", "售价"],
    "rate": ["Profit Margin", "Sales %", "Avg Order Value", "毛利率", "销售额占比"],
    "measurement": ["Age", "Total Score", "Net Weight", "评分"],
    "balance": ["Closing Balance", "Cumulative Sales", "库存数量"],
    "": ["Foo", "Valid"],
}


@pytest.mark.parametrize("role", NAMES)
def test_a_name_says_what_a_column_holds(role):
    assert {name: role_of_name(name) for name in NAMES[role]} == dict.fromkeys(NAMES[role], role)


def test_net_sales_are_preferred_and_come_with_quantity_profit_and_orders(report_on):
    rows = [[7, 2, 50, 100, 90, 31], [7, 1, 40, 40, 35, 12], [8, 4, 10, 40, 38, 5]]
    text = report_on("Order ID,Qty,Unit Price,Gross Sales, Sales,Profit", rows).text
    assert "**Sales: 163**" in text
    assert "- Qty: 7.\n- Profit: 48.\n- Orders: 2." in text


def test_without_an_amount_quantity_is_multiplied_by_price(report_on):
    text = report_on("item,qty,price,discount", [["a", 3, "$1.10", 0.1], ["b", 2, "$20.00", 0]]).text
    assert "**Amount: $43.30**" in text
    assert "Amount is qty × price" in text and "discount was not applied" in text


@pytest.mark.parametrize("measure", ["", "id", "phone", "year", "price", "age", "Done", "x", "y", "z", "team"])
def test_what_cannot_be_added_is_never_summed(report_on, measure):
    rows = [
        [n, 13800000000 + n * 7919, 2020 + n % 3, 9.5 + n, 30 + n, f"{n}%", 100 + n, 48213 + n * n, n / 10, "ab"[n % 2]]
        for n in range(1, 9)
    ]
    built = report_on("id,phone,year,price,age,Done,x,y,z,team", rows, measure=measure)
    assert "**Rows: 8**" in built.text and "measure = count(*)" in built.choices
    assert (f"{measure} was not summed" in built.text) == bool(measure)


def test_a_column_with_an_unknown_name_is_summed_with_a_warning(report_on):
    text = report_on("team,Foo", [["a", 12], ["b", 300]]).text
    assert "**Foo: 312**" in text and "please check" in text


@pytest.mark.parametrize("measure", ["UNITS SOLD", '"Units Sold"', "units_sold", 'sum("Units Sold")'])
def test_a_measure_is_found_however_it_is_written(report_on, measure):
    text = report_on("team,Units Sold,Sales", [["a", 2, 10], ["b", 5, 30]], measure=measure).text
    assert "**Units Sold: 7**" in text and "- Sales: 40." in text


@pytest.mark.parametrize(
    ("argument", "choices"), [("measure", "sales, rows"), ("by", "team"), ("date", "day"), ("period", "week, month")]
)
def test_a_bad_argument_is_answered_with_the_choices(report_on, argument, choices):
    with pytest.raises(ToolError, match=choices):
        report_on("day,team,sales", [["2026-03-02", "a", 1], ["2026-03-03", "b", 5]], **{argument: "nonsense"})


def test_currencies_in_a_column_of_their_own_are_not_added_together(report_on):
    text = report_on("team,currency,amount", [["a", "USD", 10], ["b", "USD", 25], ["a", "JPY", 9000]]).text
    assert "**Amount: $35**" in text and "Left out: 1 row (9,000 JPY)" in text


def test_currencies_mixed_in_the_cells_are_not_added(report_on):
    text = report_on("team,amount", [["a", "$10"], ["b", "€25"]]).text
    assert "**Amount: $10**" in text and "Left out: 1 row (25 €)" in text


def test_an_order_total_repeated_on_each_line_gets_a_warning(report_on):
    rows = [[order, item, order * 7] for order in (11, 12, 13) for item in "ab"]
    assert "same on every line of an order" in report_on("order_id,item,total", rows).text
