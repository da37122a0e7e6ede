"""Turns an answer into the files that the request asks for. Code does it, so that no model retypes a report."""

import re
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from pathlib import PurePath

from core.checks.run_checks import trace_figures
from core.domain.errors import Halt
from core.domain.events import Figure, PastTurn, ToolFinished, ToolStarted
from core.domain.messages import Json, ToolCall
from core.domain.step_keys import FILES, StepKey
from core.domain.trajectory import Trajectory
from core.files.outputs.export import CHART_SUFFIXES
from core.files.outputs.unverified import with_warning
from core.files.reports.translator import report_language
from core.languages import strings
from core.prompts import prompt_text
from core.routing import file_requests
from core.routing.file_requests import formats_wanted
from core.routing.report_requests import earlier_report_requests
from core.runtime.run import Outcome, Run

__all__ = ["answer_with_files", "attach_files", "earlier_answer", "formats_wanted", "send_earlier_answer"]

SHORT_ANSWER = 200  # characters; with no tool behind it, a shorter one is a question or a refusal
LONGEST_NAME = 60


async def attach_files(run: Run, outcome: Outcome, formats: Sequence[str] | None = None) -> Outcome:
    """Send the final answer, with the run's reports and charts, as a file in each format. Call it once, last.

    The formats are suffixes, as from `formats_wanted`; by default the request's. One already sent is not added.
    """
    if not run.can_call("send_file"):
        return outcome
    # A resumed run already holds the steps below, and must decide as it did without them.
    events = [event for event in run.trajectory.events if not StepKey(event.key).is_attachment]
    trajectory = Trajectory(run.trajectory.record, events)
    answer = trajectory.with_reports(outcome.answer)
    calls: list[Json] = []
    if answer and (formats is not None or _is_worth_a_file(trajectory, answer)):
        sent = {PurePath(file.name).suffix for file, _ in trajectory.generated_files(answer)}
        wanted = _formats_of(run) if formats is None else formats
        stem = _stem(answer, run.request.text)
        calls += [{"name": stem + suffix, "content": answer} for suffix in wanted if suffix not in sent]
    has_files = calls or any(call.tool == "send_file" for _, call in trajectory.generated_files(answer))
    figures = await trace_figures(trajectory, answer) if has_files else ()
    calls = [*_sent_again(run, trajectory, answer, figures), *(_marked(run, call, figures) for call in calls)]
    return replace(outcome, results=(*outcome.results, *await _send(run, calls)))


async def answer_with_files(run: Run, answering: Awaitable[Outcome], saved: Sequence[str] | None = None) -> Outcome:
    """Await a paradigm and attach the files. Its models are told, so that none copies the answer or misses a file.

    `saved` holds a recipe's formats, in place of those that the request names.
    """
    formats = _formats_of(run) if saved is None else saved
    is_left_to_code = saved or run.task_kind == "table_report" or "send_file" not in run.context.tools
    if formats and is_left_to_code and run.can_call("send_file"):
        run.updates += (prompt_text("executor", "attached", formats=", ".join(formats)),)
    try:
        outcome = await answering
    except Halt as halt:
        if halt.stop_reason in ("budget", "model_error") and run.trajectory.reports():  # which are still delivered
            await attach_files(run, Outcome(run.trajectory.best_draft()), saved)
        raise
    return await attach_files(run, outcome, saved)


def earlier_answer(run: Run) -> PastTurn | None:
    """Return the earlier turn, if the request only asks for its answer as a file."""
    request = run.request
    if request.files or not (file_requests.only_asks_for_file(request.text) and run.can_call("send_file")):
        return None
    report = file_requests.names_the_report(request.text)
    turn = file_requests.turn_meant(run.context.history, request.text, request.quote, report=report)
    # After a question about a table, "export that to Excel" means all the rows, for which a model writes a query.
    if turn and ".xlsx" in formats_wanted(request.text) and not file_requests.has_title(turn.answer):
        return None
    return turn


