from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from core.schedules.describe import describe
from core.schedules.night_hours import chosen_reading, with_afternoon
from core.schedules.parse import parse_when, readings
from core.schedules.spec import firings

ZONE = "America/New_York"
NOW = datetime(2027, 1, 20, 14, 10, tzinfo=ZoneInfo(ZONE))  # a Wednesday


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("每月30号", "01-30 02-28 03-30"),
        ("monthly on the 31st", "01-31 02-28 03-31"),
        ("0 9 31 * *", "01-31 03-31 05-31"),
        ("last working day of the month", "01-29 02-26 03-31"),
        ("每月第一个工作日", "02-01 03-01 04-01 05-03"),
        ("last Sunday of every month", "01-31 02-28 03-28"),
        ("fifth Friday of the month", "01-29 04-30 07-30"),
        ("每月倒数第二天", "01-30 02-27 03-30"),
        ("每季度末", "03-31 06-30 09-30"),
        ("every other month on the 25th", "01-25 03-25 05-25"),
        ("下个月底", "02-28"),
        ("first Monday of next month", "02-01"),
    ],
)
def test_days_in_long_and_short_months(text, days):
    times = firings(parse_when(text, NOW), ZONE, NOW, len(days.split()))
    assert [f"{at:%m-%d %H:%M}" for at in times] == [f"{day} 09:00" for day in days.split()]


def test_an_hour_that_the_clocks_skip_fires_when_they_jump():
    times = firings(parse_when("second Sunday of the month at 2:30am", NOW), ZONE, NOW, 3)
    assert [f"{at:%m-%d %H:%M%z}" for at in times] == ["02-14 02:30-0500", "03-14 03:00-0400", "04-11 02:30-0400"]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("Friday at 4:30", [4, 16]),
        ("明天3点", [3, 15]),
        ("at 8", [8, 20]),
        ("today at 8", [20]),
        ("tomorrow at 8", [8]),
        ("tomorrow at 12", [12]),
        ("tomorrow 04:30", [4]),
        ("明天凌晨3点", [3]),
    ],
)
def test_which_hours_have_two_readings(text, hours):
    assert [firings(spec, ZONE, NOW, 1)[0].hour for spec in readings(text, NOW)] == hours


@pytest.mark.parametrize(
    ("spec", "english", "chinese"),
    [
        ("cron 30 8 * * 1-5", "Every Monday to Friday at 08:30", "每周一至周五 08:30"),
        ("cron 0 9 1,22 * *", "On the 1st and the 22nd of every month at 09:00", "每月的1日和22日 09:00"),
        ("cron 0 17 * * 5L", "On the last Friday of every month at 17:00", "每月的最后一个周五 17:00"),
        ("cron 0 9 * * *; 30 17 * * *", "Every day at 09:00 and 17:30", "每天 09:00和17:30"),
        ("cron 0 9-17 * * *", "Every day, every hour from 09:00 to 17:00", "每天 09:00 至 17:00，每小时"),
        ("cron 0 9 8 3 *", "On the 8th of March at 09:00", "每年3月的8日 09:00"),
        ("cron 0 9 1 * 1", "On the 1st of every month and every Monday at 09:00", "每月的1日和每周一 09:00"),
        ("days 14 from 2027-01-05T09:00:00", "Every 2 weeks on Tuesday at 09:00", "每 2 周的周二 09:00"),
        ("every 5400 from 2027-01-05T01:00:00Z", "Every 90 minutes", "每 90 分钟"),
    ],
)
def test_specs_in_words(spec, english, chinese):
    assert (describe(spec, "en"), describe(spec, "zh")) == (english, chinese)


@pytest.mark.parametrize(
    ("said", "count"),
    [("at 4:30", 2), ("周五四点半", 2), ("at 4:30am", 1), ("凌晨4点半", 1), ("at 04:30", 1), ("30 4 * * 5", 1)],
)
def test_a_model_s_night_hour_is_doubted_only_if_the_person_left_it_bare(said, count):
    assert with_afternoon("cron 30 4 * * 5", said, NOW) == ["cron 30 4 * * 5", "cron 30 16 * * 5"][:count]


@pytest.mark.parametrize(("answer", "chosen"), [("PM", 1), ("下午", 1), ("04:30", 0), ("5pm", None), ("not pm", None)])
def test_typed_answers(answer, chosen):
    assert chosen_reading(answer, [NOW.replace(hour=4, minute=30), NOW.replace(hour=16, minute=30)]) == chosen
