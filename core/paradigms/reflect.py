"""Reflexion: attempt, judge, say what to change, and try again. The best attempt wins, not the last."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from math import inf

from core.domain.events import Drafted, Judged, Reflected
from core.domain.messages import Message
from core.domain.step_keys import attempt_scope
from core.models.parsing.structured import read_verdict
from core.models.schemas import verdict_schema
from core.models.window import excerpt
from core.paradigms.messages import (
    file_messages,
    record_commitments,
    request_text,
    result_messages,
    role_examples,
    role_prefix,
    system_message,
    trimmable,
    user_message,
)
from core.paradigms.react import react
from core.paradigms.repair import describe_faults, repair_figures
from core.prompts import examples, prompt_text
from core.runtime.run import Outcome, Run

LESSON_TOKENS = 300

Attempt = Callable[[Run, Sequence[Message]], Awaitable[Outcome]]


async def reflect(run: Run) -> Outcome:
    async def attempt(scope: Run, feedback: Sequence[Message]) -> Outcome:
        outcome = await react(scope, feedback, preview=False)
        record_commitments(run, outcome)
        return outcome

    return await refine(run, attempt)


async def refine(run: Run, attempt: Attempt) -> Outcome:
    best, best_rank = Outcome(""), -inf
    feedback: list[Message] = []
    reflection: Reflected | None = None
    effects: set[str] = set()
    outage = False
    for number in range(1, run.limits.max_attempts + 1):
        scope = run.scope(attempt_scope(number))
        draft = await attempt(scope, feedback)
        if number == 1:  # later attempts are told of wrong figures with the rest of their critique
            draft = await repair_figures(run, draft)
        outage |= any(result.service_failed for result in draft.results)
        if new := {started.digest for started, _ in run.commitments(draft.results) if started.effect} - effects:
            effects |= new
            best, best_rank = Outcome(""), -inf  # older drafts could only guess at what came of the effect
        if not draft.answer:
            return replace(best, stop_reason=draft.stop_reason)
        await scope.record(Drafted(number, draft.answer))
        verdict = await _judge(scope, number, draft)
        await scope.record(verdict)
        if verdict.passed and reflection:
            await run.mark_proven(reflection)
        if verdict.passed or (verdict.score is None and verdict.rank > best_rank):
            return draft
        if verdict.score is None or verdict.rank <= best_rank:
            break
        best, best_rank = draft, verdict.rank
        if number < run.limits.max_attempts:
            reflection = await _reflect(scope, draft, verdict, outage)
            advice = prompt_text("executor", "critique", critique=verdict.reason, reflection=reflection.text)
            feedback = [user_message(prompt_text("executor", "draft")), trimmable(draft.answer), trimmable(advice)]
    return replace(best, stop_reason="not_passed")


async def grade(run: Run, outcome: Outcome) -> None:
    """A score for an answer that will not be revised."""
    await run.record(await _judge(run, 1, outcome))


async def _judge(run: Run, number: int, draft: Outcome) -> Judged:
    if faults := (await run.check(draft.answer, number)).faults:
        return Judged(number, 0, describe_faults(faults), False, faults)
    instructions = system_message(run, prompt_text("evaluator", "system", pass_score=f"{run.limits.pass_score:g}"))
    messages = [
        *role_prefix(run, "evaluator", instructions),
        *file_messages(run, stored=False),
        user_message(prompt_text("evaluator", "request", request=request_text(run))),
        *(
            [user_message(prompt_text("evaluator", "evidence")), *result_messages(draft.results)]
            if draft.results
            else []
        ),
        *(
            [user_message(prompt_text("evaluator", "follows_report"))]
            if any(result.report for result in draft.results)
            else []
        ),
        trimmable(prompt_text("evaluator", "answer", answer=draft.answer)),
    ]
    for _ in range(2):
        if verdict := read_verdict(await run.ask_role("evaluator", messages, schema=verdict_schema())):
            score, reason = verdict
            passed = score >= run.limits.pass_score
            if passed or reason.strip():  # a critique must name something to change
                return Judged(number, score, reason, passed)
        messages.append(user_message(prompt_text("evaluator", "again")))
    return Judged(number, None, "", False)


async def _reflect(run: Run, draft: Outcome, verdict: Judged, outage: bool) -> Reflected:
    messages = [
        Message("system", prompt_text("reflector", "system")),
        *role_examples(run, "reflector"),
        user_message(prompt_text("reflector", "request", request=request_text(run))),
        trimmable(prompt_text("reflector", "answer", answer=draft.answer)),
        trimmable(prompt_text("reflector", "critique", critique=verdict.reason)),
    ]
    text = excerpt((await run.ask_role("reflector", messages)).strip(), LESSON_TOKENS)
    text = "" if text in (example.text for example in examples("reflector")) else text  # a small model may copy one
    return await run.save_reflection(text or verdict.reason, keep=bool(text) and not outage)
