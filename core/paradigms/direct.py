"""Direct: one model call, no tools."""

from core.paradigms.briefing import Outcome, write
from core.run import Run


async def direct(run: Run) -> Outcome:
    return Outcome(await write(run))
