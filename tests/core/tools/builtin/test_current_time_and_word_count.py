from datetime import UTC, datetime
from functools import partial

import pytest

from core import ToolError
from core.domain.records import Request
from core.tools.builtin import current_time as clock
from core.tools.builtin.word_count import Counts, count_text, word_count
from core.tools.decorator import ToolContext


@pytest.fixture
def current_time(monkeypatch):
    class Frozen(datetime):
        @classmethod
        def now(cls, tz):
            return datetime(2030, 1, 6, 20, 30, tzinfo=UTC)

    monkeypatch.setattr(clock, "datetime", Frozen)
    return partial(clock.current_time, ToolContext(None, Request(text="", chat="1", user="1", zone="Asia/Shanghai")))


@pytest.mark.parametrize("zone", ["", "local", "asia/SHANGHAI", "Beijing", "北京时间", "上海市", "Asia/Beijing"])
def test_the_time_has_its_date_weekday_and_zone(current_time, zone):
    assert current_time(zone) == "2030-01-07 Monday 04:30:00 Asia/Shanghai (UTC+08:00)"


@pytest.mark.parametrize(
    ("zone", "time"),
    [("new york", "15:30"), ("Mexico City", "14:30"), ("utc", "20:30"), ("GMT+8", "04:30"), ("UTC-3:30", "17:00")],
)
def test_cities_and_offsets_name_zones(current_time, zone, time):
    assert f" {time}:00 " in current_time(zone)


def test_every_known_place_has_a_zone():
    assert all(clock.find_zone(place) for places in clock._PLACES.values() for place in places.split())


@pytest.mark.parametrize("zone", ["Atlantis", "UTC+99", "Asia", "../zone"])
def test_an_unknown_zone_is_refused_with_examples(current_time, zone):
    with pytest.raises(ToolError, match="Europe/London"):
        current_time(zone)


def test_words_and_chinese_characters_are_counted_apart():
    assert count_text("It's well-known - yes—3.5") == Counts(4, 0, 25)
    assert word_count("用Python写，好。") == "1 words, 3 Chinese characters, 11 characters in all"
