"""Finding the coordinates of a place name, with Open-Meteo's geocoding."""

import asyncio
import re
from collections.abc import Iterator

from pydantic import BaseModel, TypeAdapter

from core.text.language import HAN
from core.tools.web.http import fetch_json

_CHINESE = re.compile(f"[{HAN}]+")
_UNIT = re.compile("(?<=..)(?:特别行政区|自治区|[省市区县])$")
_REGION_THEN_NAME = re.compile("(?:.{2,}?(?:省|自治区))??(.{2,}?(?:省|自治区|市))(.{2,4})")


class Place(BaseModel, frozen=True):
    name: str
    latitude: float = 0  # the service leaves out zeros
    longitude: float = 0
    population: int = 0
    admin2: str = ""
    admin1: str = ""
    country: str = ""
    country_code: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, dict.fromkeys((self.name, self.admin1, self.country or self.country_code))))

    def lies_in(self, region: str) -> bool:
        areas = (self.admin2, self.admin1, self.country, self.country_code)
        return _stem(region) in map(_stem, areas)


async def find_places(url: str, text: str) -> list[Place]:
    """Return the places that the text may name, the likeliest first."""
    for name, region in _readings(text):
        if not region:
            found = await _named(url, name)
        elif _CHINESE.match(name) or not (found := await _search(url, f"{name}, {region}")):
            # The service narrows only by country and province, and only in its own spelling.
            found = [place for place in await _named(url, name) if place.lies_in(region)]
        if found:
            return found
    return []


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """Yield each way to split the text into a name and the region that it lies in."""
    parts = [part.strip() for part in re.split(f"[,，、]|(?<=[{HAN}]) ", text) if part.strip()]
    if len(parts) > 1:
        yield parts[0], parts[1]
        yield parts[-1], parts[-2]  # Chinese goes from large to small
    elif parts:
        name = parts[0]
        yield name, ""
        if nested := _REGION_THEN_NAME.fullmatch(name):
            yield nested[2], nested[1]
        elif _CHINESE.fullmatch(name):
            yield from ((name[cut:], name[:cut]) for cut in (2, 3) if len(name) - cut >= 2)
        elif " " in name:
            name, _, region = name.rpartition(" ")
            yield name, region


async def _named(url: str, name: str) -> list[Place]:
    if not _CHINESE.fullmatch(name):
        return await _search(url, name)
    if _UNIT.search(name):
        found = await _search(url, name) or await _search(url, _stem(name))
    else:  # two characters must match exactly, so 北京 alone finds villages and misses 北京市
        lists = await asyncio.gather(*(_search(url, name + unit) for unit in ("", "市", "区", "县")))
        found = [place for each in lists for place in each]
    return sorted(dict.fromkeys(found), key=lambda place: -place.population)


async def _search(url: str, name: str) -> list[Place]:
    language = "zh" if _CHINESE.match(name) else "en"  # names are matched only in the language asked for
    reply = await fetch_json("GET", url, params={"name": name, "count": 100, "language": language})
    return TypeAdapter(list[Place]).validate_python(reply.get("results", []))


def _stem(name: str) -> str:
    return _UNIT.sub("", name).casefold()
