"""Schedules, and the line that marks a scheduled run's answer."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.lists import page_buttons, page_of
from bot.views.translator import Translator, brief
from core.domain.records import Request, Schedule
from core.schedules.create import upcoming


def created(schedule: Schedule, zone: str, t: Translator) -> ChatMessage:
    times = "".join(f"\n• {moment(time, t)}" for time in upcoming(schedule, zone, 3))
    heading = Span(t("schedule.created", number=schedule.id), "bold")
    return ChatMessage.of(heading, f"\n{brief(schedule.request.text, 300)}\n\n{t('schedule.next', zone=zone)}{times}")


def listing(schedules: Sequence[Schedule], page: int, zone: str, t: Translator) -> ChatMessage:
    if not schedules:
        return ChatMessage.of(t("schedule.none"), "\n", t("schedule.usage"))
    shown, page, more = page_of(schedules, page)
    lines, rows = [], []
    for one in shown:
        state = next((f"→ {moment(time, t)}" for time in upcoming(one, zone, 1)), f"⏸ {t('schedule.paused')}")
        lines.append(f"\n\n{one.id}. {brief(one.wording, 60)} | {brief(one.request.text, 200)}\n{state}")
        actions = ("pause" if one.due else "resume", "run", "delete")
        rows.append(
            [Button(t(f"schedule.{name}", number=one.id), f"schedule:{one.id}:{name}:{page}") for name in actions]
        )
    heading = Span(t("schedule.title", zone=zone), "bold")
    return ChatMessage.of(heading, *lines, buttons=[*rows, page_buttons("schedules", page, more)])


def mark(request: Request, t: Translator) -> str:
    if request.schedule is None:
        return ""
    late = request.missed and t(
        "schedule.late", time=moment(datetime.fromtimestamp(request.missed, ZoneInfo(request.zone)), t)
    )
    return " · ".join(
        filter(None, [t("schedule.mark", number=request.schedule, task=brief(request.text, 60)), late or ""])
    )


def moment(time: datetime, t: Translator) -> str:
    return f"{t('schedule.weekdays').split()[time.weekday()]} {time:%Y-%m-%d %H:%M}"
