"""Deep: a plan gathers once; only the answer is drafted, judged and revised."""

from core.events import Routed
from core.paradigms.briefing import Outcome
from core.paradigms.plan import comment_if_small, gather, report
from core.paradigms.reflect import refine, reflect
from core.run import Run


async def deep(run: Run) -> Outcome:
    board = await gather(run)
    if board is None:
        await run.note(Routed("reflect", "no_usable_plan"))
        return await reflect(run)
    if commented := await comment_if_small(run, board):
        return commented
    return await refine(run, lambda scope, feedback: report(scope, board, feedback, preview=False))
