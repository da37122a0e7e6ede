import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from core.schedules.describe import describe
from core.schedules.limits import ScheduleError
from core.schedules.parse import parse_when
from core.schedules.spec import next_firing

ZONE = "Asia/Shanghai"
NOW = datetime(2026, 12, 23, 14, 10, 20, 500, ZoneInfo(ZONE))  # a Wednesday

REPEATS = """
cron 0 9 * * 1 ← 0 9 * * 1 | 0 9 * * MON | `0  9 * * 1` | ０ ９ ＊ ＊ １ | every Monday 9:00 | Mondays | weekly
cron 0 9 * * 1 ← 每周一 9:00 | 每周一九点 | 每个星期一上午9点 | 每週一 | 每周1 9点 | 每周一次 | each mon 9 | 每周一9点
cron 0 9 * 1-3 0-4 ← 0 9 * jan-mar sun-thu
cron 0 0 * * 0 ← @weekly | every Sunday at midnight | 每周六晚上12点 | 每周日0点 | 每周天凌晨12点
cron 30 8 * * 1,2,3,4,5 ← every weekday at 8:30am | Mon-Fri 8.30 a.m. | from Monday to Friday at 8:30 | 工作日8点半
cron 0 9 * * 1,2,3,4,5 ← 每周一到周五 | 每个工作日 | 周一至周五每天九点 | 每周一到五 | on weekdays | every working day
cron 0 12 * * 1,5 ← Mondays and Fridays at noon | every Mon, Fri at 12pm | 每周一和周五中午 | 每周一、五中午12点
cron 0 15 * * 1,3,5 ← 每周一三五下午3点 | 每周一三五15点 | every mon/wed/fri 3pm | 每周1,3,5 15:00
cron 0 11 * * 1 ← 每周一十一点
cron 30 9 * * * ← every day at 9.30
cron 0 10 * * 0,6 ← weekends at 10 | 每周末10点 | 每周六日十点
cron 0 9 * * 0,1,5,6 ← every Friday through Monday
cron 0 9 * * * ← daily at 9 | everyday | every morning | 9am every day | once a day | 每天 | 每天９：００ | 每天 9 点整
cron 0 8 * * * ← 每天早上8点 | 每早八点钟 | every day at eight o'clock | every day at 8 in the morning.
cron 30 22 * * * ← 每天晚上十点半 | 每晚10:30 | every night at 10:30 | 每天二十二点三十分
cron 5 9 * * * ← 每天九点零五分 | 每天9点5分
cron 0 8,20 * * * ← 每天早上8点和晚上8点 | daily at 8am and 8pm | daily at 8 and 20
cron 0 15,17 * * * ← 每天下午3点和5点
cron 0 9 * * *; 30 17 * * * ← daily at 9:00 and 17:30
cron 0 0 * * * ← daily at 12 midnight | 每天晚上12点 | @daily
cron 0 * * * * ← hourly | every hour | 每小时 | 每个小时 | @hourly
cron 0 10 1 * * ← on the 1st of every month at 10 | first day of each month at 10am | 每月一号十点
cron 0 9 1 * * ← 每月1号 | monthly | 每个月的1日
cron 0 9 1,15 * * ← every month on the 1st and 15th | on the 1st and 15th | 每月1号和15号
cron 0 9 L * * ← last day of every month | 每月最后一天 | 每月底 | 0 9 L * * | on the last day of the month
cron 0 0 1 * * ← 每月最后一天晚上12点 | @monthly
cron 0 9 * * 1#1,1#3 ← every 1st and 3rd Monday
cron 0 8 * * 1,2,3,4,5 ← Mondays to Fridays at 8
days 3 from 2026-12-24T09:00:00 ← every third day
cron 0 9 8 3 * ← every year on March 8 | 每年3月8日 | every 8th of March
every 7200 from 2026-12-23T08:10:20Z ← every 2 hours | 每隔2小时 | 每两个小时一次 | every other hour | every 2h
every 5400 from 2026-12-23T07:40:20Z ← every 90 minutes | 每一个半小时 | every 1.5 hours
every 1800 from 2026-12-23T06:40:20Z ← 每半小时 | every half hour | 每隔三十分钟
every 60 from 2026-12-23T06:11:20Z ← every minute | 每分钟 | every 60 seconds
days 2 from 2026-12-24T09:00:00 ← every other day | every 2 days at 9 | 每两天
days 14 from 2026-12-28T09:00:00 ← every other Monday | every 2 weeks on Monday | 每两周的周一
days 14 from 2026-12-24T09:00:00 ← 每两周 | 每两周一次
"""
ONE_OFFS = """
2026-12-23 14:10:25 ← in 5 seconds | 5秒后
2026-12-23 14:30:20 ← in 20 minutes | 20分钟后 | 二十分钟以后 | in 20m | 20 minutes from now
2026-12-23 14:40:20 ← in half an hour | 半小时后 | 半个钟头之后
2026-12-23 15:40:20 ← in 1 hour 30 minutes | in an hour and a half | in 1h30m | 一个半小时后 | 1小时30分钟后
2026-12-23 16:10:20 ← 两个小时后 | in two hours | 一百二十分钟后
2026-12-26 14:10:20 ← in 3 days | 三天后
2027-02-23 08:00 ← in 2 months at 8 | 两个月后早上8点
2026-12-23 18:00 ← at 18:00 | 6pm | today at 6 PM | 傍晚6点 | this evening at 6
2026-12-23 20:00 ← 今晚8点 | tonight at 8 | at 8 tonight | tonight
2026-12-24 00:00 ← 晚上12点 | 今晚12点 | midnight | tonight at midnight | today at midnight | 今天24点
2026-12-24 01:00 ← 今晚1点 | tonight at 1am | 凌晨1点
2026-12-24 13:00 ← 中午1点 | 1pm
2026-12-24 15:00 ← tomorrow 3pm | 3pm tomorrow | tomorrow afternoon at 3
2026-12-24 15:15 ← 明天下午3点一刻 | 明天下午三点十五分
2026-12-25 09:00 ← 后天 | the day after tomorrow | Friday | 这周五 | 25号 | on the 25th
2026-12-25 10:00 ← next Friday 10:00 | 周五十点 | this Friday at 10
2026-12-28 09:00 ← 下周一 | 下个星期一 | next week
2026-12-30 18:00 ← next Wednesday 6pm | Wednesday next week at 18:00
2027-01-01 09:00 ← 下周五
2027-01-05 09:00 ← 2027-01-05 09:00 | 2027-01-05T09:00 | Jan 5 9am | 1月5日 9点 | 5 January 2027 | 下个月5号
2027-01-05 09:00 ← Tuesday, January 5th, 2027 at 9 | 二〇二七年一月五日 | 明年1月5号 | 2027/1/5
2028-02-29 09:00 ← Feb 29
"""
REFUSALS = """
unreadable ←  | every | at | 9 | every 5 | soon | every weekday except holidays | daily at 9 UTC | 除了周末9点
unreadable ← every 2 Mondays | last Friday | first weekend of the month | every second Monday
unreadable ← every 5 months | every 2 hours on weekdays | hourly at 9 | every day 9:00-17:00 | today and tomorrow
unreadable ← Monday 9am and Friday 5pm
unreadable ← 12.25 | at 9 15 | 下个月5号周二 | at 25:00 | 13pm | 9:60 | 早上20点 | 1/5 | every tomorrow
unreadable ← 每天上午9点和3点
unreadable ← 每隔一天 | 每周三次 | 每周三天 | 两三个小时后
unreadable ← 第二天 | 每月初一 | 上周一 | 每天两次 | 每2月
unreadable ← Monday Jan 5 | next Monday and Friday | tomorrow at 9 and 10 | every month 15 | daily on the 5th
unreadable ← daily from Monday | every day until Friday | every other weekday | 3 times a day at 9 and 18
ambiguous ← 每周一三点 | daily at 3 and 5pm
unreadable ← 60 * * * * | 0 9 * * 8 | */0 * * * * | 0 9 * * 5-1 | 0 9 * * | 0 0 9 * * * | @reboot | 0 9 * * 1;2
never ← 0 9 30 2 * | Feb 30 | 2027-02-29 | 每年4月31日
past ← today at 9am | 2020-01-01 | 今天上午10点 | 本周一 | in 0 minutes | 0000-01-01
too_often ← every 59 seconds | every second | 每秒 | 每隔10秒 | every 0 minutes
too_far ← in 6 years | 2040-01-01 | 9999-12-31 23:59 | in 99999999999999999999 days | every 99999 hours
"""


