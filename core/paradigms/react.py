"""ReAct: thought, action, observation, until there is an answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from core.domain.errors import Halt
from core.domain.events import ToolFinished
from core.domain.messages import Message, ToolSpec
from core.models.schemas import call_schema
from core.paradigms.messages import (
    build_prompt,
    executor_prompt,
    findings_messages,
    request_text,
    result_messages,
    system_message,
    trimmable,
    user_message,
    write_answer,
)
from core.prompts import examples, prompt_text
from core.runtime.journal import digest
from core.runtime.run import Outcome, Run
from core.text.language import language_of
from core.tools.builtin.find_tools import names_found
from core.tools.invoke import observation
from core.tools.selection import tool_budget, within

LOOP_AT = 3  # the second identical call is warned, the third is not made
REJECTION_TOKENS = 150


async def react(run: Run, notes: Sequence[Message] = (), *, preview: bool = True) -> Outcome:
    outcome = await react_loop(run, [*notes, user_message(request_text(run))], preview=preview)
    return await ensure_answer(run, outcome, notes, preview=preview)


async def react_loop(
    run: Run, task: Sequence[Message], *, preview: bool = False, earlier: Sequence[ToolFinished] = ()
) -> Outcome:
    """Call the model and tools in turn. There is no answer after a loop, the step limit or two unreadable replies.

    Tools that were looked up in the `earlier` results are offered from the start.
    """
    messages = executor_prompt(run, task, tools=True)
    results: list[ToolFinished] = []
    times_called: Counter[str] = Counter()
    was_unreadable = False
    for _ in range(run.limits.max_steps):
        found = _found_tools(run, [*earlier, *results])
        # A small model that could not keep to the text protocol is held to a schema.
        needs_schema = was_unreadable and run.tools and run.is_small("executor")
        schema = call_schema([*run.tools, *found]) if needs_schema else None
        turn = await run.executor_turn(messages, tools=True, found=found, preview=preview, schema=schema)
        calls = turn.message.calls
        if turn.answer or (was_unreadable and not calls):
            return Outcome(turn.answer, "done", tuple(results))
        messages.append(turn.message)
        was_unreadable = not calls
        if was_unreadable:
            messages.append(Message("user", prompt_text("executor", "unreadable"), "result"))
            continue
        names = [digest(call.name.lower(), call.arguments) for call in calls]
        times_called.update(set(names))
        if all(times_called[name] >= LOOP_AT for name in names):
            return Outcome("", "loop", tuple(results))
        for call, name, result in zip(calls, names, await run.call_tools(calls, turn.message.text), strict=True):
            warning = f"\n\n{prompt_text('executor', 'repeated')}" if times_called[name] > 1 else ""
            text = observation(result.outcome, result.output) + warning
            messages.append(Message("tool", text, "result", call_id=call.id, source=result.key))
            results.append(result)
        if run.is_small("executor") and (reason := _rejection_reason(run, results)):
            return Outcome(await _explain_rejection(run, reason), "done", tuple(results))
    return Outcome("", "max_steps", tuple(results))


def _rejection_reason(run: Run, results: Sequence[ToolFinished]) -> str:
    """Return the first reason that a person gave for rejecting one of these calls. Empty if there is none."""
    for use in run.trajectory.tool_uses():
        reason = run.trajectory.rejection_reason(use) if use.finished in results else ""
        if reason:
            return reason
    return ""


async def _explain_rejection(run: Run, reason: str) -> str:
    """Ask a small model for the refusal alone. Given tools or earlier turns, it starts again or reports success."""
    opening = [system_message(run, prompt_text("executor", "rejection_system"))]
    opening += examples("executor", group=f"rejection_{language_of(run.request.text)}")
    task = trimmable(prompt_text("executor", "rejection", request=request_text(run), reason=reason))
    turn = await run.ask_executor(build_prompt(run, opening, None, [task]), max_tokens=REJECTION_TOKENS)
    return turn.answer


def _found_tools(run: Run, results: Sequence[ToolFinished]) -> list[ToolSpec]:
    """Return the tools that the model has looked up or called by name. If they are too many, the latest."""
    specs = {spec.name: spec for spec in run.more_tools}
    names = dict.fromkeys([*names_found(results), *(result.tool for result in reversed(results))])
    return within((specs[name] for name in names if name in specs), tool_budget(run.limits.context_tokens))


async def ensure_answer(run: Run, outcome: Outcome, notes: Sequence[Message] = (), *, preview: bool = True) -> Outcome:
    """If the loop ended with no answer, write one from its tool results."""
    if outcome.answer:
        return outcome
    try:
        findings = findings_messages(result_messages(run, outcome.results))
        answer = await write_answer(run, [*findings, *notes], preview=preview)
    except Halt as halt:
        if outcome.stop_reason == "done" or halt.stop_reason != "model_error":
            raise
        return outcome  # the loop is the cause to report, and the user still gets the tools' results
    return replace(outcome, answer=answer)
