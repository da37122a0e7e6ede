"""A report that takes the period before from earlier uploads."""

import csv
from datetime import date

import pytest

from core.files.queries.database import select
from core.files.queries.engine import View
from core.files.reports.arguments import ReportArguments
from core.files.reports.build import build_report
from core.files.reports.job import Upload
from core.files.tables.load import load_tables
from tests.command import ROOT

HEADER = "date,region,status,revenue"
NO_REFUNDS = "NOT is_refund(status)"


def days(first, last, amount, status="paid"):
    """One row for each of these days of December 2026, whose 7th and 14th are Mondays."""
    return [[f"2026-12-{day:02}", "North" if day % 2 else "South", status, amount] for day in range(first, last + 1)]


@pytest.fixture
def report_after(tmp_path, plots):
    """Builds the report on the last of some uploads, which are called u0, u1 and so on."""

    def report_after(*files, language="en", **arguments):
        views, uploads = [], []
        for number, rows in enumerate(files):
            source = tmp_path / f"u{number}.csv"
            header = [] if isinstance(rows[0], str) else [HEADER]
            with source.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(row.split(",") if isinstance(row, str) else row for row in header + rows)
            [table] = load_tables(source, source.with_suffix(".duckdb"))
            views.append(View(source.stem, source.with_suffix(".duckdb"), "t0"))
            uploads.insert(0, Upload(source.stem, table, source.name, number, date(2026, 12, 14)))
        report_after.views = views
        return build_report(views, uploads[0], ReportArguments(**arguments), language, uploads[1:])

    return report_after


@pytest.mark.parametrize(
    ("suffix", "column", "language", "headline"),
    [
        ("", "status", "en", "**Amount: $10,028**, up 14.2% (+$1,250)"),
        ("_zh", "状态", "zh", "**销售额 ¥50,140**，比上周增长 14.2%（+¥6,250）"),
    ],
)
def test_the_examples_are_compared_without_refunds(report_after, plots, suffix, column, language, headline):
    files = [(ROOT / f"examples/orders_week{week}{suffix}.csv").read_text("utf-8").splitlines() for week in (1, 2)]
    report = report_after(*files, language=language, where=f"NOT is_refund({column})")
    assert headline in report.text and "u0" in report.text
    assert [len(plot.series) for _, plot in plots] == [2, 2]
    joined = next(query for query in report.queries if "u0" in query.sql)
    assert select(report_after.views, joined.sql, 5).rows[0][0] == 71  # a traced query runs as it is shown


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ([days(7, 13, 5), days(7, 13, 10), days(14, 20, 20)], "comes from u1.csv (sent Dec 14)."),
        ([days(7, 13, 10), days(14, 20, 1), days(14, 20, 20)], "comes from u0"),
        ([days(1, 16, 10), days(14, 20, 20)], "comes from u0"),
        ([days(3, 12, 10), days(11, 13, 10) + days(14, 20, 20)], "partly from this table and partly from u0"),
        ([days(7, 10, 10), days(10, 13, 10), days(14, 20, 20)], "comes from u0.csv (sent Dec 14), u1"),
        ([days(7, 13, 10), days(1, 1, 99) + days(14, 20, 20)], "comes from u0"),
        ([days(7, 13, 3), days(7, 13, 10) + days(14, 20, 20)], "compared with Dec 7–13"),
    ],
    ids=["corrected", "this week twice", "into this week", "overlap", "two halves", "late entry", "cumulative"],
)
def test_each_day_before_counts_once(report_after, files, note):
    text = report_after(*files).text
    assert "**Revenue: 140**, up 100.0% (+70)" in text and note in text


def test_a_partly_covered_period_before_is_told(report_after):
    text = report_after(days(7, 9, 10), days(14, 20, 20)).text
    assert "**Revenue: 140**." in text and "u0.csv (sent Dec 14) covers only Dec 7–9, 2026" in text
    text = report_after(days(7, 12, 10), days(14, 20, 20)).text
    assert "(+80)" in text and "covers only Dec 7–12, 2026, so its total may be too low" in text


@pytest.mark.parametrize(("first", "last", "change"), [(14, 16, 30), (17, 20, 40), (14, 14, 10)])
def test_a_part_of_a_week_is_compared_with_the_same_days(report_after, first, last, change):
    text = report_after(days(7, 13, 10), days(first, last, 20)).text
    assert f"up 100.0% (+{change}) from the same days of the week before" in text


def test_the_order_of_columns_and_a_new_one_do_not_matter(report_after):
    rows = [
        [amount, "web" if region == "North" else "shop", status, region, day]
        for day, region, status, amount in days(14, 20, 20)
    ]
    text = report_after(days(7, 13, 10), ["Revenue,channel,status,region,date", *rows]).text
    assert "up 100.0% (+70)" in text and "No change is shown for “channel”" in text and "| new |" not in text


@pytest.mark.parametrize(
    ("header", "amount", "note"),
    [
        ("date,region,status,sales", 10, "it has no column “revenue”, though it has “sales”"),
        ("day,region,status,revenue", 10, "it has no column “date”"),
        ("date,region,state,revenue", 10, "it has no column “status”"),
        (HEADER, "€10", "its “revenue” is of another type or unit"),
    ],
)
def test_a_needed_column_that_changed_is_named(report_after, header, amount, note):
    text = report_after([header, *days(7, 13, amount)], days(14, 20, "$20"), where=NO_REFUNDS).text
    assert "**Revenue: $140**." in text and note in text


def test_an_unrelated_table_is_not_used(report_after):
    text = report_after(["date,clinic,doctor,fees", *days(7, 13, 10)], days(14, 20, 20)).text
    assert "u0" not in text and "no comparison" in text


@pytest.mark.parametrize("months", [("2026-11", "2026-12"), ("2026-11-30", "2026-12-31")])
def test_files_of_one_month_each_are_compared(report_after, months):
    files = [
        ["month,region,revenue", f"{month},North,{size}", f"{month},South,50"]
        for month, size in zip(months, (50, 70), strict=True)
    ]
    assert "**Revenue: 120**, up 20.0% (+20) from the month before" in report_after(*files, period="month").text


def test_refunds_are_left_out_however_each_week_spells_them(report_after):
    before = days(7, 13, 10) + days(8, 8, 500, "Refund")
    now = days(14, 18, 20) + days(19, 19, 20, "") + days(20, 20, 20, "refund rejected") + days(15, 15, 9, "已退款")
    text = report_after(before, now, where=NO_REFUNDS).text
    assert "up 100.0% (+70)" in text and "leave out refunds: 1 row (9)" in text and "1 row (500) in the period" in text


def test_a_filter_that_misses_is_told(report_after):
    before = days(7, 13, 10) + days(8, 8, 5, "Refund")
    text = report_after(before, days(14, 20, 20), where="status <> 'refunded' AND region IN ('North')").text
    assert text.count("matches no row") == 1 and "names “refunded”" in text
    text = report_after(before, days(14, 20, 20), where="status <> 'refunded'").text
    assert "The period before includes 1 row (5) where status is Refund" in text


def test_a_condition_on_every_column_counts_what_it_leaves_out(report_after):
    now = days(14, 20, 20) + days(15, 15, 9, "refunded")
    where = "NOT is_refund(COLUMNS(*)) AND lower(COLUMNS(*)::VARCHAR) IS DISTINCT FROM 'wholesale'"
    text = report_after(days(7, 13, 10), now, where=where).text
    assert "up 100.0% (+70)" in text and "This left out 1 row (9)" in text and "names “wholesale”" in text
