"""Lists of runs and lessons."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.views.screen import Button, Screen, Span
from bot.views.words import Words, brief
from core.events import Lesson
from core.ports import RunRecord

PAGE_SIZE = 8
RATINGS = {1: " 👍", -1: " 👎", 0: ""}


def history(records: Sequence[RunRecord], page: int, zone: str, t: Words) -> Screen:
    """A record beyond the page's size means that there is a next page."""
    if not records:
        return Screen.of(t("list.no_runs"))
    shown = records[:PAGE_SIZE]
    lines = "".join(f"\n\n{run_summary(record, zone, t)}\n{request_line(record)}" for record in shown)
    opening = [Button(f"#{record.id}", f"trace:{record.id}") for record in shown]
    buttons = [opening[:4], opening[4:], page_buttons("history", page, len(records) > PAGE_SIZE)]
    return Screen.of(Span(t("list.history"), "bold"), lines, buttons=buttons)


def lessons(found: Sequence[Lesson], page: int, t: Words) -> Screen:
    if not found:
        return Screen.of(t("list.no_lessons"))
    lines = "".join(f"\n\n{lesson_line(lesson, t, 400)}" for lesson in found[:PAGE_SIZE])
    buttons = [page_buttons("lessons", page, len(found) > PAGE_SIZE)]
    return Screen.of(Span(t("list.lessons"), "bold"), lines, buttons=buttons)


def run_summary(record: RunRecord, zone: str, t: Words) -> str:
    when = datetime.fromtimestamp(record.created, ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M")
    status = t(f"status.{record.stop_reason or record.status}")
    return f"#{record.id} · {when} · {record.mode} · {status}{RATINGS[record.rating]}"


def request_line(record: RunRecord) -> str:
    return brief(record.request.text or record.request.quote)


def lesson_line(lesson: Lesson, t: Words, limit: int = 1000) -> str:
    record = t("list.source", run=lesson.run) + (f", {t('list.proven')}" if lesson.proven else "")
    return f"{lesson.id}. {brief(lesson.text, limit)} ({record})"


def page_buttons(action: str, page: int, more: bool) -> list[Button]:
    earlier = [Button("‹", f"{action}:{page - 1}")] if page > 1 else []
    return earlier + ([Button("›", f"{action}:{page + 1}")] if more else [])
