"""Reflexion: attempt, judge, say what to change, and try again. The best attempt wins, not the last."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from math import inf

from core.domain.events import Drafted, Judged, Reflected
from core.domain.messages import Message
from core.domain.step_keys import StepKey
from core.models.parsing.structured import read_verdict
from core.models.schemas import verdict_schema
from core.models.window import excerpt
from core.paradigms.messages import (
    EVALUATOR,
    REFLECTOR,
    call_messages,
    record_commitments,
    request_text,
    result_messages,
    role_prompt,
    system_message,
    trimmable,
)
from core.paradigms.react import react
from core.paradigms.repair import describe_faults, repair_figures
from core.prompts import examples, prompt_message, prompt_text
from core.runtime.run import Outcome, Run

LESSON_TOKENS = 300

Attempt = Callable[[Run, Sequence[Message], str], Awaitable[Outcome]]  # given the feedback, and the critique in it


async def reflect(run: Run) -> Outcome:
    async def attempt(scope: Run, feedback: Sequence[Message], critique: str) -> Outcome:
        outcome = await react(scope, feedback, preview=False)
        record_commitments(run, outcome)
        return outcome

    return await refine(run, attempt)


async def refine(run: Run, attempt: Attempt) -> Outcome:
    """Repeat `attempt` with feedback until a draft passes or stops improving. Return the best draft."""
    best, best_rank = Outcome(""), -inf
    feedback: list[Message] = []
    critique = ""
    reflection: Reflected | None = None
    effects: set[str] = set()
    outage = False
    steers = 0  # how many the latest draft was written for
    for number in range(1, run.limits.max_attempts + 1):
        scope = run.scope(StepKey.for_attempt(number))
        draft = await attempt(scope, feedback, critique)
        if len(scope.steers) > steers:  # older drafts answer a request that has changed
            steers, best, best_rank = len(scope.steers), Outcome(""), -inf
        if number == 1:  # later attempts are told of wrong figures with the rest of their critique
            draft = await repair_figures(run, draft)
        outage |= any(result.service_failed for result in draft.results)
        if not effects >= _effects(run, draft):
            effects |= _effects(run, draft)
            best, best_rank = Outcome(""), -inf  # older drafts could only guess at what came of the effect
        if not draft.answer:
            return replace(best, stop_reason=draft.stop_reason)
        await scope.record(Drafted(number, draft.answer))
        verdict = await _judge(scope, number, draft)
        await scope.record(verdict)
        if len(scope.steers) > steers and number < run.limits.max_attempts:  # only the evaluator has seen it
            feedback = [prompt_message("executor", "draft"), trimmable(draft.answer)]
            continue
        if verdict.passed and reflection:
            await run.mark_proven(reflection)
        if verdict.passed or (verdict.score is None and verdict.rank > best_rank):
            return draft
        if verdict.score is None or verdict.rank <= best_rank:
            break
        best, best_rank = draft, verdict.rank
        if number < run.limits.max_attempts:
            reflection = await _reflect(scope, draft, verdict, outage)
            critique = verdict.reason
            advice = prompt_text("executor", "critique", critique=critique, reflection=reflection.text)
            feedback = [prompt_message("executor", "draft"), trimmable(draft.answer), trimmable(advice)]
    return replace(best, stop_reason="not_passed")


def _effects(run: Run, draft: Outcome) -> set[str]:
    return {started.digest for started, _ in run.commitments(draft.results) if started.effect}


async def grade(run: Run, outcome: Outcome) -> None:
    """Record a score for an answer that will not be revised."""
    await run.record(await _judge(run, 1, outcome))


async def _judge(run: Run, number: int, draft: Outcome) -> Judged:
    if faults := (await run.check(draft.answer, number)).faults:
        return Judged(number, 0, describe_faults(faults), False, faults)
    instructions = system_message(run, prompt_text("evaluator", "system", pass_score=f"{run.limits.pass_score:g}"))
    task = [prompt_message("evaluator", "request", request=request_text(run))]
    if draft.results:
        task += [prompt_message("evaluator", "evidence"), *result_messages(run, draft.results, "evaluator")]
    if any(result.report for result in draft.results):
        task.append(prompt_message("evaluator", "follows_report"))
    task.append(trimmable(prompt_text("evaluator", "answer", answer=draft.answer)))
    messages = role_prompt(run, "evaluator", instructions, EVALUATOR, task)
    for _ in range(2):
        if verdict := read_verdict(await run.ask_role("evaluator", messages, schema=verdict_schema())):
            score, reason = verdict
            passed = score >= run.limits.pass_score
            if passed or reason.strip():  # a critique must name something to change
                return Judged(number, score, reason, passed)
        messages.append(prompt_message("evaluator", "again"))
    return Judged(number, None, "", False)


async def _reflect(run: Run, draft: Outcome, verdict: Judged, outage: bool) -> Reflected:
    task = [
        prompt_message("reflector", "request", request=request_text(run)),
        *(() if run.is_small("reflector") else call_messages(run, draft.results, "reflector")),
        trimmable(prompt_text("reflector", "answer", answer=draft.answer)),
        trimmable(prompt_text("reflector", "critique", critique=verdict.reason)),
    ]
    messages = role_prompt(run, "reflector", Message("system", prompt_text("reflector", "system")), REFLECTOR, task)
    text = excerpt((await run.ask_role("reflector", messages)).strip(), LESSON_TOKENS)
    if text in (example.text for example in examples("reflector")):  # a small model may copy one
        text = ""
    return await run.save_reflection(text or verdict.reason, keep=bool(text) and not outage)
