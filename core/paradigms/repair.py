"""Gives the model one chance to correct figures that no tool result supports."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.errors import Halt
from core.domain.events import Problem
from core.domain.step_keys import REPAIR
from core.paradigms.messages import record_commitments, request_text, result_messages, trimmable, user_message
from core.paradigms.react import react_loop
from core.prompts import prompt_message, prompt_text
from core.runtime.run import Outcome, Run


async def repair_figures(run: Run, outcome: Outcome) -> Outcome:
    """Check the answer's figures, and ask again if any is unsupported. The model may use tools to work them out."""
    faults = (await run.check(outcome.answer)).faults if outcome.answer and outcome.results else ()
    if not faults:
        return outcome
    record_commitments(run, outcome)
    messages = [
        prompt_message("executor", "findings"),
        *result_messages(run, outcome.results),
        prompt_message("executor", "draft"),
        trimmable(outcome.answer),
        prompt_message("executor", "repair", complaint=describe_faults(faults)),
        user_message(request_text(run)),
    ]
    try:
        repair = await react_loop(run.scope(REPAIR), messages)
    except Halt as halt:
        if halt.stop_reason not in ("budget", "model_error"):
            raise
        return outcome  # an answer with its doubts marked is worth more than none
    record_commitments(run, repair)
    usable = repair.answer and describe_faults(faults) not in repair.answer  # a small model may only read it back
    answer = repair.answer if usable else outcome.answer
    return replace(outcome, answer=answer, results=outcome.results + repair.results)


def describe_faults(faults: Sequence[Problem]) -> str:
    return "\n".join(prompt_text("executor", f"fault_{fault.code}", detail=fault.detail) for fault in faults)
