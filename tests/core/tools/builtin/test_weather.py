import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from core.domain.errors import ToolError, ToolOutage
from core.tools.builtin import weather

FIELDS = ("name", "admin1", "country", "population", "latitude")
PLACES = {
    "en": [("Paris", "Île-de-France", "France", 2138551, 48.85), ("Paris", "Texas", "United States", 24782, 33.66)],
    "zh": [
        ("北京", "重庆市", "中国", 0, 30.72),
        ("北京市", "北京", "中国", 18960744, 39.9),
        ("朝阳", "四川", "中国", 0, 30.1),
        ("朝阳市", "辽宁", "中国", 410005, 41.57),
        ("朝阳区", "北京", "中国", 0, 39.92),
        ("上海", "上海市", "中国", 24874500, 31.22),
    ],
}
CURRENT = {
    "weather_code": (3, "wmo code"),
    "temperature_2m": (-1.5, "°C"),
    "apparent_temperature": (-4.0, "°C"),
    "relative_humidity_2m": (40, "%"),
    "wind_speed_10m": (9.4, "km/h"),
}
DAILY = {
    "weather_code": (71, "wmo code"),
    "temperature_2m_min": (-6.1, "°C"),
    "temperature_2m_max": (2.0, "°C"),
    "precipitation_probability_max": (80, "%"),
    "precipitation_sum": (0.0, "mm"),
    "wind_speed_10m_max": (15.2, "km/h"),
}


async def geocode(request):
    """By the documented rules: two characters match exactly, more by prefix, and empty fields are left out."""
    assert set(request.query) == {"name", "count", "language"}
    assert 1 <= int(request.query["count"]) <= 100
    name, _, region = request.query["name"].partition(", ")
    results = [
        {field: value for field, value in zip(FIELDS, place, strict=True) if value}
        for place in PLACES[request.query["language"]]
        if (place[0].startswith(name) if len(name) > 2 else place[0] == name) and region in ("", *place[1:3])
    ]
    return web.json_response({"results": results} if results else {"generationtime_ms": 0.1})


@pytest.fixture
async def service(monkeypatch):
    async def forecast(request):
        query = request.query
        assert set(query) == {"latitude", "longitude", "current", "daily", "timezone", "forecast_days"}
        assert (query["timezone"], query["forecast_days"]) == ("auto", "7")
        service.latitude = float(query["latitude"])
        current, daily = query["current"].split(","), query["daily"].split(",")
        days = [f"2026-12-{day}" for day in range(25, 32)]
        reply = {
            "current": {"time": "2026-12-25T18:15", **{name: CURRENT[name][0] for name in current}},
            "current_units": {name: CURRENT[name][1] for name in current},
            "daily": {"time": days, **{name: [DAILY[name][0]] * 6 + [None] for name in daily}},
            "daily_units": {name: DAILY[name][1] for name in daily},
        }
        return web.json_response(reply) if service.reply is None else service.reply

    app = web.Application()
    app.add_routes([web.get("/v1/search", geocode), web.get("/v1/forecast", forecast)])
    async with Server(app) as service:
        service.reply = None
        monkeypatch.setattr(weather, "GEOCODING_URL", str(service.make_url("/v1/search")))
        monkeypatch.setattr(weather, "FORECAST_URL", str(service.make_url("/v1/forecast")))
        service.ask = weather.weather
        yield service


async def test_the_forecast_has_dates_weekdays_units_and_its_source(service):
    output = await service.ask("Paris")
    lines = output.text.split("\n")
    assert lines[:3] + lines[8:] == [
        "Paris, Île-de-France, France",
        "Now (2026-12-25 Friday 18:15 local): overcast, -1.5°C, feels like -4.0°C, humidity 40%, wind 9.4km/h",
        "2026-12-25 Friday: light snow, low -6.1°C, high 2.0°C, precipitation chance 80%, total 0.0mm, wind 15.2km/h",
        "2026-12-31 Thursday: no data",
        "Other matches: Paris, Texas, United States",
    ]
    assert output.sources == ("https://open-meteo.com/",)


@pytest.mark.parametrize(
    ("latitude", "spellings"),
    [
        (33.66, ["Paris, Texas", "Paris Texas", "Paris, texas, USA"]),
        (39.9, ["北京", "北京市", "中国北京"]),
        (31.22, ["上海市"]),
        (41.57, ["朝阳", "辽宁省朝阳市", "朝阳，辽宁"]),
        (39.92, ["朝阳区", "北京朝阳", "北京市朝阳区", "北京 朝阳"]),
    ],
)
async def test_a_place_is_found_as_people_write_it(service, latitude, spellings):
    for place in spellings:
        await service.ask(place)
        assert service.latitude == latitude, place


@pytest.mark.parametrize("place", ["Atlantis", "Paris, Peru", " ", ","])
async def test_an_unknown_place_is_the_callers_to_mend(service, place):
    with pytest.raises(ToolError, match="No such place") as raised:
        await service.ask(place)
    assert type(raised.value) is ToolError


@pytest.mark.parametrize(("status", "body"), [(429, '{"error": true}'), (200, "<html>"), (200, '{"current": null}')])
async def test_a_failing_service_is_an_outage(service, status, body):
    service.reply = web.Response(status=status, text=body)
    with pytest.raises(ToolOutage, match="Open-Meteo"):
        await service.ask("Paris")
