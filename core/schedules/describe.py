"""Says in words when a spec fires. The strings are in each language's schedules.toml."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import pairwise

from core.languages import strings
from core.schedules.crontab import Crontab

MAX_LISTED_TIMES = 8
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True)
class Words:
    language: str

    def __call__(self, key: str, /, **values: object) -> str:
        return strings(self.language, "schedules")[f"times.{key}"].format(**values)

    def name(self, key: str, index: int) -> str:
        """Return one of a list of names, such as the months'."""
        return self(key).split()[index]

    def joined(self, items: Sequence[str]) -> str:
        *others, last = items
        return self("and", others=self("comma").join(others), last=last) if others else last

    def moment(self, at: datetime) -> str:
        return f"{self.name('weekdays', at.isoweekday() % 7)} {at:%Y-%m-%d %H:%M}"


def describe(spec: str, language: str) -> str:
    """Return a sentence such as "On the last Friday of every month at 17:00"."""
    words = Words(language)
    match spec.split():
        case ["every", seconds, *_]:
            text = _interval(int(seconds), words)
        case ["days", days, "from", wall]:
            text = _every_few_days(int(days), datetime.fromisoformat(wall), words)
        case ["cron", *_]:
            text = _crontab(spec.removeprefix("cron").split(";"), words)
        case _:
            text = words("once")
    return text[0].upper() + text[1:]


def _interval(seconds: int, words: Words) -> str:
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    count = seconds // _UNITS[unit]
    return words(f"every_{unit[:-1]}") if count == 1 else words(f"every_{unit}", count=count)


def _every_few_days(days: int, first: datetime, words: Words) -> str:
    text = _interval(days * _UNITS["days"], words)
    if days % 7 == 0:
        weekday = words.name("weekdays", first.isoweekday() % 7)
        text = words("weekly" if days == 7 else "every_weeks", count=days // 7, days=weekday)
    return words("at", days=text, times=f"{first:%H:%M}")


def _crontab(lines: Sequence[str], words: Words) -> str:
    times: dict[str, list[time]] = {}
    for crontab in map(Crontab, lines):
        times.setdefault(_days(crontab, words), []).extend(crontab.times)
    return words("semicolon").join(_with_times(days, sorted(at), words) for days, at in times.items())


def _with_times(days: str, times: Sequence[time], words: Words) -> str:
    listed = [f"{at:%H:%M}" for at in times]
    if len(times) <= MAX_LISTED_TIMES:
        return words("at", days=days, times=words.joined(listed))
    gaps = {later - earlier for earlier, later in pairwise(at.hour * 60 + at.minute for at in times)}
    often = _interval(gaps.pop() * 60, words) if len(gaps) == 1 else words("so_many_times", count=len(times))
    return words("between", days=days, often=often, first=listed[0], last=listed[-1])


def _days(crontab: Crontab, words: Words) -> str:
    months = words("every_month")
    if len(crontab.months) < 12:
        months = words("in_months", months=words.joined([words.name("months", n - 1) for n in crontab.months]))
    texts = []
    if len(crontab.monthdays) < 31:
        days = [words("monthday", day=_ordinal(day, words)) for day in crontab.monthdays]
        days += [_special_day(entry, words) for entry in crontab.special_days]
        texts.append(words("of_months", days=words.joined(days), months=months))
    if crontab.nth_weekdays:
        days = [_nth_weekday(entry, words) for entry in crontab.nth_weekdays]
        texts.append(words("of_months", days=words.joined(days), months=months))
    weekly = _weekdays(crontab.weekdays, words) if 0 < len(crontab.weekdays) < 7 else ""
    if texts and weekly and crontab.combine is all:
        return words("only_if", days=texts[0], weekdays=weekly)
    is_daily = len(crontab.weekdays) == 7 or len(crontab.monthdays) == 31
    if crontab.combine is any and is_daily:  # either field is enough
        texts, weekly = [], ""
    if weekly or not texts:
        text = words("weekly", days=weekly) if weekly else words("every_day")
        texts.append(text if len(crontab.months) == 12 else words("during", days=text, months=months))
    return words.joined(texts)


def _weekdays(weekdays: set[int], words: Words) -> str:
    from_monday = sorted(day or 7 for day in weekdays)
    names = [words.name("weekdays", day % 7) for day in from_monday]
    if len(names) > 2 and from_monday[-1] - from_monday[0] == len(names) - 1:
        return words("range", first=names[0], last=names[-1])
    return words.joined(names)


def _special_day(entry: str, words: Words) -> str:
    if entry.startswith("L-"):
        return words("from_last", day=_ordinal(int(entry[2:]) + 1, words))
    if entry[0].isdecimal():
        return words("or_last", day=_ordinal(int(entry[:-1]), words))
    return words({"L": "last_day", "LW": "last_working_day", "FW": "first_working_day"}[entry])


def _nth_weekday(entry: str, words: Words) -> str:
    position = words.name("positions", -1 if entry.endswith("L") else int(entry[-1]) - 1)
    return words("nth_weekday", position=position, weekday=words.name("weekdays", int(entry[0])))


def _ordinal(day: int, words: Words) -> str:
    last_digit = 0 if 11 <= day <= 13 or day % 10 > 3 else day % 10
    return f"{day}{words.name('ordinal_suffixes', last_digit).strip('-')}"
