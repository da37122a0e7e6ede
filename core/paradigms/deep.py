"""Deep: a plan gathers once; only the answer is drafted, judged and revised."""

from core.domain.events import Routed
from core.paradigms.plan import comment_if_small, gather, report
from core.paradigms.reflect import refine, reflect
from core.runtime.run import Outcome, Run


async def deep(run: Run) -> Outcome:
    plan_state = await gather(run)
    if plan_state is None:
        await run.note(Routed("reflect", "no_usable_plan"))
        return await reflect(run)
    if commented := await comment_if_small(run, plan_state):
        return commented
    return await refine(run, lambda scope, feedback: report(scope, plan_state, feedback, preview=False))
