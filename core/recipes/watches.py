"""What a watch carries from one firing to the next, and when a firing says nothing."""

import hashlib
import re
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.events import Finished, ToolFinished
from core.domain.ports import Files
from core.domain.recipes import SILENT, LookUp, Watch
from core.domain.trajectory import ToolUse, Trajectory
from core.models.window import excerpt
from core.recipes.binding import bind
from core.recipes.calls import DATE, fixed_dates, is_repeatable, only_computes, saved_call, tables_read

MAX_LOOK_UPS = 12
EXCERPT_TOKENS = 400
WORKED = ("done", "max_steps", "loop")
MARK = re.compile(r"[\[【［<(（]\s*silent\s*[\]】］>)）]", re.IGNORECASE)
BARE_MARK = re.compile(r"\W*(?:final answer\W*)?silent[\W_]*", re.IGNORECASE)


def says_silent(answer: str) -> bool:
    """Whether the reply is the mark, however it is written, or begins or ends with it."""
    text = answer.replace("\\", "").strip(" \n\t*_`'\"“”.。!！")
    at_an_end = any(found.start() == 0 or found.end() == len(text) for found in MARK.finditer(text))
    return at_an_end or bool(BARE_MARK.fullmatch(text))


def is_silent(trajectory: Trajectory) -> bool:
    """Whether the run is a watch's firing that ended with nothing to tell."""
    finished = trajectory.finished
    return bool(trajectory.record.request.watch and finished and finished.answer == SILENT)


def stays_silent(watch: Watch, ending: Finished) -> bool:
    """Whether there is nothing to tell, or only a failure that was told before."""
    if ending.answer and ending.stop_reason in WORKED:
        return ending.answer == SILENT
    return watch.failing and ending.stop_reason != "stopped"


def result_digest(result: ToolFinished) -> str:
    # The clock differs at every firing, so only its date counts.
    text = " ".join(DATE.findall(result.output)) if result.tool == "current_time" else result.output
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


async def next_watch(files: Files, last: Trajectory) -> tuple[Watch, tuple[str, ...]]:
    """Return what the firing after `last` starts from, and the names of the uploads that it is to read."""
    request, finished = last.record.request, last.finished
    assert request.watch and finished
    before = request.watch
    uses = [use for use in last.tool_uses() if _is_look_up(use, last)]
    was_seen = finished.stop_reason in (*WORKED, "tool_failure")
    look_ups = [] if before.outdated and (was_seen or uses) else list(before.look_ups)
    for use in uses:
        assert use.finished
        call = saved_call(use)
        known = next((one for one in look_ups if one.call == call), LookUp(call))
        if was_seen and use.finished.outcome == "ok":
            known = LookUp(call, result_digest(use.finished), excerpt(use.finished.output, EXCERPT_TOKENS))
        look_ups = [*(one for one in look_ups if one.call != call), known]

    has_news = finished.answer not in ("", SILENT) and finished.stop_reason in WORKED
    failed = finished.stop_reason not in (*WORKED, "stopped") or bool(last.failures())
    watch = Watch(
        look_ups=tuple(look_ups[-MAX_LOOK_UPS:]),
        tables=tuple(await tables_read(files, last, uses)) or before.tables,
        told=excerpt(finished.answer, EXCERPT_TOKENS) if has_news else before.told,
        failing=failed,
    )
    uploads = await files.of(request.chat, earlier=True)
    if was_seen:  # an upload that the last firing saw and passed over is no reason to ask the model again
        read = {file.name for file in uploads if any(table.file == file.id for table in watch.tables)}
        uploads = [file for file in uploads if file.name in read or file.sent > last.record.created]
    binding = bind(watch.tables, uploads)
    moved = binding is not None and (bool(binding.changes) or any(old != new for old, new in binding.tables.items()))
    outdated = moved or _names_another_day(watch, last) or (before.outdated and not (was_seen or uses))
    return replace(watch, outdated=outdated), binding.files if binding else ()


def _is_look_up(use: ToolUse, trajectory: Trajectory) -> bool:
    if not (use.finished and use.finished.outcome in ("ok", "failed") and is_repeatable(use)):
        return False
    return not (use.finished.made or only_computes(saved_call(use), trajectory))


def _names_another_day(watch: Watch, last: Trajectory) -> bool:
    """Whether the model wrote a date of its own into a look-up, before today."""
    request = last.record.request
    zone = ZoneInfo(request.zone)
    if datetime.fromtimestamp(last.record.created, zone).date() == datetime.now(zone).date():
        return False
    return any(date not in request.text for date in fixed_dates([one.call for one in watch.look_ups]))
