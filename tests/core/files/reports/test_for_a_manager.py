"""A report says each thing once, and covers a period that is worth reading about."""

import pytest

NOVEMBER = [(f"2026-11-{day:02}", region, 10) for day in range(1, 31) for region in ("North", "South")]


def test_left_out_refunds_are_mentioned_once_and_headings_begin_with_capitals(report_on):
    rows = [("2026-12-07", "North", 100, "paid"), ("2026-12-08", "South", 70, "refunded")]
    rows.append(("2026-12-13", "South", 30, "paid"))
    text = report_on("date,region,amount,status", rows, where="NOT is_refund(status)").text
    assert text.count("1 row (70)") == 1 and "| Region | Amount | Share |" in text


@pytest.mark.parametrize(("language", "note"), [("en", "Dec 2026 has only 1 row so far"), ("zh", "12月目前只有 1")])
def test_a_month_that_has_barely_begun_gives_way_to_the_one_before(report_on, language, note):
    report = report_on("date,region,amount", [*NOVEMBER, ("2026-12-01", "North", 5)], language, period="month")
    assert "2026-11-01 to 2026-11-30" in report.choices and "600" in report.findings and note in report.text


@pytest.mark.parametrize(("period", "rows"), [("2026-12", 1), ("month", 10)])
def test_a_month_that_was_named_or_has_rows_is_kept(report_on, period, rows):
    december = [("2026-12-01", "North", amount) for amount in range(1, rows + 1)]
    assert "2026-12-01 to 2026-12-31" in report_on("date,region,amount", NOVEMBER + december, period=period).choices
