"""The text and chart of /stats: totals by mode, and the most frequent failures."""

import logging

from bot.views.chat_message import ChatMessage, Span
from bot.views.progress import cost_text
from bot.views.translator import Translator, shorten
from core.domain.errors import ToolError
from core.files.queries.chart import render
from core.files.queries.engine import capped
from core.languages import DEFAULT_LANGUAGE
from storage.search.stats import ModeTotals, Stats

log = logging.getLogger(__name__)

BAR = 30  # characters


def summary(stats: Stats, t: Translator) -> ChatMessage:
    if not stats.modes:
        return ChatMessage.of(t("list.no_runs"))
    runs, succeeded = sum(mode.runs for mode in stats.modes), sum(mode.succeeded for mode in stats.modes)
    tokens, cost = sum(mode.tokens for mode in stats.modes), sum(mode.cost for mode in stats.modes)
    sections = {
        "modes": [_mode_line(mode, t) for mode in stats.modes],
        "tasks": [t("stats.task", name=t.reason(one.name), wrong=one.wrong, total=one.total) for one in stats.tasks],
        "endings": [
            f"{t('stats.disliked') if one.name == 'done' else t(f'status.{one.name}')}: {one.wrong:,}"
            for one in stats.endings
        ],
        "tools": [t("stats.tool", **{**vars(one), "name": shorten(one.name, 40)}) for one in stats.tools],
    }
    stopped = sum(mode.stopped for mode in stats.modes)
    pieces: list[str | Span] = [Span(t("stats.title", runs=runs, share=_share(succeeded, runs - stopped)), "bold")]
    pieces += ["\n", t("stats.overall", tokens=tokens, cost=cost_text(cost, t), unverified=stats.unverified)]
    if stopped:
        pieces += ["\n", t("stats.stopped", count=stopped)]
    for name, lines in sections.items():
        if lines:
            pieces += ["\n\n", Span(t(f"stats.{name}"), "bold"), "".join(f"\n• {line}" for line in lines)]
    return ChatMessage.of(*pieces)


def bars(stats: Stats) -> list[str]:
    """Return the chart as lines of text, for a terminal."""
    filled = {mode.mode: round(BAR * mode.succeeded / max(mode.completed, 1)) for mode in stats.modes}
    return [f"{mode.mode:8}{'█' * filled[mode.mode]:░<{BAR}} {mode.succeeded}/{mode.completed}" for mode in stats.modes]


async def chart(stats: Stats, t: Translator) -> bytes | None:
    """Return a PNG of the runs by mode. It is in English if no font has the language's characters."""
    if not stats.modes:
        return None
    columns = [t(f"stats.chart_{name}") for name in ("mode", "succeeded", "failed")]
    rows = [(t(f"mode.{mode.mode}"), mode.succeeded, mode.completed - mode.succeeded) for mode in stats.modes]
    try:
        drawn = await capped(render, columns, rows, "bar", t("stats.chart_title"))
    except ToolError as error:
        log.warning("The chart could not be drawn: %s", error)
        return None
    if drawn.warning and t.language != DEFAULT_LANGUAGE:
        return await chart(stats, Translator(DEFAULT_LANGUAGE))
    return drawn.png


def _mode_line(mode: ModeTotals, t: Translator) -> str:
    return t(
        "stats.mode",
        name=t(f"mode.{mode.mode}"),
        succeeded=mode.succeeded,
        runs=mode.completed,
        share=_share(mode.succeeded, mode.completed),
        cost=cost_text(mode.cost / mode.runs, t),
        **{name: getattr(mode, name) / mode.runs for name in ("model_calls", "tokens", "seconds")},
    )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "–"
