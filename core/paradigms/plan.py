"""Plan-and-Execute: plan, run independent steps at once in waves, review after each, then write the answer."""

from collections.abc import Sequence

from core.events import Routed, Step, StepChanged, StepState
from core.messages import Message, ToolCall
from core.models.window import excerpt
from core.paradigms import planner
from core.paradigms.briefing import Outcome, found, material, say, task, write
from core.paradigms.commentary import comment_on
from core.paradigms.react import pursue, react
from core.paradigms.steps import Board
from core.prompts import wording
from core.run import Run
from core.signals import together
from core.tools.invoke import observation

MAX_ADJUSTMENTS = 2


async def plan(run: Run) -> Outcome:
    board = await gather(run)
    if board is None:
        await run.note(Routed("react", "no_usable_plan"))
        return await react(run.scope("react"))
    return await comment_if_small(run, board) or await report(run, board)


async def comment_if_small(run: Run, board: Board) -> Outcome | None:
    """Where the plan was one report, a small model only comments on it."""
    reports = [result.report for result in board.results if result.report]
    if reports and len(board.steps) == 1 and run.is_small("executor"):
        return await comment_on(run, reports[-1], board.results)
    return None


async def gather(run: Run) -> Board | None:
    board, adjustments = await planner.draw_up(run), 0
    while board and (wave := board.ready()):
        scopes = [run.scope(f"plan{board.version}/step{step.id}") for step in wave]
        outcomes = await together([_execute(scope, board, step) for scope, step in zip(scopes, wave, strict=True)])
        board.results += [result for outcome in outcomes for result in outcome.results]
        while doomed := board.doomed():
            await _mark(run, board, doomed[0], "blocked")
        may_adjust = adjustments < MAX_ADJUSTMENTS
        failed = any(board.state(step.id) == "failed" for step in wave)
        if not board.having("pending") and not (failed and may_adjust):
            break
        decision, steps = await planner.review(run, board, may_adjust)
        await run.note(decision)
        if decision.action == "stop":
            for step in board.having("pending"):
                await _mark(run, board, step, "skipped")
        elif decision.action == "adjust":
            adjustments += 1
            board.revise(steps)
            await planner.publish(run, board)
    return board


async def report(run: Run, board: Board, notes: Sequence[Message] = (), *, preview: bool = True) -> Outcome:
    findings = found([material(board.line(step)) for step in board.steps])
    answer = await write(run, [*findings, *notes], preview=preview)
    return Outcome(answer, "done" if board.having("done") else "tool_failure", tuple(board.results))


async def _execute(run: Run, board: Board, step: Step) -> Outcome:
    await _mark(run, board, step, "running")
    outcome = await _as_planned(run, step) or await pursue(run, _brief(run, board, step))
    ended = {result.outcome for result in outcome.results}
    broke = "ok" not in ended and bool(ended - {"invalid"})  # then it has failed, whatever its answer claims
    if outcome.answer and not broke:
        await _mark(run, board, step, "done", outcome.answer)
    else:
        last = [observation(result.outcome, result.output) for result in outcome.results[-1:]]
        await _mark(run, board, step, "failed", "".join(last))
    return outcome


async def _as_planned(run: Run, step: Step) -> Outcome | None:
    """Run the planner's own call. Where it made none, or a wrong one, the executor takes over."""
    if not step.tool or step.arguments is None:
        return None
    (result,) = await run.use([ToolCall(step.tool, step.arguments)])
    return (
        None if result.outcome == "invalid" else Outcome(observation(result.outcome, result.output), "done", (result,))
    )


def _brief(run: Run, board: Board, step: Step) -> list[Message]:
    """A step sees only its declared dependencies: anything else would depend on which sibling finished first."""
    known = [material(board.line(other)) for other in board.steps if other.id in step.depends_on]
    hint = f" ({step.tool})" if step.tool in run.context.tools else ""
    return [
        say(wording("executor", "step", goal=task(run))),
        *known,
        say(wording("executor", "step_task", step=step.text + hint)),
    ]


async def _mark(run: Run, board: Board, step: Step, state: StepState, result: str = "") -> None:
    board.changes[step.id] = change = StepChanged(step.id, state, excerpt(result, run.limits.context_tokens // 4))
    await run.note(change)
