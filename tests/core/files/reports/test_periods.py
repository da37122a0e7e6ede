import math
from datetime import date, timedelta

import pytest

from core import ToolError
from core.files.reports.periods import DateRange, read_period

MONDAY = date(2026, 3, 2)


def daily(days, first=MONDAY, skip=()):
    return [[first + timedelta(n), "ab"[n % 2], 10 + n] for n in range(days) if n not in skip]


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-01 to 2026-03-31",
        "2026-03-01..2026-03-31",
        "2026/3/31,2026/3/1",
        "['2026-03-01', '2026-03-31']",
        "2026年3月1日至2026年3月31日",
        "20260301-20260331",
        "2026-03",
        "March 2026",
    ],
)
def test_dates_are_read_in_the_usual_spellings(written):
    assert read_period(written) == DateRange(date(2026, 3, 1), date(2026, 3, 31))


@pytest.mark.parametrize("written", ["soon", "2026-02-30 to 2026-03-01", "2026-03-01 to then", "0001-01-01", "March"])
def test_other_periods_are_refused(written):
    with pytest.raises(ToolError, match="two dates"):
        read_period(written)


def test_the_latest_week_is_compared_with_the_one_before(report_on, plots):
    text = report_on("date,team,sales", daily(21)).text
    assert text.startswith("## Weekly report · Mar 16–22, 2026")
    assert "**Sales: 189**, up 35.0% (+49) from the week before" in text
    assert "The whole table (Mar 2–22, 2026): 21 rows, sales 420." in text
    (_, trend), (_, breakdown) = plots
    assert [series.values for series in trend.series] == [list(range(24, 31)), list(range(17, 24))]
    assert [series.values for series in breakdown.series] == [[108, 81], [60, 80]]


def test_an_incomplete_week_is_compared_with_the_same_days(report_on):
    text = report_on("date,team,sales", daily(10)).text
    assert "**Sales: 54**, up 63.6% (+21) from the same days of the week before" in text
    assert "covers only Mar 9–11, 2026" in text


def test_a_period_before_that_is_mostly_outside_the_data_is_not_compared(report_on):
    text = report_on("date,team,sales", daily(14, skip=range(4))).text
    assert "**Sales: 140**." in text and "no comparison" in text and "Change" not in text


def test_missing_days_are_named_and_are_gaps_in_the_trend(report_on, plots):
    text = report_on("date,team,sales", daily(21, skip=[9, 17])).text
    assert "No rows for 1 day: Mar 19." in text and "affects the comparison: Mar 11." in text
    assert math.isnan(plots[0][1].series[0].values[3])


def test_weekends_that_never_have_rows_are_not_missing(report_on):
    rows = [row for row in daily(28) if row[0].weekday() < 5]
    assert "No rows for" not in report_on("date,team,sales", rows, period="all").text


def test_a_year_of_days_is_drawn_by_month(report_on, plots):
    report_on("date,team,sales", daily(350, date(2026, 1, 1)), period="all")
    title, trend = plots[0]
    assert len(trend.labels) == 12 and "incomplete: Dec" in title
    assert sum(trend.series[0].values) == sum(range(10, 360))


@pytest.mark.parametrize(
    ("header", "months"),
    [
        ("date", [["2025-11-01"], ["2025-12-01"], ["2026-01-01"]]),
        ("date", [["2025-11-30"], ["2025-12-31"], ["2026-01-31"]]),
        ("month", [["2025-11"], ["2025-12"], ["2026-01"]]),
        ("month", [[202511], [202512], [202601]]),
        ("月份", [["2025年11月"], ["2025年12月"], ["2026年1月"]]),
        ("Month", [["Nov"], ["Dec"], ["Jan"]]),
        ("Year,Month", [[2025, 11], [2025, 12], [2026, 1]]),
        ("Year,Month Name", [[2025, "November"], [2025, "December"], [2026, "January"]]),
    ],
)
def test_monthly_data_gets_the_latest_month(report_on, plots, header, months):
    rows = [[*month, sales] for month, sales in zip(months, (70, 200, 150), strict=True)]
    text = report_on(f"{header},sales", rows).text
    assert text.startswith("## Monthly report · Jan") and "instead of a week" in text
    assert "**Sales: 150**, down 25.0% (-50) from the month before" in text
    assert plots[0][1].series[0].values == [70, 200, 150]


@pytest.mark.parametrize(("header", "note"), [("remark", "has no dates"), ("date", "the same day")])
def test_no_dates_or_one_day_give_the_whole_table_and_no_trend(report_on, header, note):
    day = MONDAY if header == "date" else "fine"
    built = report_on(f"{header},team,sales", [[day, "a", 4], [day, "b", 9]])
    assert "**Sales: 13**" in built.text and note in built.text
    assert [picture.name.startswith("Sales by team") for picture in built.pictures] == [True]


def test_the_order_date_is_chosen_unless_another_is_named(report_on):
    rows = [[day + timedelta(30), f"{day} 23:59:00", sales] for day, _, sales in daily(7)]
    assert "**Sales: 91**" in report_on("Ship Date,Order Time,sales", rows).text
    assert "date = Ship Date" in report_on("Ship Date,Order Time,sales", rows, date="ship date").choices


def test_a_placeholder_date_counts_as_no_date(report_on):
    text = report_on("date,team,sales", [*daily(7), ["9999-12-31", "a", 500]]).text
    assert "**Sales: 91**" in text and "no date: 1 row (500)" in text


def test_an_empty_period_is_answered_with_the_dates_of_the_data(report_on):
    with pytest.raises(ToolError, match="run from 2026-03-02 to 2026-03-08"):
        report_on("date,team,sales", daily(7), period="2025-01-01 to 2025-01-07")
