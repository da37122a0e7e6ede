"""The one chance to mend figures that no tool result backs."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.errors import Halt
from core.domain.events import Problem
from core.domain.step_keys import REPAIR_SCOPE
from core.paradigms.messages import evidence, material, record_commitments, say, task
from core.paradigms.react import react_loop
from core.prompts import wording
from core.runtime.run import Outcome, Run


async def repaired(run: Run, outcome: Outcome) -> Outcome:
    """With tools, so that a share or a difference can be worked out instead of dropped."""
    if not (outcome.answer and outcome.results and (faults := (await run.check(outcome.answer)).faults)):
        return outcome
    record_commitments(run, outcome)
    brief = [
        say(wording("executor", "findings")),
        *evidence(outcome.results),
        say(wording("executor", "draft")),
        material(outcome.answer),
        say(wording("executor", "repair", complaint=complaint(faults))),
        say(task(run)),
    ]
    try:
        mended = await react_loop(run.scope(REPAIR_SCOPE), brief)
    except Halt as halt:
        if halt.stop_reason not in ("budget", "model_error"):
            raise
        return outcome  # an answer with its doubts marked is worth more than none
    record_commitments(run, mended)
    usable = mended.answer and complaint(faults) not in mended.answer  # a small model may only read it back
    return replace(
        outcome, answer=mended.answer if usable else outcome.answer, results=outcome.results + mended.results
    )


def complaint(faults: Sequence[Problem]) -> str:
    return "\n".join(wording("executor", f"fault_{fault.code}", detail=fault.detail) for fault in faults)
