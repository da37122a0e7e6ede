"""Schedules, and the line that marks a scheduled run's answer."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.lists import page_buttons, page_of
from bot.views.translator import Translator, shorten
from core.domain.records import Request, Schedule
from core.schedules.create import upcoming


def created(schedule: Schedule, zone: str, t: Translator) -> ChatMessage:
    times = "".join(f"\n• {_time_text(time, t)}" for time in upcoming(schedule, zone, 3))
    heading = Span(t("schedule.created", number=schedule.id), "bold")
    return ChatMessage.of(heading, f"\n{shorten(schedule.request.text, 300)}\n\n{t('schedule.next', zone=zone)}{times}")


def listing(schedules: Sequence[Schedule], page: int, zone: str, t: Translator) -> ChatMessage:
    if not schedules:
        return ChatMessage.of(t("schedule.none"), "\n", t("schedule.usage"))
    shown, page, more = page_of(schedules, page)
    lines, rows = [], []
    for one in shown:
        state = next((f"→ {_time_text(time, t)}" for time in upcoming(one, zone, 1)), f"⏸ {t('schedule.paused')}")
        lines.append(f"\n\n{one.id}. {shorten(one.wording, 60)} | {shorten(one.request.text, 200)}\n{state}")
        actions = ("pause" if one.due else "resume", "run", "delete")
        rows.append(
            [Button(t(f"schedule.{name}", number=one.id), f"schedule:{one.id}:{name}:{page}") for name in actions]
        )
    heading = Span(t("schedule.title", zone=zone), "bold")
    return ChatMessage.of(heading, *lines, buttons=[*rows, page_buttons("schedules", page, more)])


def schedule_heading(request: Request, t: Translator) -> str:
    if request.schedule is None:
        return ""
    heading = t("schedule.mark", number=request.schedule, task=shorten(request.text, 60))
    if not request.missed:
        return heading
    due = datetime.fromtimestamp(request.missed, ZoneInfo(request.zone))
    return f"{heading} · {t('schedule.late', time=_time_text(due, t))}"


def _time_text(time: datetime, t: Translator) -> str:
    return f"{t('schedule.weekdays').split()[time.weekday()]} {time:%Y-%m-%d %H:%M}"
