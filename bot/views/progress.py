"""A run's progress, as one live card or as a message for each step."""

import json
import re

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.checks import faults_text
from bot.views.translator import Translator, shorten
from core.domain import events
from core.domain.messages import Json
from core.domain.step_keys import StepKey
from core.domain.trajectory import ToolUse, Trajectory
from core.tools.registry import traits_of

CARD_CHARACTERS = 1900  # so that the card is one message even if all of it is emoji
STATE_MARKS = {"pending": "○", "running": "…", "done": "✓", "failed": "✗", "blocked": "⊘", "skipped": "–"}
OUTCOME_MARKS = {"ok": "✓", "invalid": "✗", "failed": "✗", "unknown": "?"}


def card(trajectory: Trajectory, t: Translator) -> ChatMessage:
    lines = _card_lines(trajectory, t) + lesson_lines(trajectory, t)
    if trajectory.finished:  # mark the steps that were cut off
        lines = [re.sub(r"^( *)…", r"\1–", line) for line in lines]
    hidden = 0
    while sum(len(line) + 1 for line in lines[hidden:]) > CARD_CHARACTERS:
        hidden += 1
    body = "\n".join([t("progress.earlier", count=hidden), *lines[hidden:]] if hidden else lines)
    heading = Span(title(trajectory, trajectory.route, t), "bold")
    if finished := trajectory.finished:
        summary = f"\n{t(f'status.{finished.stop_reason}')} · {totals(trajectory, t)}\n"
        return ChatMessage.of(heading, summary, Span(body, "fold"))
    stop = Button(t("button.stop"), f"stop:{trajectory.record.id}")
    return ChatMessage.of(heading, "\n", body or t("progress.working"), buttons=[[stop]])


def announcement(trajectory: Trajectory, event: events.Event, t: Translator) -> str:
    """Return the progress message for one event, or "" if it needs none."""
    match event:
        case events.Routed():
            first = event is trajectory.all(events.Routed)[0]
            return "\n".join([title(trajectory, event, t), *(lesson_lines(trajectory, t) if first else [])])
        case events.Planned():
            steps = (_step_line(step, change) for step, change in trajectory.steps())
            return "\n".join([t("progress.plan", version=event.version), *steps])
        case events.ToolFinished():
            return "\n".join(_tool_lines(next(use for use in trajectory.tool_uses() if use.finished is event)))
        case events.StepChanged() if event.state != "running":
            step = next(step for step, _ in trajectory.steps() if step.id == event.step)
            return "" if _is_one_call(step, _uses_in(trajectory, step)) else _step_line(step, event)
    return _event_line(event, t)


def title(trajectory: Trajectory, route: events.Routed, t: Translator) -> str:
    return f"{route_text(route, t)} · #{trajectory.record.id}"


def route_text(route: events.Routed, t: Translator) -> str:
    return f"{t(f'mode.{route.mode}')} · {t.reason(route.reason, route.like)}"


def totals(trajectory: Trajectory, t: Translator) -> str:
    names = ("model_calls", "tool_calls", "tokens", "seconds")
    counts = t("progress.totals", **{name: getattr(trajectory, name) for name in names})
    return f"{counts} · {t('progress.cost', cost=trajectory.cost)}" if trajectory.cost else counts


def lesson_lines(trajectory: Trajectory, t: Translator) -> list[str]:
    count = len(trajectory.lessons)
    runs = ", ".join(dict.fromkeys(f"#{lesson.run}" if lesson.run else "/remember" for lesson in trajectory.lessons))
    return [t("progress.lesson" if count == 1 else "progress.lessons", count=count, runs=runs)] if count else []


def call_text(started: events.ToolStarted) -> str:
    return f"{shorten(started.tool, 40)}({shorten(_arguments_text(started.arguments))})"


def value_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def verdict_text(verdict: events.Judged, t: Translator) -> str:
    if verdict.score is None:
        return t("progress.unjudged", attempt=verdict.attempt)
    return t("progress.judged", attempt=verdict.attempt, score=verdict.score)


