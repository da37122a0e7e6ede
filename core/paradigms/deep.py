"""Deep: a plan collects the facts once, then the answer is drafted, judged and revised."""

from core.domain.events import Routed
from core.paradigms.plan import answer_from_plan, end_with_report, execute_plan
from core.paradigms.reflect import refine, reflect
from core.runtime.run import Outcome, Run


async def deep(run: Run) -> Outcome:
    plan_state = await execute_plan(run)
    if plan_state is None:
        await run.record(Routed("reflect", "no_usable_plan"))
        return await reflect(run)
    if outcome := await end_with_report(run, plan_state):
        return outcome
    return await refine(run, lambda scope, feedback: answer_from_plan(scope, plan_state, feedback, preview=False))
