"""What the owner is told when a customer's run fails. It quotes neither the request nor any call's arguments."""

from bot.views.chat_message import ChatMessage, Span
from bot.views.translator import Translator
from core.domain.trajectory import Trajectory

FAILURES = ("model_error", "tool_failure", "timeout", "budget", "stale", "loop", "max_steps")


def failure_cause(trajectory: Trajectory) -> str:
    """Return a name that runs which failed alike share, or "" if the run did not fail."""
    finished = trajectory.finished
    if finished is None or finished.stop_reason not in FAILURES:
        return ""
    if finished.problem:
        return finished.problem.code
    return ":".join([finished.stop_reason, *_failed_tools(trajectory)])


def failure_notice(trajectory: Trajectory, t: Translator) -> ChatMessage:
    finished, run = trajectory.finished, trajectory.record.id
    assert finished
    if finished.problem:
        cause = t.problem(finished.problem)
    elif tools := _failed_tools(trajectory):
        cause = t("desk.failed_tools", tools=", ".join(tools))
    else:
        cause = t(f"ending.{finished.stop_reason}")
    return ChatMessage.of(Span(t("desk.failed", run=run), "bold"), "\n", cause, "\n", t("desk.failed_hint", run=run))


def _failed_tools(trajectory: Trajectory) -> list[str]:
    return sorted({use.started.tool for use in trajectory.failures()})
