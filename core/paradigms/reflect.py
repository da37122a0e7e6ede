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
    adviser_opening,
    evidence,
    files,
    material,
    record_commitments,
    role_examples,
    say,
    system,
    task,
)
from core.paradigms.react import react
from core.paradigms.repair import complaint, repaired
from core.prompts import examples, wording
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
            draft = await repaired(run, draft)
        outage |= any(result.broke_down for result in draft.results)
        if new := {started.digest for started, _ in run.commitments(draft.results) if started.effect} - effects:
            effects |= new
            best, best_rank = Outcome(""), -inf  # older drafts could only guess at what came of the effect
        if not draft.answer:
            return replace(best, stop_reason=draft.stop_reason)
        await scope.note(Drafted(number, draft.answer))
        verdict = await _judge(scope, number, draft)
        await scope.note(verdict)
        if verdict.passed and reflection:
            await run.prove(reflection)
        if verdict.passed or (verdict.score is None and verdict.rank > best_rank):
            return draft
        if verdict.score is None or verdict.rank <= best_rank:
            break
        best, best_rank = draft, verdict.rank
        if number < run.limits.max_attempts:
            reflection = await _reflect(scope, draft, verdict, outage)
            advice = wording("executor", "critique", critique=verdict.reason, reflection=reflection.text)
            feedback = [say(wording("executor", "draft")), material(draft.answer), material(advice)]
    return replace(best, stop_reason="not_passed")


async def grade(run: Run, outcome: Outcome) -> None:
    """A score for an answer that will not be revised."""
    await run.note(await _judge(run, 1, outcome))


async def _judge(run: Run, number: int, draft: Outcome) -> Judged:
    if faults := (await run.check(draft.answer, number)).faults:
        return Judged(number, 0, complaint(faults), False, faults)
    instructions = system(run, wording("evaluator", "system", pass_score=f"{run.limits.pass_score:g}"))
    messages = [
        *adviser_opening(run, "evaluator", instructions),
        *files(run, stored=False),
        say(wording("evaluator", "request", request=task(run))),
        *([say(wording("evaluator", "evidence")), *evidence(draft.results)] if draft.results else []),
        *([say(wording("evaluator", "follows_report"))] if any(result.report for result in draft.results) else []),
        material(wording("evaluator", "answer", answer=draft.answer)),
    ]
    for _ in range(2):
        if verdict := read_verdict(await run.consult("evaluator", messages, schema=verdict_schema())):
            score, reason = verdict
            passed = score >= run.limits.pass_score
            if passed or reason.strip():  # a critique must name something to change
                return Judged(number, score, reason, passed)
        messages.append(say(wording("evaluator", "again")))
    return Judged(number, None, "", False)


async def _reflect(run: Run, draft: Outcome, verdict: Judged, outage: bool) -> Reflected:
    messages = [
        Message("system", wording("reflector", "system")),
        *role_examples(run, "reflector"),
        say(wording("reflector", "request", request=task(run))),
        material(wording("reflector", "answer", answer=draft.answer)),
        material(wording("reflector", "critique", critique=verdict.reason)),
    ]
    text = excerpt((await run.consult("reflector", messages)).strip(), LESSON_TOKENS)
    text = "" if text in (example.text for example in examples("reflector")) else text  # a small model may copy one
    return await run.learn(text or verdict.reason, keep=bool(text) and not outage)
