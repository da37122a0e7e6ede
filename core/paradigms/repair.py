"""The one chance to mend figures that no tool result backs."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.errors import Halt
from core.domain.events import Problem
from core.domain.step_keys import REPAIR_SCOPE
from core.paradigms.messages import record_commitments, request_text, result_messages, trimmable, user_message
from core.paradigms.react import react_loop
from core.prompts import prompt_text
from core.runtime.run import Outcome, Run


async def repair_figures(run: Run, outcome: Outcome) -> Outcome:
    """With tools, so that a share or a difference can be worked out instead of dropped."""
    if not (outcome.answer and outcome.results and (faults := (await run.check(outcome.answer)).faults)):
        return outcome
    record_commitments(run, outcome)
    brief = [
        user_message(prompt_text("executor", "findings")),
        *result_messages(outcome.results),
        user_message(prompt_text("executor", "draft")),
        trimmable(outcome.answer),
        user_message(prompt_text("executor", "repair", complaint=describe_faults(faults))),
        user_message(request_text(run)),
    ]
    try:
        mended = await react_loop(run.scope(REPAIR_SCOPE), brief)
    except Halt as halt:
        if halt.stop_reason not in ("budget", "model_error"):
            raise
        return outcome  # an answer with its doubts marked is worth more than none
    record_commitments(run, mended)
    usable = mended.answer and describe_faults(faults) not in mended.answer  # a small model may only read it back
    return replace(
        outcome, answer=mended.answer if usable else outcome.answer, results=outcome.results + mended.results
    )


def describe_faults(faults: Sequence[Problem]) -> str:
    return "\n".join(prompt_text("executor", f"fault_{fault.code}", detail=fault.detail) for fault in faults)
