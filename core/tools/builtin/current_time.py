"""The date and time anywhere."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from core.domain.errors import ToolError
from core.tools.decorator import ToolContext, builtin

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")  # %A follows the locale
_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_PLACES = {
    "Asia/Shanghai": "beijing china shenzhen guangzhou hangzhou chengdu wuhan nanjing tianjin xi'an "
    "北京 中国 上海 深圳 广州 杭州 成都 武汉 南京 天津 西安 重庆 苏州 东八区",
    "Asia/Hong_Kong": "香港",
    "Asia/Macau": "澳门",
    "Asia/Taipei": "taiwan 台北 台湾",
    "Asia/Tokyo": "osaka jst 东京 大阪 日本",
    "Asia/Seoul": "korea south_korea 首尔 韩国",
    "Asia/Singapore": "新加坡",
    "Asia/Bangkok": "thailand 曼谷 泰国",
    "Asia/Kolkata": "india delhi new_delhi mumbai 印度 新德里 孟买",
    "Asia/Dubai": "迪拜",
    "Europe/London": "uk united_kingdom england 伦敦 英国",
    "Europe/Paris": "france 巴黎 法国",
    "Europe/Berlin": "germany 柏林 德国",
    "Europe/Rome": "italy 罗马 意大利",
    "Europe/Madrid": "spain 马德里 西班牙",
    "Europe/Moscow": "莫斯科",
    "America/New_York": "new_york_city washington boston nyc edt 纽约 华盛顿 波士顿 美东",
    "America/Chicago": "芝加哥",
    "America/Los_Angeles": "san_francisco seattle pacific pst pdt 洛杉矶 旧金山 西雅图 美西",
    "America/Toronto": "多伦多",
    "America/Vancouver": "温哥华",
    "Australia/Sydney": "悉尼",
    "Australia/Melbourne": "墨尔本",
    "Pacific/Auckland": "new_zealand 新西兰",
}


@cache
def _zone_names() -> dict[str, str]:
    zones = sorted(available_timezones(), reverse=True)
    cities = {zone.rpartition("/")[2].lower(): zone for zone in zones if not zone.startswith(("Etc/", "Canada/"))}
    places = {place: zone for zone, names in _PLACES.items() for place in names.split()}
    return cities | {zone.lower(): zone for zone in zones} | places


def find_zone(name: str) -> tzinfo | None:
    """Return the zone that an IANA name, a well-known place or an offset such as UTC+8 stands for."""
    key = re.sub(r"(?:_time|时间|市)$", "", "_".join(name.lower().split()))
    if offset := _OFFSET.fullmatch(key):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    # The city alone also mends invented names such as Asia/Beijing.
    found = _zone_names().get(key) or _zone_names().get(key.rpartition("/")[2])
    return ZoneInfo(found) if found else None


@builtin(order=50, only_looks_up=True, trusted_output=True)
def current_time(context: ToolContext, zone: str = "") -> str:
    """Get the current date and time, here or in a given city or time zone."""
    name = context.request.zone if zone.strip().lower() in ("", "local", "here", "now", "本地") else zone
    if not (found := find_zone(name)):
        raise ToolError(f"Unknown time zone {name[:60]!r}. Give one such as Europe/London or UTC+8.")
    now = datetime.now(UTC).astimezone(found)
    offset = f"{now:%z}"
    return f"{now:%Y-%m-%d} {_WEEKDAYS[now.weekday()]} {now:%H:%M:%S} {found} (UTC{offset[:3]}:{offset[3:]})"
