"""Schedules, and the line that marks a scheduled run's answer."""

import re
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.lists import page_buttons, page_of
from bot.views.translator import Translator, shorten
from core.domain.records import Request, Schedule
from core.schedules.create import MAX_SCHEDULES, MAX_TASK, upcoming
from core.schedules.describe import Words, describe
from core.schedules.limits import ErrorCode
from core.schedules.spec import firings
from storage.tables.schedule_drafts import ScheduleDraft


def created(schedule: Schedule, zone: str, t: Translator) -> ChatMessage:
    heading = Span(t("schedule.created", number=schedule.id), "bold")
    meaning = _meaning(schedule.spec, upcoming(schedule, zone, 3), zone, t)
    return ChatMessage.of(heading, f"\n{shorten(schedule.request.text, 300)}\n\n{meaning}")


def choice(draft: ScheduleDraft, now: datetime, t: Translator, *, by_model: bool = False) -> ChatMessage:
    """Return the question which of a draft's readings is meant, or whether its only one is."""
    zone = draft.request.zone
    meanings, buttons = [], []
    for number, spec in enumerate(draft.specs):
        times = firings(spec, zone, now, 3)
        meanings.append(_meaning(spec, times if by_model else times[:1], zone, t))
        label = t("draft.confirm") if len(draft.specs) == 1 else _reading_label(spec, times[0], t)
        buttons.append([Button(label, f"when:{draft.id}:{number}")])
    question = Span(t("draft.guessed" if by_model else "draft.which", when=shorten(draft.wording)), "bold")
    body = "\n\n".join([shorten(draft.request.text, 300), *meanings])
    cancel = Button(t("draft.cancel"), f"when:{draft.id}:cancel")
    return ChatMessage.of(question, f"\n{body}", buttons=[*buttons, [cancel]])


def refusal(code: ErrorCode, when: str, t: Translator) -> ChatMessage:
    return ChatMessage.of(t(f"when.{code}", when=shorten(when), count=MAX_SCHEDULES, size=MAX_TASK))


def _meaning(spec: str, times: Sequence[datetime], zone: str, t: Translator) -> str:
    listed = "".join(f"\n• {_time_text(time, t)}" for time in times)
    return f"{describe(spec, t.language)}\n{t('schedule.next', zone=zone)}{listed}"


def _reading_label(spec: str, first: datetime, t: Translator) -> str:
    """Return the times of day, which are all that two readings of a repeating schedule differ in."""
    if spec.startswith("at"):
        return _time_text(first, t)
    times = re.findall(r"\d\d:\d\d", describe(spec, t.language))
    return ", ".join(times)


def listing(schedules: Sequence[Schedule], page: int, zone: str, t: Translator) -> ChatMessage:
    if not schedules:
        return ChatMessage.of(t("schedule.none"), "\n", t("schedule.usage"))
    shown, page, more = page_of(schedules, page)
    lines, rows = [], []
    for one in shown:
        state = next((f"→ {_time_text(time, t)}" for time in upcoming(one, zone, 1)), f"⏸ {t('schedule.paused')}")
        lines.append(
            f"\n\n{one.id}. {shorten(describe(one.spec, t.language), 120)} | {shorten(one.request.text, 200)}\n{state}"
        )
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
    return Words(t.language).moment(time)