def cases(table):
    rows = (line.split(" ← ") for line in table.strip().splitlines())
    return [(text, expected) for expected, texts in rows for text in texts.split(" | ")]


@pytest.mark.parametrize(("text", "spec"), cases(REPEATS))
def test_repeats(text, spec):
    assert parse_when(text, NOW) == spec


@pytest.mark.parametrize(("text", "wall"), cases(ONE_OFFS))
def test_one_offs_fire_once(text, wall):
    spec = parse_when(text, NOW)
    first = next_firing(spec, ZONE, NOW)
    assert first.replace(tzinfo=None) == datetime.fromisoformat(wall)
    assert next_firing(spec, ZONE, first) is None


@pytest.mark.parametrize(("text", "code"), [*cases(REFUSALS), ("daily" + " " * 200, "too_long")])
def test_refusals(text, code):
    with pytest.raises(ScheduleError) as refusal:
        parse_when(text, NOW)
    assert refusal.value.code == code


def test_no_unknown_word_is_dropped():
    for text, _ in cases(REPEATS + ONE_OFFS.lstrip()):
        for longer in (f"not {text}", f"{text} unless", f"不是{text}", f"{text}以外"):
            with pytest.raises(ScheduleError):
                parse_when(longer, NOW)


def test_any_text_is_refused_or_fires_within_five_years():
    rng = random.Random(1)
    texts = [text for text, _ in cases(REPEATS + ONE_OFFS.lstrip() + REFUSALS.lstrip())]
    pieces = [*" ".join(texts).split(), *"".join(texts), *"\0\ud800٣²½.;", "9" * 60, "0", "00", "1.2.3"]
    for _ in range(6000):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 2)):
            cut = rng.randint(0, len(text))
            text = text[:cut] + rng.choice(["", " "]).join(["", rng.choice(pieces), text[cut + rng.randint(0, 2) :]])
        zone = rng.choice([ZONE, "America/Santiago"])
        now = (NOW + timedelta(hours=rng.randrange(20000))).astimezone(ZoneInfo(zone))
        try:
            spec = parse_when(text, now)
        except ScheduleError:
            continue
        assert describe(spec, "en") and describe(spec, "zh")
        assert timedelta() < next_firing(spec, zone, now).astimezone(UTC) - now < timedelta(1828), text
