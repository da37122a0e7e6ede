"""Text for what the automatic checks found, and for an answer's sources."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from bot.views.translator import Translator, shorten
from core.checks.nothing_found import says_nothing_found
from core.domain.events import Figure, Problem, ToolFinished
from core.domain.step_keys import StepKey
from core.domain.trajectory import Trajectory
from core.files.documents.citation_labels import merged_labels
from core.tools.registry import traits_of

MAX_SOURCES = 5
MAX_UNVERIFIED = 20
MAX_CONTRADICTED = 3


def faults_text(faults: Sequence[Problem], t: Translator) -> str:
    return " ".join(t(f"fault.{fault.code}", detail=_detail(fault, t)) for fault in faults)


def footnotes(trajectory: Trajectory, t: Translator) -> list[str]:
    """Return the lines on unverified figures and sources, which are sent as part of the answer."""
    finished = trajectory.finished
    if not (finished and finished.answer):
        return []
    results = [result for result in trajectory.all(ToolFinished) if not StepKey(result.key).is_cited_by_code]
    lines = _unverified_lines(finished.figures, t)
    searches = [result for result in results if traits_of(result.tool).searches and result.outcome == "ok"]
    searches = [result for result in searches if traits_of(result.tool).needs == "document"]
    quoted = any(file.sources for file in trajectory.file_contexts)
    if searches and not quoted and not any(result.sources for result in searches):
        lines.append(f"⚠ {t('ending.not_covered')}")
    sources = _uncited(results, finished.answer)
    if sources and not says_nothing_found(finished.answer):
        lines += [t("ending.sources"), *(f"• {source}" for source in sources)]
    return lines


def _unverified_lines(figures: Sequence[Figure], t: Translator) -> list[str]:
    """Return a line for each kind of fault. A figure that the results contradict comes with the cell that does so."""
    by_fault: dict[str, list[str]] = {}
    for figure in (figure for figure in figures if not figure.source):
        named = f"{figure.text} ({shorten(figure.cell)})" if figure.cell and not t.for_customer else figure.text
        by_fault.setdefault(figure.fault, []).append(named)
    lines = []
    for fault, listed in by_fault.items():
        most = MAX_CONTRADICTED if fault else MAX_UNVERIFIED
        if len(listed) > most:
            listed[most:] = ["…"]
        key = f"ending.unverified_{fault}" if fault and not t.for_customer else "ending.unverified"
        lines.append(f"⚠ {t(key, figures='; '.join(listed))}")
    return lines


def _uncited(results: Sequence[ToolFinished], answer: str) -> list[str]:
    """Return the sources that the answer does not name: pages read, then the top search hits if it cites none."""
    whole = [result for result in results if not traits_of(result.tool).searches]
    read = [source for result in whole if not traits_of(result.tool).needs for source in result.sources]
    pages = merged_labels(source for result in whole if traits_of(result.tool).needs for source in result.sources)
    read += [label for name, label in pages.items() if name not in answer]
    searches = [result.sources for result in results if traits_of(result.tool).searches]
    hits = [hit for same_rank in zip_longest(*searches) for hit in same_rank if hit is not None]
    if any(hit in answer for hit in hits):
        hits = []
    return [source for source in dict.fromkeys(read + hits[:MAX_SOURCES]) if source not in answer][: 2 * MAX_SOURCES]


def _detail(fault: Problem, t: Translator) -> str:
    if fault.code != "constraint":
        return shorten(fault.detail, 300)
    return re.sub("[a-z]+", lambda word: t.get(f"unit.{word[0]}", word[0]), fault.detail)
