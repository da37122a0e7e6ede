"""What a model is told of today's date."""

from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.events import Role
from core.prompts import prompt_text
from core.routing.instruction import read
from core.routing.recall import CALENDAR, RELATIVE_TIME
from core.runtime.run import Run

SUMS = ("arithmetic", "several_steps")  # kinds of request


def today_text(run: Run, role: Role) -> str:
    """Return the date on which the run was created, so that a replay is told the same. "" if it would mislead."""
    if run.is_small(role) and not _helps_small_model(run):
        return ""
    day = datetime.fromtimestamp(run.created, ZoneInfo(run.request.zone))
    text = prompt_text("executor", "today", day=f"{day:%A %Y-%m-%d}", zone=run.request.zone)
    if _has_tables(run) and not run.is_small(role):
        return f"{text} {prompt_text('executor', 'old_tables')}"
    return text


def _helps_small_model(run: Run) -> bool:
    """A small model works any number in its prompt into a sum or a query, so those get the date only if they ask."""
    words = read(run.request.text)
    if _has_tables(run):
        return words.has(RELATIVE_TIME) or run.task_kind == "writing"
    if run.task_kind in SUMS or (words.figures > 1 and run.task_kind != "writing"):
        return words.has(CALENDAR)
    return True


def _has_tables(run: Run) -> bool:
    return any(file.tables for file in run.context.files)
