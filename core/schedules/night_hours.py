"""Notices when a model has taken a person's bare "4:30" for the night, and reads their answer to "which?"."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from core.schedules.crontab import first_instant
from core.schedules.phrases import EARLIEST_MORNING
from core.schedules.spec import format_utc, next_firing_utc

_HOUR_NAMES = ["1|one|一", "2|two|[二两兩]", "3|three|三", "4|four|四", "5|five|五", "6|six|六"]
_MORNING = re.compile(r"(?<![a-z])(?<!i )a\.?m\b|morning|凌晨|[早夜]|清晨|上午", re.ASCII)
_AFTERNOON = re.compile(r"(?<![a-z])p\.?m\b|afternoon|evening|下午|[傍晚]", re.ASCII)
_HALF_DAY = timedelta(hours=12)


def with_afternoon(spec: str, said: str, now: datetime) -> list[str]:
    """Return the spec, and the same twelve hours later if it fires at a night hour that the person left bare."""
    zone = now.tzinfo or UTC
    first = (next_firing_utc(spec, zone, now.astimezone(UTC)) or now).astimezone(zone)
    if not (1 <= first.hour < EARLIEST_MORNING // 60 and _is_bare(first.hour, said)):
        return [spec]
    later = first.replace(tzinfo=None) + _HALF_DAY
    match spec.split():
        case ["at", _]:
            return [spec, f"at {format_utc(first_instant(later, zone))}"]
        case ["days", days, *_]:
            return [spec, f"days {days} from {later.isoformat()}"]
        case ["cron", minute, hour, day, month, weekday] if hour.isdecimal():
            return [spec, f"cron {minute} {later.hour} {day} {month} {weekday}"]
    return [spec]


def _is_bare(hour: int, said: str) -> bool:
    text, name = _plain(said), _HOUR_NAMES[hour - 1]
    mention = rf"\b(?:at|past|around) (?:{name})\b|(?<![\d:十])(?:{name}) ?(?:[:.]\d\d|[点點时時]|o'?clock)"
    for found in re.finditer(mention, text, re.ASCII):
        if not _MORNING.search(text[max(0, found.start() - 14) : found.end() + 20]):
            return True
    return False


def chosen_reading(answer: str, firings: Sequence[datetime]) -> int | None:
    """Return which of a morning and an afternoon reading an answer chooses, if it is clear."""
    text = _plain(answer)
    if len(text) > 40 or re.search(r"\bno|n't|[不别]", text):
        return None
    named = [number for number, at in enumerate(firings) if f"{at:%H:%M}" in text]
    if not re.search(r"[\d点點]", text):  # other figures would be a new time
        named = [number for number, half in enumerate((_MORNING, _AFTERNOON)) if half.search(text)]
    return named[0] if len(named) == 1 else None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
