from datetime import date

import pytest

from core.paradigms.report_period import period_named

TUESDAY = date(2026, 12, 22)
UP_TO_DATE = "2026-10-01 to 2026-12-21"
TO_LAST_FRIDAY = "2026-10-01 00:00:00 to 2026-12-18 17:30:00"


@pytest.mark.parametrize(
    ("text", "dates", "period"),
    [
        ("生成周报", UP_TO_DATE, "week"),
        ("本月销售月报", UP_TO_DATE, "month"),
        ("Monthly report, with the best week", UP_TO_DATE, "month"),
        ("Analyse it", UP_TO_DATE, ""),
        ("出一份上周的销售周报", UP_TO_DATE, "2026-12-14 to 2026-12-20"),
        ("出一份上周的销售周报", TO_LAST_FRIDAY, "week"),
        ("Weekly report, compared with last week", UP_TO_DATE, "week"),
        ("Sales report for last month", UP_TO_DATE, "2026-11-01 to 2026-11-30"),
        ("Sales report for last month", "", "month"),
        ("Summarize sales for the past two weeks", UP_TO_DATE, "2026-12-08 to 2026-12-21"),
        ("最近30天的销售报告", UP_TO_DATE, "2026-11-22 to 2026-12-21"),
        ("Daily sales report", TO_LAST_FRIDAY, "2026-12-18 to 2026-12-18"),
    ],
)
def test_the_period_is_the_one_named_first(text, dates, period):
    assert period_named(text, dates, TUESDAY) == period
