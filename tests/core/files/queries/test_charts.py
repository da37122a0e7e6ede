import io
from datetime import date

import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

from core import ToolError
from core.files.queries.chart import from_query, render
from core.files.queries.chart_data import arrange
from core.files.queries.engine import capped
from core.files.queries.fonts import CHINESE, GENERAL, missing_characters
from core.files.queries.plot import _add_stacks

JANUARY, MARCH = date(2024, 1, 1), date(2024, 3, 1)


@pytest.mark.parametrize(
    ("rows", "kind", "labels", "series"),
    [
        ([("x", 1, 2), ("y", 3, 4)], "bar", ["x", "y"], {"b": [1, 3], "c": [2, 4]}),
        ([(1, "x"), (2, None)], "bar", ["x", "NULL"], {"a": [1, 2]}),
        ([(MARCH, 1), (JANUARY, 2)], "line", ["2024-01", "2024-03"], {"b": [2, 1]}),
        ([("2024年10月", 1), ("2024年9月", 2)], "line", ["2024年9月", "2024年10月"], {"b": [2, 1]}),
        ([("x", "p", 1), ("x", "q", 2), ("y", "q", 3), ("y", "p", 4)], "bar", ["x", "y"], {"p": [1, 4], "q": [2, 3]}),
        ([("x", 1, 5), ("x", 2, 6), ("y", 1, 7), ("y", 2, 8)], "bar", ["x", "y"], {"1": [5, 7], "2": [6, 8]}),
        ([("x", "p", 1), ("y", "q", 2)], "bar", ["x · p", "y · q"], {"c": [1, 2]}),
        ([("x", "p", 1), ("x", "q", 2)], "bar", ["x · p", "x · q"], {"c": [1, 2]}),
        ([(7, 8)], "bar", ["a", "b"], {"": [7, 8]}),
    ],
)
def test_rows_are_arranged(rows, kind, labels, series):
    plot = arrange("abc"[: len(rows[0])], rows, "auto")
    assert (plot.kind, plot.labels, {s.name: s.values for s in plot.series}) == (kind, labels, series)


@pytest.mark.parametrize(
    ("rows", "kind", "advice"),
    [
        ([], "bar", "no rows"),
        ([("x", 1)], "radar", "auto, bar, line, pie"),
        ([("x", "y")], "bar", "columns of numbers"),
        ([("x", None)], "bar", "NULL"),
        ([("x", 1)], "scatter", "two columns of numbers"),
        ([(None, 1)], "scatter", "NULL"),
        ([("x", -1), ("y", 2)], "pie", "negative"),
        ([("x", 1), ("x", 2)], "line", "GROUP BY"),
        ([("x", "p", 1), ("x", "p", 2)], "bar", "GROUP BY"),
        ([(f"x{i}", 1) for i in range(51)], "bar", "limit is 50"),
        ([(f"x{i}", 1, 2) for i in range(13)], "pie", "limit is 12"),
        ([(x, f"p{i}", 1) for x in "xy" for i in range(11)], "line", "limit is 10"),
    ],
)
def test_what_cannot_be_drawn_whole_is_refused(rows, kind, advice):
    with pytest.raises(ToolError, match=advice):
        render("abc"[: len(rows[0]) if rows else 0], rows, kind, "")


