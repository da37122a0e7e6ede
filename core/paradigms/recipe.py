"""Recipe: repeat saved calls on today's data, then write the answer in at most one model call."""

from collections.abc import Sequence

from core.domain.errors import Halt
from core.domain.events import Problem, ToolFinished
from core.domain.messages import ToolCall
from core.domain.recipes import RecipeRun, SavedCall
from core.paradigms.messages import (
    call_as_json,
    executor_prompt,
    findings_messages,
    request_text,
    trimmable,
    user_message,
)
from core.paradigms.report_commentary import comment_on
from core.prompts import prompt_message
from core.recipes.binding import rebound
from core.routing.file_requests import formats_wanted
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation


def saved_formats(run: Run, saved: RecipeRun) -> list[str]:
    """Return the suffixes of the files to make from the answer: those of the saved run, and any asked for now."""
    asked = [suffix for line in run.request.text.splitlines() for suffix in formats_wanted(line)]
    return list(dict.fromkeys([*saved.recipe.written_files, *asked]))


async def recipe(run: Run, saved: RecipeRun) -> Outcome | None:
    """Return None if a saved call is no longer valid or the run is steered, so that the request is planned afresh."""
    calls = [rebound(call, saved.binding.tables) for call in saved.recipe.calls]
    if any(run.is_effect(call.tool) for call in calls):  # a tool's owner has made it one since
        return None
    results: list[ToolFinished] = []
    for call in calls:  # one at a time, so that reports and charts arrive in their saved order
        results += await run.call_tools([ToolCall(call.tool, call.arguments)])
        if results[-1].outcome == "invalid":
            return None
    if await run.read_steering():
        return None
    if results and not any(result.outcome == "ok" for result in results):
        return Outcome("", "tool_failure", tuple(results))
    reports = [result.report for result in results if result.report]
    if reports and run.is_small("executor") and all(result.report or result.made for result in results):
        return await comment_on(run, reports[-1], results)
    answer = await _write(run, calls, results)
    if not (answer or reports):
        raise Halt("model_error", Problem("no_answer"))
    return Outcome(answer, "done", tuple(results))


async def _write(run: Run, calls: Sequence[SavedCall], results: Sequence[ToolFinished]) -> str:
    findings = []
    for call, result in zip(calls, results, strict=True):
        given = {name: value for name, value in call.arguments.items() if value}
        text = f"{call_as_json(call.tool, given)}\n{observation(result.outcome, result.output)}"
        findings.append(trimmable(text, result.key))
    task = [prompt_message("executor", "recipe"), *findings_messages(findings), user_message(request_text(run))]
    messages = executor_prompt(run, task, tools=False, tables=not findings)
    return (await run.executor_turn(messages, preview=True)).answer
