"""What the fixed checks found, and what an answer rests on."""

import re
from collections.abc import Sequence

from bot.views.translator import Translator, brief
from core.domain.events import Problem, ToolFinished
from core.domain.trajectory import Trajectory
from core.tools.registry import traits_of

MAX_SOURCES = 5
MAX_UNVERIFIED = 20


def faults_text(faults: Sequence[Problem], t: Translator) -> str:
    return " ".join(t(f"fault.{fault.code}", detail=_detail(fault, t)) for fault in faults)


def footnotes(trajectory: Trajectory, t: Translator) -> list[str]:
    """These belong to the answer wherever it goes."""
    finished = trajectory.finished
    if not (finished and finished.answer):
        return []
    results, lines = trajectory.all(ToolFinished), []
    if unverified := finished.unverified:
        named = [*unverified[:MAX_UNVERIFIED], *["…"] * (len(unverified) > MAX_UNVERIFIED)]
        lines.append(f"⚠ {t('ending.unverified', figures='; '.join(named))}")
    searches = [result for result in results if _searches_documents(result.tool) and result.outcome == "ok"]
    quoted = any(file.sources for file in trajectory.file_contexts)
    if searches and not quoted and not any(result.sources for result in searches):
        lines.append(f"⚠ {t('ending.not_covered')}")
    if sources := _uncited(results, finished.answer):
        lines += [t("ending.sources"), *(f"• {source}" for source in sources)]
    return lines


def _searches_documents(tool: str) -> bool:
    traits = traits_of(tool)
    return traits.searches and traits.needs == "document"


def _uncited(results: Sequence[ToolFinished], answer: str) -> list[str]:
    """What was read, then the best hits of each search, unless the answer has picked its own among those."""
    read = [source for result in results if not traits_of(result.tool).searches for source in result.sources]
    ranked = sorted(
        (n, i, hit) for i, r in enumerate(results) if traits_of(r.tool).searches for n, hit in enumerate(r.sources)
    )
    hits = [] if any(hit in answer for _, _, hit in ranked) else [hit for _, _, hit in ranked]
    return [source for source in dict.fromkeys(read + hits[:MAX_SOURCES]) if source not in answer][: 2 * MAX_SOURCES]


def _detail(fault: Problem, t: Translator) -> str:
    if fault.code != "constraint":
        return brief(fault.detail, 300)
    return re.sub("[a-z]+", lambda word: t.get(f"unit.{word[0]}", word[0]), fault.detail)
