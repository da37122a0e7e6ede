"""How a run ends in the chat. What went wrong is stated by code, whatever the model's answer claims."""

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.checks import faults_text, footnotes
from bot.views.progress import call_text
from bot.views.translator import Translator, brief
from core.domain.events import Judged, ModelCalled, Problem
from core.domain.trajectory import Trajectory

MAX_FINDINGS = 8


def answer(trajectory: Trajectory, t: Translator) -> ChatMessage:
    finished, run = trajectory.finished, trajectory.record.id
    assert finished
    buttons = [
        [
            Button(t("button.trace"), f"trace:{run}"),
            Button(t("button.retry"), f"retry:{run}"),
            Button("👍", f"rate:{run}:1"),
            Button("👎", f"rate:{run}:-1"),
        ],
        [Button(t("button.hand_over"), f"hand_over:{run}")] if finished.stop_reason == "not_passed" else [],
    ]
    remarks = "\n".join([*notices(trajectory, t), *footnotes(trajectory, t)])
    if not finished.answer:
        return ChatMessage.of(remarks, buttons=buttons)
    return ChatMessage.of(Span(finished.answer, "markdown"), remarks and f"\n\n{remarks}", buttons=buttons)


def notices(trajectory: Trajectory, t: Translator) -> list[str]:
    finished = trajectory.finished
    assert finished
    lines = []
    if finished.problem:
        lines.append(problem_text(finished.problem, t))
    elif finished.stop_reason != "done" and not (finished.stop_reason == "tool_failure" and trajectory.failures()):
        lines.append(t(f"ending.{finished.stop_reason}"))
    lines += _about_verdicts(trajectory, finished.stop_reason, t)
    if blind := next((call.blind for call in trajectory.all(ModelCalled) if call.blind), ""):
        lines.append(t("ending.blind", setting=blind))
    if any(made.lacks_font for made, _ in trajectory.generated_files(finished.answer)):
        lines.append(t("ending.no_font"))
    for use in trajectory.failures():
        assert use.finished
        key = "ending.tool_unknown" if use.finished.outcome == "unknown" else "ending.tool_failed"
        lines.append(t(key, call=call_text(use.started), error=brief(use.finished.output, 300)))
    marked = lines if finished.stop_reason == "handed_over" else [f"⚠ {line}" for line in lines]
    if not finished.answer:
        heading, results = t("ending.known"), _findings(trajectory)
    else:  # an answer that was cut short may be older than the effects, and deny them
        heading, results = t("ending.effects"), [] if finished.stop_reason == "done" else _effects(trajectory)
    return [*marked, heading, *results] if results else marked


def problem_text(problem: Problem, t: Translator) -> str:
    return t(f"problem.{problem.code}", detail=problem.detail, setting=problem.setting)


def critique(trajectory: Trajectory, t: Translator) -> str:
    """The verdict on the draft that became the answer."""
    sent = trajectory.finished.answer if trajectory.finished else ""
    attempts = {draft.attempt for draft in trajectory.drafts_of(sent)}
    best = max(trajectory.all(Judged), key=lambda verdict: (verdict.attempt in attempts, verdict.rank))
    return t("ending.critique", reason=faults_text(best.faults, t) or brief(best.reason, 300))


def _about_verdicts(trajectory: Trajectory, stop_reason: str, t: Translator) -> list[str]:
    verdicts = trajectory.all(Judged)
    if stop_reason == "not_passed":
        return [critique(trajectory, t)]
    if verdicts and verdicts[-1].score is None:
        last_call = trajectory.last(ModelCalled)
        return [
            t("ending.unjudged"),
            *([problem_text(last_call.problem, t)] if last_call and last_call.problem else []),
        ]
    return []


def _findings(trajectory: Trajectory) -> list[str]:
    steps = [(brief(step.text), change.result) for step, change in trajectory.steps() if change.state == "done"]
    return [*_listed(steps or _successes(trajectory, effect=False))[-MAX_FINDINGS:], *_effects(trajectory)]


def _effects(trajectory: Trajectory) -> list[str]:
    return _listed(_successes(trajectory, effect=True))


def _successes(trajectory: Trajectory, *, effect: bool) -> list[tuple[str, str]]:
    uses = (use for use in trajectory.tool_uses() if use.started.effect == effect)
    return [(call_text(u.started), u.finished.output) for u in uses if u.finished and u.finished.outcome == "ok"]


def _listed(results: list[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(f"• {what} → {brief(result, 200)}" for what, result in results))
