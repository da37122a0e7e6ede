"""A page of past runs, with its filters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.lists import PAGE_SIZE, page_buttons, request_line, run_summary
from bot.views.translator import Translator
from core.domain.records import RunRecord
from core.paradigms.registry import PARADIGMS

OUTCOMES = {"done": True, "failed": False}


@dataclass(frozen=True)
class HistoryFilter:
    mode: str = ""
    outcome: str = ""
    search: int = 0  # the id of the saved search words

    @property
    def action(self) -> str:
        return f"history:{self.mode or '-'}:{self.outcome or '-'}:{self.search}"


def page(
    records: Sequence[RunRecord], number: int, wanted: HistoryFilter, words: str, zone: str, t: Translator
) -> ChatMessage:
    """Return one page of runs. One record more than PAGE_SIZE tells it that there is a next page."""
    if not records and wanted == HistoryFilter():
        return ChatMessage.of(t("list.no_runs"))
    shown = records[:PAGE_SIZE]
    lines = "".join(f"\n\n{run_summary(record, zone, t)}\n{request_line(record)}" for record in shown)
    opening = [Button(f"#{record.id}", f"trace:{record.id}") for record in shown]
    modes = [
        _toggle(t(f"mode.{mode}"), wanted, replace(wanted, mode=mode), replace(wanted, mode="")) for mode in PARADIGMS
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