async def send_earlier_answer(run: Run, turn: PastTurn) -> Outcome:
    """Answer "send that as a docx" with no model call."""
    request = run.request
    source = "report" if file_requests.names_the_report(request.text) else "last_answer"
    stem = _stem(turn.answer, turn.request)
    results = await _send(run, [{"name": stem + suffix, "source": source} for suffix in formats_wanted(request.text)])
    texts = strings(report_language(request.text, request.language), "outputs")
    names = [texts[f"format.{PurePath(result.made.name).suffix[1:]}"] for result in results if result.made]
    if not names:
        return Outcome(texts["reply.failed"].format(reason=results[0].output), "tool_failure", tuple(results))
    return Outcome(texts["reply.sent"].format(formats=texts["reply.and"].join(names)), "done", tuple(results))


async def _send(run: Run, calls: Sequence[Json]) -> list[ToolFinished]:
    return await run.scope(FILES).call_tools([ToolCall("send_file", call) for call in calls]) if calls else []


def _formats_of(run: Run) -> list[str]:
    """Return the request's formats. A change such as "leave out refunds" keeps those of the report that it changes."""
    requests = [*earlier_report_requests(run.request.text, run.context.history), run.request.text]
    return next(filter(None, map(formats_wanted, reversed(requests))), [])


def _is_worth_a_file(trajectory: Trajectory, answer: str) -> bool:
    if trajectory.reports():
        return True
    uses = trajectory.tool_uses()
    if any(use.started.tool in ("send_file", "schedule", "remember", "report") for use in uses):
        return False  # the answer only tells what came of that call
    return len(answer) > SHORT_ANSWER or bool(answer and uses)


def _marked(run: Run, call: Json, figures: Sequence[Figure]) -> Json:
    if not call.get("content"):
        return call
    language = report_language(run.request.text, run.request.language)
    return call | {"content": with_warning(call["name"], call["content"], figures, language)}


def _sent_again(run: Run, trajectory: Trajectory, answer: str, figures: Sequence[Figure]) -> list[Json]:
    """Return calls that bring the model's own files up to date, with the computed report, later charts and warnings."""
    files = trajectory.generated_files(answer)
    charts = [call for file, call in files if file.name.endswith(".png")]
    calls: dict[str, Json] = {}
    outdated = set()
    for file, call in files:
        if call.tool != "send_file" or isinstance(call.arguments, str):
            continue
        suffix, given = PurePath(file.name).suffix, call.arguments
        calls[file.name] = _marked(run, _with_report(run, trajectory, answer, file.name, given), figures)
        lacks_charts = suffix in CHART_SUFFIXES and given.get("content") and _any_end_after(trajectory, charts, call)
        if lacks_charts or calls[file.name] != given:
            outdated.add(suffix)
    # All of a type are sent again, because a later file replaces an attempt's files of its type.
    return [call for name, call in calls.items() if PurePath(name).suffix in outdated]


def _with_report(run: Run, trajectory: Trajectory, answer: str, name: str, given: Json) -> Json:
    """Return a model's arguments. If the file is meant to be the report, it gets that as computed, with a comment."""
    if given.get("source") == "report" and trajectory.reports():
        return {"name": name, "content": answer}
    if given.get("content") and run.task_kind == "table_report" and PurePath(name).suffix in _formats_of(run):
        return {"name": name, "content": trajectory.with_reports(given["content"])}
    return given


def _any_end_after(trajectory: Trajectory, calls: Sequence[ToolStarted], start: ToolStarted) -> bool:
    later = trajectory.events[trajectory.events.index(start) :]
    return any(isinstance(event, ToolFinished) and event.key == call.key for event in later for call in calls)


def _stem(answer: str, request: str) -> str:
    """Return a name for the file: the answer's title, or else the start of the request."""
    words = answer if file_requests.has_title(answer) else file_requests.without_file_wishes(request.lower())
    first_line = words.strip().partition("\n")[0]
    return " ".join(re.sub(r"[^\w–-]", " ", first_line).split())[:LONGEST_NAME].strip() or "answer"
