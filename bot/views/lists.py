"""The lists of runs and of lessons, and paging for any list."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil
from typing import TypeVar
from zoneinfo import ZoneInfo

from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.translator import Translator, shorten
from core.domain.events import Lesson
from core.domain.records import RunRecord
from core.memory.facts import speaker_of
from core.paradigms.registry import RUN_MODES

T = TypeVar("T")

PAGE_SIZE = 8
RATINGS = {1: " 👍", -1: " 👎", 0: ""}

OUTCOMES = {"done": True, "failed": False}


def lessons(
    found: Sequence[Lesson], page: int, t: Translator, *, own: Collection[int] = (), too_many_facts: bool = False
) -> ChatMessage:
    """Return one page of facts and lessons. Each correction among `own` has a button that makes it a fact."""
    if not found:
        return ChatMessage.of(t("list.no_lessons"))
    shown = found[:PAGE_SIZE]
    paragraphs = [t("lesson.too_many_facts" if too_many_facts else "lesson.kinds")]
    paragraphs += [lesson_line(lesson, t, 320) for lesson in shown]
    lines = "".join(f"\n\n{paragraph}" for paragraph in paragraphs)
    corrections = [lesson.id for lesson in shown if lesson.source == "correction" and lesson.id in own]
    choices = [Button(t("lesson.make_fact_of", lesson=number), f"fact:{number}:{page}") for number in corrections]
    buttons = [*in_rows(choices, 2), page_buttons("lessons", page, len(found) > PAGE_SIZE)]
    return ChatMessage.of(Span(t("list.lessons"), "bold"), lines, buttons=buttons)


def run_summary(record: RunRecord, zone: str, t: Translator) -> str:
    when = datetime.fromtimestamp(record.created, ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M")
    status = t(f"status.{record.stop_reason or record.status}")
    return f"#{record.id} · {when} · {record.mode} · {status}{RATINGS[record.rating]}"


def request_line(record: RunRecord) -> str:
    return shorten(record.request.text or record.request.quote)


def lesson_line(lesson: Lesson, t: Translator, limit: int = 1000) -> str:
    is_fact = lesson.source == "told"
    record = [
        t(f"lesson.{lesson.source}"),
        is_fact and speaker_of(lesson),
        lesson.run and t("list.source", run=lesson.run),
        lesson.proven and t("list.proven"),
        not is_fact and t("lesson.counts", helped=lesson.helped, harmed=lesson.harmed),
        lesson.retired and t("lesson.retired"),
    ]
    return f"{lesson.id}. {shorten(lesson.text, limit)} ({' · '.join(str(part) for part in record if part)})"


def page_of(items: Sequence[T], page: int) -> tuple[Sequence[T], int, bool]:
    """Return a page's items, its number and whether more follow. A page past the end gives the last one."""
    page = min(page, ceil(len(items) / PAGE_SIZE))
    return items[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], page, len(items) > page * PAGE_SIZE


def page_buttons(action: str, page: int, more: bool) -> list[Button]:
    earlier = [Button("‹", f"{action}:{page - 1}")] if page > 1 else []
    return earlier + ([Button("›", f"{action}:{page + 1}")] if more else [])


@dataclass(frozen=True)
class HistoryFilter:
    mode: str = ""
    outcome: str = ""
    search: int = 0  # the id of the saved search words

    @property
    def action(self) -> str:
        return f"history:{self.mode or '-'}:{self.outcome or '-'}:{self.search}"


def history(
    records: Sequence[RunRecord], number: int, wanted: HistoryFilter, words: str, zone: str, t: Translator
) -> ChatMessage:
    """Return one page of runs. One record more than PAGE_SIZE tells it that there is a next page."""
    if not records and wanted == HistoryFilter():
        return ChatMessage.of(t("list.no_runs"))
    shown = records[:PAGE_SIZE]
    lines = "".join(f"\n\n{run_summary(record, zone, t)}\n{request_line(record)}" for record in shown)
    opening = [Button(f"#{record.id}", f"trace:{record.id}") for record in shown]
    modes = [
        _toggle(t(f"mode.{mode}"), wanted, replace(wanted, mode=mode), replace(wanted, mode="")) for mode in RUN_MODES
    ]
    outcomes = [
        _toggle(t(f"history.{outcome}"), wanted, replace(wanted, outcome=outcome), replace(wanted, outcome=""))
        for outcome in OUTCOMES
    ]
    paging = page_buttons(wanted.action, number, len(records) > PAGE_SIZE)
    buttons = [*in_rows(opening, 4), *in_rows(modes, 5), outcomes, paging]
    heading = Span(t("history.search", words=words) if words else t("list.history"), "bold")
    return ChatMessage.of(heading, lines or f"\n\n{t('history.no_match')}", buttons=buttons)


def _toggle(label: str, now: HistoryFilter, on: HistoryFilter, off: HistoryFilter) -> Button:
    return Button(f"✓ {label}", f"{off.action}:1") if now == on else Button(label, f"{on.action}:1")
