"""Direct: one model call, no tools."""

from core.paradigms.messages import write_answer
from core.runtime.run import Outcome, Run


async def direct(run: Run) -> Outcome:
    return Outcome(await write_answer(run))
