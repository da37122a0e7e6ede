"""Reports on tables shaped like the exports of shops, payment services and account books."""

import pytest

DAYS = ("2026-03-02", "2026-03-15")


def under_headline(built):
    return built.text.split("\n\n")[2]


def test_an_order_total_on_every_line_is_counted_once(report_on):
    rows = [[n, DAYS[n > 1], "NS"[n % 2], item, 1, 37] for n in range(1, 5) for item in ("Mug", "Tee")]
    header = "Order Number,Date,Region,Item,Quantity,Order Total"
    built = report_on(header, rows)
    assert "**Order Total: 111**, up 200.0% (+74)" in built.text and "| N | 74 |" in built.text
    assert "counted once" in under_headline(built) and "| Mug | 3 |" in built.text
    assert "**Order Total: 111**" in report_on(header, rows, where="Item = 'Tee'").text


def test_an_order_total_on_the_first_line_is_not_given_to_its_product(report_on):
    rows = [["#1", 50, 2, "Mug", 10, "TX"], ["#1", "", 1, "Tee", 25, ""], ["#2", 30, 1, "Tee", 25, "NY"]]
    built = report_on("Name,Total,Lineitem quantity,Lineitem name,Lineitem price,Province", rows)
    assert "**Total: 80**" in built.text and "| Tee | 50 |" in built.text and "(blank)" not in built.text
    assert "shows quantity × price" in under_headline(built)


@pytest.mark.parametrize("dates", [("2026-01", "2026-02"), ("2026-03-02", "2026-03-09"), ("2026-03-03", "2026-03-04")])
def test_a_level_is_not_summed_over_time(report_on, dates):
    rows = [[day, plan, 100 + 10 * n] for n, day in enumerate(dates) for plan in ("Pro", "Team")]
    built = report_on("date,plan,MRR", rows, period="all")
    assert "**MRR: 220**, up 10.0%" in built.text and "420" not in built.text and "level" in under_headline(built)
    assert "**New MRR: 420**" in report_on("date,plan,New MRR", rows, period="all").text


def test_expenses_are_taken_from_income(report_on):
    rows = [["收入", 1000], ["支出", 700], ["转账", 50]]
    assert "**收支净额 300**" in report_on("类型,金额", rows, "zh").text
    assert "**金额 700**" in report_on("类型,金额", rows, "zh", where="类型 = '支出'").text
    assert "**Amount: 3**" in report_on("type,amount", [["Income", 10], ["Expense", -7]]).text


@pytest.mark.parametrize(("prices", "total"), [((12, 24, 36), "price: 72"), ((12, 12, 12), "Amount: 72")])
def test_a_price_that_rises_with_the_quantity_is_not_multiplied(report_on, prices, total):
    rows = [["Mug", n, price] for n, price in enumerate(prices, 1)]
    assert f"{total}**" in report_on("product,quantity,item-price", rows).text


@pytest.mark.parametrize(
    ("status", "noted"), [("Failed", True), ("已关闭", True), ("待支付", True), ("退款关闭", False)]
)
def test_unpaid_rows_get_a_note(report_on, status, noted):
    assert ("include 1 row (5)" in report_on("status,amount", [["Paid", 9], [status, 5]]).text) == noted


def test_products_and_places_come_before_a_status_and_ids(report_on):
    rows = [["cus_1", "paid", "Airport", "Mug", 9], ["cus_2", "sent", "Mall", "Tee", 5]]
    assert "by = Item, Location, Status;" in report_on("Customer,Status,Location,Item,Sales", rows).choices
    assert report_on("Status,Sales", [["paid", 9], ["sent", 5]]).findings == "Sales: 14."


def test_a_column_for_each_month_is_no_dimension(report_on):
    built = report_on("产品,1月,2月,3月", [["A", 100, 200, 300], ["B", 150, 250, 350]], "zh")
    assert "**3月 650**。排名第一的是B（产品，350，" in built.text and "by = 产品;" in built.choices


def test_a_tie_names_no_mover_and_a_change_is_never_a_bare_number(report_on):
    rows = [[DAYS[0], "A", 10], [DAYS[0], "B", 0], [DAYS[1], "A", 15], [DAYS[1], "B", 5], [DAYS[1], "C", -1]]
    text = report_on("date,team,sales", rows).text
    assert "largest rise" not in text and "| B | 5 | new |" in text and "| C | -1 | n/a |" in text


@pytest.mark.parametrize(
    ("period", "title"),
    [
        ("2026-03-09 to 2026-03-15", "Weekly"),
        ("2026-03-01 to 2026-03-31", "Monthly"),
        ("2026-03-10 to 2026-03-16", "R"),
    ],
)
def test_a_range_that_is_a_week_or_a_month_is_called_one(report_on, period, title):
    assert report_on("date,sales", [[day, 5] for day in DAYS], period=period).text.startswith(f"## {title}")