def test_too_many_points_are_refused():
    with pytest.raises(ToolError, match="6000 rows"):
        from_query([], "SELECT i, i FROM range(6000) t(i)", "line", "")


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ([(r"$\nope{$", -1, None), ("北京", float("inf"), 1e9)], "bar"),
        ([(f"{'很长 long ' * 20}{i}", i, i * 1e6) for i in range(14)], "bar"),
        ([(JANUARY, None, 0), (None, 1e-9, 0)], "line"),
        ([("x", 1), ("y", None), ("z", 0)], "pie"),
        ([("x", -1, None), ("北京 🎉", 2, 1e9)], "stacked"),
        ([(f"{'很长 long ' * 20}{i}", i, -i) for i in range(9)], "stacked"),
        ([("x", None, 1), ("$y^$", 2, None), (None, 3, 4)], "scatter"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_rows_make_a_photo_that_telegram_takes(rows, kind):
    chart = render(["a", "_b", "$c^$"][: len(rows[0])], rows, kind, r"$\nope$ " * 30)
    width, height = Image.open(io.BytesIO(chart.png)).size
    assert width + height < 10_000
    assert max(width, height) < 20 * min(width, height)


async def test_a_query_is_drawn_in_the_child(views):
    query = "SELECT region, count(*) n FROM sales GROUP BY 1 ORDER BY 1"
    chart = await capped(from_query, views, query, "auto", "Sales")
    assert (chart.png[1:4], chart.data, chart.warning) == (b"PNG", "region | n\nNorth | 500\nSouth | 500", "")


def test_chinese_is_drawn_with_the_installed_package_and_no_font_of_the_machine(monkeypatch):
    opened = set()
    get_font = font_manager._get_font
    monkeypatch.setattr(font_manager, "_get_font", lambda paths, *a, **k: opened.add(paths) or get_font(paths, *a, **k))
    first, second = (render(["a", "b"], [(label, 1)], "bar", "") for label in ("销售", "臺灣"))
    assert {path for faces in opened for path, _ in faces} == {str(GENERAL), str(CHINESE)}
    assert first.png != second.png and first.warning == ""  # boxes would be alike


def test_the_font_has_simplified_and_traditional_characters():
    han = [chr(code) for code in range(0x4E00, 0xA000)]
    common = "".join(each for each in han if each.encode("gb2312", "ignore") or each.encode("big5", "ignore"))
    assert len(common) > 15_000 and missing_characters(common) == ""


def test_characters_that_no_font_has_are_named():
    assert render(["a", "b"], [("서울 🎉", 1)], "bar", "").warning.endswith(": 서울")


@pytest.mark.parametrize(
    ("rows", "labels", "places", "series"),
    [
        ([(3, 4), (1, 2), (1, 5)], ["", "", ""], [3, 1, 1], {"b": "[4.0, 2.0, 5.0]"}),
        ([("x", 1, 2), ("y", 3, 4)], ["x", "y"], [1, 3], {"c": "[2.0, 4.0]"}),
        (
            [(1, 2, "p"), (3, 4, "q"), (5, 6, "p"), (7, 8, "q")],
            [""] * 4,
            [1, 3, 5, 7],
            {"p": "[2.0, nan, 6.0, nan]", "q": "[nan, 4.0, nan, 8.0]"},
        ),
    ],
)
def test_a_scatter_takes_x_then_y_and_text_names_or_groups_its_points(rows, labels, places, series):
    plot = arrange("abc"[: len(rows[0])], rows, "scatter")
    assert (plot.labels, plot.places, {s.name: str(s.values) for s in plot.series}) == (labels, places, series)


@pytest.mark.parametrize(
    ("days", "values", "kind"),
    [
        ((9, 2, 30, 4), (8, 6, 5, 1), "bar"),
        ((2, 4, 9, 30), (8, 6, 5, 1), "line"),
        ((9, 2, 30, 4), (6, 8, 1, 5), "line"),
    ],
)
def test_days_ranked_by_value_are_not_joined_into_a_line(days, values, kind):
    plot = arrange(["day", 'sum("a b")'], [(JANUARY.replace(day=d), v) for d, v in zip(days, values, strict=True)], "")
    assert (plot.kind, plot.measure) == (kind, "sum(a b)")


def test_stacked_bars_start_where_the_last_of_their_sign_ended():
    plot = arrange("abcd", [("x", 1, -2, 3), ("y", 4, 5, None)], "stacked")
    axes = Figure().subplots()
    assert _add_stacks(axes.bar, plot)[1:] == (-2, [4, 9])
    assert [[bar.get_y() for bar in bars] for bars in axes.containers] == [[0, 0], [0, 4], [1, 9]]
