"""Plan-and-Execute: plan, run independent steps at once in waves, review after each, then write the answer."""

from collections.abc import Sequence

from core.domain.events import Routed, Step, StepChanged, StepState
from core.domain.messages import Message, ToolCall
from core.domain.step_keys import plan_step_scope
from core.models.window import excerpt
from core.paradigms import planner
from core.paradigms.commentary import comment_on
from core.paradigms.messages import findings_messages, request_text, trimmable, user_message, write_answer
from core.paradigms.plan_state import PlanState
from core.paradigms.react import react, react_loop
from core.prompts import prompt_text
from core.runtime.branches import run_parallel
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation

MAX_ADJUSTMENTS = 2


async def plan(run: Run) -> Outcome:
    plan_state = await execute_plan(run)
    if plan_state is None:
        await run.record(Routed("react", "no_usable_plan"))
        return await react(run.scope("react"))
    return await comment_if_small(run, plan_state) or await answer_from_plan(run, plan_state)


async def comment_if_small(run: Run, plan_state: PlanState) -> Outcome | None:
    """Where the plan was one report, a small model only comments on it."""
    reports = [result.report for result in plan_state.results if result.report]
    if reports and len(plan_state.steps) == 1 and run.is_small("executor"):
        return await comment_on(run, reports[-1], plan_state.results)
    return None


async def execute_plan(run: Run) -> PlanState | None:
    plan_state, adjustments = await planner.create_plan(run), 0
    while plan_state and (wave := plan_state.ready()):
        scopes = [run.scope(plan_step_scope(plan_state.version, step.id)) for step in wave]
        outcomes = await run_parallel(
            [_execute(scope, plan_state, step) for scope, step in zip(scopes, wave, strict=True)]
        )
        plan_state.results += [result for outcome in outcomes for result in outcome.results]
        while blocked := plan_state.newly_blocked():
            await _mark(run, plan_state, blocked[0], "blocked")
        may_adjust = adjustments < MAX_ADJUSTMENTS
        failed = any(plan_state.state(step.id) == "failed" for step in wave)
        if not plan_state.steps_in("pending") and not (failed and may_adjust):
            break
        decision, steps = await planner.review(run, plan_state, may_adjust)
        await run.record(decision)
        if decision.action == "stop":
            for step in plan_state.steps_in("pending"):
                await _mark(run, plan_state, step, "skipped")
        elif decision.action == "adjust":
            adjustments += 1
            plan_state.revise(steps)
            await planner.record_plan(run, plan_state)
    return plan_state


async def answer_from_plan(
    run: Run, plan_state: PlanState, notes: Sequence[Message] = (), *, preview: bool = True
) -> Outcome:
    findings = findings_messages([trimmable(plan_state.line(step)) for step in plan_state.steps])
    answer = await write_answer(run, [*findings, *notes], preview=preview)
    return Outcome(answer, "done" if plan_state.steps_in("done") else "tool_failure", tuple(plan_state.results))


async def _execute(run: Run, plan_state: PlanState, step: Step) -> Outcome:
    await _mark(run, plan_state, step, "running")
    outcome = await _as_planned(run, step) or await react_loop(run, _brief(run, plan_state, step))
    ended = {result.outcome for result in outcome.results}
    broke = "ok" not in ended and bool(ended - {"invalid"})  # then it has failed, whatever its answer claims
    if outcome.answer and not broke:
        await _mark(run, plan_state, step, "done", outcome.answer)
    else:
        last = [observation(result.outcome, result.output) for result in outcome.results[-1:]]
        await _mark(run, plan_state, step, "failed", "".join(last))
    return outcome


async def _as_planned(run: Run, step: Step) -> Outcome | None:
    """Run the planner's own call. Where it made none, or a wrong one, the executor takes over."""
    if not step.tool or step.arguments is None:
        return None
    (result,) = await run.call_tools([ToolCall(step.tool, step.arguments)])
    return (
        None if result.outcome == "invalid" else Outcome(observation(result.outcome, result.output), "done", (result,))
    )


def _brief(run: Run, plan_state: PlanState, step: Step) -> list[Message]:
    """A step sees only its declared dependencies: anything else would depend on which sibling finished first."""
    known = [trimmable(plan_state.line(other)) for other in plan_state.steps if other.id in step.depends_on]
    hint = f" ({step.tool})" if step.tool in run.context.tools else ""
    return [
        user_message(prompt_text("executor", "step", goal=request_text(run))),
        *known,
        user_message(prompt_text("executor", "step_task", step=step.text + hint)),
    ]


async def _mark(run: Run, plan_state: PlanState, step: Step, state: StepState, result: str = "") -> None:
    plan_state.changes[step.id] = change = StepChanged(step.id, state, excerpt(result, run.limits.context_tokens // 4))
    await run.record(change)