def checks_text(checked: events.Checked, t: Translator) -> str:
    if checked.faults:
        return f"✗ {faults_text(checked.faults, t)}"
    return f"✓ {t('progress.tests', count=checked.tests)}" if checked.tests else ""


def waiting_text(asked: events.Asked, t: Translator) -> str:
    return t("progress.plan_approval" if asked.about == "plan" else f"progress.{asked.about}")


def _card_lines(trajectory: Trajectory, t: Translator) -> list[str]:
    lines = []
    outside_plan = {
        use.started.key: use for use in _shown_uses(trajectory) if StepKey(use.started.key).plan_step is None
    }
    answered = {answer.key for answer in trajectory.all(events.Answered)}
    for event in trajectory.events:
        if event is trajectory.last(events.Planned):
            lines += _plan_lines(trajectory)
        elif isinstance(event, events.ToolStarted) and event.key in outside_plan:
            lines += _tool_lines(outside_plan[event.key])
        elif isinstance(event, events.Asked) and event.key not in answered and not trajectory.finished:
            lines.append(f"⏸ {waiting_text(event, t)}")
        elif line := _event_line(event, t):
            lines.append(line)
    return lines


def _plan_lines(trajectory: Trajectory) -> list[str]:
    lines = []
    for step, change in trajectory.steps():
        uses = _uses_in(trajectory, step)
        if _is_one_call(step, uses):
            lines.append(_step_line(step, change, call_text(uses[0].started)))
        else:
            lines += [_step_line(step, change), *(f"    {_tool_lines(use)[-1]}" for use in uses)]
    return lines


def _event_line(event: events.Event, t: Translator) -> str:
    match event:
        case events.Replanned() if event.action != "continue":
            return _joined(t(f"progress.{event.action}"), ": ", event.reason)
        case events.Drafted():
            return t("progress.draft", attempt=event.attempt)
        case events.Checked():
            return checks_text(event, t)
        case events.Judged() if not event.faults:
            return _joined(f"{'✓' if event.passed else '✗'} {verdict_text(event, t)}", ": ", event.reason)
        case events.Reflected():
            return f"↻ {shorten(event.text, 160)}"
        case events.Answered() if not StepKey(event.key).is_question:  # that answer is its tool's result
            return _joined(f"▶ {t(f'decision.{event.decision}')}", ": ", event.text)
    return ""


def _shown_uses(trajectory: Trajectory) -> list[ToolUse]:
    """Return the tool calls to show. An open question is left out, or it could be answered before it is sent."""
    return [use for use in trajectory.tool_uses() if use.finished or not traits_of(use.started.tool).asks_user]


def _uses_in(trajectory: Trajectory, step: events.Step) -> list[ToolUse]:
    return [use for use in _shown_uses(trajectory) if StepKey(use.started.key).plan_step == step.id]


def _is_one_call(step: events.Step, uses: list[ToolUse]) -> bool:
    return step.arguments is not None and len(uses) == 1


def _step_line(step: events.Step, change: events.StepChanged, call: str = "") -> str:
    heading = _joined(f"{STATE_MARKS[change.state]} {step.id} {shorten(step.text, 120)}", " · ", call)
    return _joined(heading, " → ", change.result)


def _tool_lines(use: ToolUse) -> list[str]:
    mark, output = (OUTCOME_MARKS[use.finished.outcome], use.finished.output) if use.finished else ("…", "")
    output = "" if mark == OUTCOME_MARKS["unknown"] else output  # that text is advice to the model
    thought = [f"· {shorten(use.started.thought, 160)}"] if use.started.thought else []
    return [*thought, _joined(f"{mark} {call_text(use.started)}", " → ", output)]


def _arguments_text(arguments: Json | str) -> str:
    if isinstance(arguments, str):
        return arguments
    values = (value for value in arguments.values() if value not in ("", [], None))
    return ", ".join(map(value_text, values))


def _joined(head: str, separator: str, tail: str) -> str:
    return f"{head}{separator}{shorten(tail, 120)}" if tail else head
