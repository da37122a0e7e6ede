"""A run's progress, as one live card or as a message for each step."""

import json
import re

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.checks import faults_text
from bot.views.step_words import LINE_WIDTH, call_words, if_brief, in_words, result_words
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
            steps = (_step_line(step, change, [], t) for step, change in trajectory.steps())
            return "\n".join([t("progress.plan", version=event.version), *steps])
        case events.ToolFinished():
            use = next(use for use in trajectory.tool_uses() if use.finished is event)
            return "\n".join([*_thought_lines(use), _tool_line(use, t)])
        case events.StepChanged() if event.state != "running":
            step = next(step for step, _ in trajectory.steps() if step.id == event.step)
            return "" if _is_one_call(step, _uses_in(trajectory, step)) else _step_line(step, event, [], t)
    return _event_line(event, t)


def title(trajectory: Trajectory, route: events.Routed, t: Translator) -> str:
    return f"{route_text(route, t)} · #{trajectory.record.id}"


def route_text(route: events.Routed, t: Translator) -> str:
    return f"{t(f'mode.{route.mode}')} · {t.reason(route.reason, route.like)}"


def totals(trajectory: Trajectory, t: Translator) -> str:
    names = ("model_calls", "tool_calls", "tokens", "seconds")
    counts = t("progress.totals", **{name: getattr(trajectory, name) for name in names})
    return counts + cost_text(trajectory.cost, t)


def cost_text(cost: float, t: Translator) -> str:
    """Return " · cost 0.0123", or "" for a model that has no price."""
    if not cost:
        return ""
    return " · " + t("progress.cost", cost=f"{cost:.4f}" if cost >= 0.0001 else "<0.0001")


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
            lines += _plan_lines(trajectory, t)
        elif isinstance(event, events.ToolStarted) and event.key in outside_plan:
            use = outside_plan[event.key]
            if not (use.finished or trajectory.finished):
                lines += _thought_lines(use)
            lines.append(_tool_line(use, t))
        elif isinstance(event, events.Asked) and event.key not in answered and not trajectory.finished:
            lines.append(f"⏸ {waiting_text(event, t)}")
        elif line := _event_line(event, t):
            lines.append(line)
    return lines


def _plan_lines(trajectory: Trajectory, t: Translator) -> list[str]:
    """Return a line for each step. One that is under way also shows its latest call."""
    lines = []
    for step, change in trajectory.steps():
        uses = _uses_in(trajectory, step)
        lines.append(_step_line(step, change, uses, t))
        if change.state == "running" and uses and not _is_one_call(step, uses):
            lines.append(f"    {_tool_line(uses[-1], t)}")
    return lines


def _event_line(event: events.Event, t: Translator) -> str:
    match event:
        case events.Replanned() if event.action != "continue":
            return _joined(t(f"progress.{event.action}"), ": ", in_words(event.reason))
        case events.Steered():
            return t("steer.line", text=shorten(event.text, 2 * LINE_WIDTH))
        case events.Drafted():
            return t("progress.draft", attempt=event.attempt)
        case events.Checked():
            text = checks_text(event, t)
            return text and (in_words(text, 2 * LINE_WIDTH) or f"✗ {t('step.faulty')}")
        case events.Judged() if not event.faults:
            return _joined(f"{'✓' if event.passed else '✗'} {verdict_text(event, t)}", ": ", in_words(event.reason))
        case events.Reflected():
            text = in_words(event.text, 2 * LINE_WIDTH)
            return text and f"↻ {text}"
        case events.Answered() if not StepKey(event.key).is_question:  # that answer is its tool's result
            return _joined(f"▶ {t(f'decision.{event.decision}')}", ": ", in_words(event.text))
    return ""


def _shown_uses(trajectory: Trajectory) -> list[ToolUse]:
    """Return the tool calls to show. An open question is left out, or it could be answered before it is sent."""
    return [use for use in trajectory.tool_uses() if use.finished or not traits_of(use.started.tool).asks_user]


def _uses_in(trajectory: Trajectory, step: events.Step) -> list[ToolUse]:
    return [use for use in _shown_uses(trajectory) if StepKey(use.started.key).plan_step == step.id]


def _is_one_call(step: events.Step, uses: list[ToolUse]) -> bool:
    return step.arguments is not None and len(uses) == 1


def _step_line(step: events.Step, change: events.StepChanged, uses: list[ToolUse], t: Translator) -> str:
    """Return the step in the planner's words, or in its tool's where the planner wrote code or only the tool's name."""
    text = "" if step.text == step.tool else in_words(step.text)
    if not text:
        text = call_words(step.tool, step.arguments, t) if step.tool else t("step.unnamed")
    result = ""
    if _is_one_call(step, uses):
        result = result_words(uses[0], t)
    elif change.state == "done":
        result = if_brief(change.result)
    return _joined(f"{STATE_MARKS[change.state]} {step.id} {text}", " → ", result)


def _thought_lines(use: ToolUse) -> list[str]:
    thought = in_words(use.started.thought, 2 * LINE_WIDTH)
    return [f"· {thought}"] if thought else []


def _tool_line(use: ToolUse, t: Translator) -> str:
    mark = OUTCOME_MARKS[use.finished.outcome] if use.finished else "…"
    return _joined(f"{mark} {call_words(use.started.tool, use.started.arguments, t)}", " → ", result_words(use, t))


def _arguments_text(arguments: Json | str) -> str:
    if isinstance(arguments, str):
        return arguments
    values = (value for value in arguments.values() if value not in ("", [], None))
    return ", ".join(map(value_text, values))


def _joined(head: str, separator: str, tail: str) -> str:
    return f"{head}{separator}{tail}" if tail else head
