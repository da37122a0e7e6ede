import pytest

from bot.views.arguments import argument_lines
from bot.views.progress import cost_text
from bot.views.step_words import call_words, in_words
from bot.views.translator import Translator
from core.checks.nothing_found import says_nothing_found

EN, ZH = Translator("en"), Translator("zh")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT region, SUM(sales) AS total FROM t GROUP BY 1", "Totalling sales by region"),
        ("select round(avg(t.unit_price), 2) from t where a = 'from, x'", "Averaging unit price"),
        ("SELECT date_trunc('month', d) AS month, count(*) FROM t GROUP BY ALL", "Counting rows by month"),
        ("WITH a AS (SELECT max(x) FROM t) SELECT sum(price * n) AS revenue FROM a", "Totalling revenue"),
        ("SELECT sum(a) / sum(b) FROM t", "Querying the data"),
        ("SELECT * FROM t", "Querying the data"),
        ("))) sum(", "Querying the data"),
    ],
)
def test_a_query_is_put_into_words(query, words):
    assert call_words("sql", {"query": query}, EN) == words


def test_calls_are_worded_in_the_users_language_without_code():
    assert call_words("sql", {"query": 'SELECT "地区", sum("销售额") FROM t GROUP BY 1'}, ZH) == "按地区汇总销售额"
    assert call_words("search", {"query": "北京 人口"}, ZH) == "搜索网页：北京 人口"
    assert call_words("chart", {"query": "SELECT 1"}, EN) == "Drawing a chart"
    assert call_words("search", '{"query": ', EN) == "Searching the web"
    arguments = {"id": "A1", "n": 5, "sql": "select * from t", "filter": {"a": 1}, "code": "x = 1\ny = 2"}
    assert call_words("shop_findOrder", arguments, EN) == "Using shop find Order: A1, 5"


def test_a_planners_words_are_kept_unless_they_are_code():
    assert in_words("Select the best region from the table") == "Select the best region from the table"
    assert in_words("Run SELECT sum(x) FROM t") == in_words('Call it with {"a": 1}') == ""
    assert in_words("汇" * 99) == "汇" * 31 + "…"


def test_arguments_are_whole_and_cannot_pass_for_one_another():
    arguments = {"note": "a\n• amount: 1", "items": [{"sku": " x"}], "urgent": False, "to": None, "amount": 0}
    assert "".join(span.text for span in argument_lines(arguments.items(), EN)).split("\n")[1:] == [
        *("• note: ", "│ a", "│ • amount: 1"),
        *("• items: ", "    • 1: ", '        • sku: " x"'),
        *("• urgent: no", "• to: (not set)", "• amount: 0"),
    ]


def test_a_cost_is_never_shown_as_zero():
    assert [cost_text(cost, EN) for cost in (0, 1e-6, 0.5)] == ["", " · cost <0.0001", " · cost 0.5000"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("I couldn’t find anything on Zorblax's 2025 revenue.", True),
        ("Sorry, but the documents do not cover parental leave. Please ask HR.", True),
        ("The handbook doesn't mention pets.", True),
        ("抱歉，没有找到相关信息。", True),
        ("文档中未提及育儿假。", True),
        ("I could not find this year's figure, but last year's was lower.", False),
        ("没有找到今年的数据。去年是 2184 万。", False),
        ("The policy does not cover dental care.", False),
        ("Leave is four weeks. I found nothing on pay.", False),
    ],
)
def test_an_answer_that_found_nothing_is_told_from_one_that_found_something(answer, expected):
    assert says_nothing_found(answer) is expected
