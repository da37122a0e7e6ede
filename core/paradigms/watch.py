"""A watch's firing: repeat the last look-ups, and ask the model only if a result differs."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.events import ToolFinished
from core.domain.messages import Message, ToolCall
from core.domain.recipes import SILENT, LookUp, Watch
from core.domain.step_keys import WATCH
from core.paradigms.messages import call_as_json, trimmable
from core.paradigms.react import react
from core.paradigms.repair import repair_figures
from core.prompts import prompt_text
from core.recipes.watches import result_digest, says_silent
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation


async def watch(run: Run, earlier: Watch) -> Outcome:
    look_ups = [] if earlier.outdated else [one for one in earlier.look_ups if not run.is_effect(one.call.tool)]
    results = await run.scope(WATCH).call_tools([ToolCall(one.call.tool, one.call.arguments) for one in look_ups])
    repeated = list(zip(look_ups, results, strict=True))
    if repeated and not any(_differs(*pair) for pair in repeated):
        return _nothing_new(all(result.outcome == "ok" for result in results))

    outcome = await react(run, _notes(earlier, repeated), preview=False)
    outcome = replace(outcome, results=(*results, *outcome.results))
    all_failed = bool(outcome.results) and all(result.outcome != "ok" for result in outcome.results)
    if says_silent(outcome.answer):
        latest = {result.tool: result for result in outcome.results}
        return _nothing_new(not all_failed and not any(result.service_failed for result in latest.values()))
    if all_failed:
        return replace(outcome, stop_reason="tool_failure")
    outcome = await repair_figures(run, outcome)
    return Outcome(SILENT) if says_silent(outcome.answer) else outcome


def _differs(look_up: LookUp, result: ToolFinished) -> bool:
    return result.outcome == "ok" and result_digest(result) != look_up.digest


def _nothing_new(worked: bool) -> Outcome:
    return Outcome(SILENT) if worked else Outcome("", "tool_failure")


def _notes(earlier: Watch, repeated: Sequence[tuple[LookUp, ToolFinished]]) -> list[Message]:
    """Tell the model what it last said, and what each look-up gave then and gives now."""
    notes = [prompt_text("executor", "watch_told", message=earlier.told)] if earlier.told else []
    changed = earlier.look_ups if earlier.outdated else [one for one, result in repeated if _differs(one, result)]
    notes += [
        prompt_text("executor", "watch_before", call=_call(one), result=one.excerpt) for one in changed if one.digest
    ]
    for look_up, result in repeated:
        now = observation(result.outcome, result.output)
        notes.append(prompt_text("executor", "watch_now", call=_call(look_up), result=now))
    return list(map(trimmable, notes))


def _call(look_up: LookUp) -> str:
    return call_as_json(look_up.call.tool, look_up.call.arguments)
