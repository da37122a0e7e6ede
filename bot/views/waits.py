"""Messages that ask a person for something: an answer, an approval, a hand-over, a mode to retry in."""

from bot.views.arguments import argument_lines, escape_invisible
from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.translator import Translator, shorten
from core.domain.events import Answered, Asked, Planned
from core.domain.records import RunRecord
from core.domain.trajectory import Trajectory
from core.paradigms.registry import PARADIGMS, RECIPE


def prompt(trajectory: Trajectory, asked: Asked, t: Translator) -> ChatMessage:
    record = trajectory.record
    if asked.about == "question":
        rows = [[Button(shorten(option, 60), f"option:{asked.wait}:{n}")] for n, option in enumerate(asked.options)]
        if record.request.anonymous:  # a press names a real user, who cannot be matched to the asker
            return ChatMessage.of("\n• ".join([asked.text, *asked.options]))
        return ChatMessage.of(asked.text, buttons=rows)
    decide = [
        [Button(t("button.approve"), f"approve:{asked.wait}"), Button(t("button.reject"), f"reject:{asked.wait}")]
    ]
    if asked.about == "plan":
        so_far = Trajectory(record, trajectory.events[: trajectory.events.index(asked)])
        steps = "\n".join(f"{step.id}. {step.text}" for step, change in so_far.steps() if change.state == "pending")
        question = (
            t("ask.plan_of", who=_requester(record), run=record.id) if record.request.anonymous else t("ask.plan")
        )
        outcomes = [event for event in so_far.events if isinstance(event, Planned | Answered)]
        if isinstance(outcomes[-1], Answered):
            question = f"{t('ask.plan_unchanged')} {question}"
        return ChatMessage.of(steps, "\n\n", question, buttons=decide)
    why = f"\n\n{t('ask.guard')}" if asked.guard else ""
    return ChatMessage.of(*_call_to_approve(record, asked, t), why, buttons=decide)


def _call_to_approve(record: RunRecord, asked: Asked, t: Translator) -> list[str | Span]:
    tool, arguments, who = asked.text, asked.arguments or {}, _requester(record)
    if not arguments:
        return [t("arguments.without", who=who, tool=tool, run=record.id)]
    question = t.get(f"approval.{tool}", "")
    labels = [t.get(f"argument.{tool}_{name}", "") for name in arguments]
    # An owner's tool may have taken a built-in tool's name, and must not be described as that tool.
    if asked.guard and question and all(labels):
        lines = argument_lines(zip(labels, arguments.values(), strict=True), t)
        return [Span(question, "bold"), *lines, "\n", t("arguments.requester", who=who, run=record.id)]
    return [t("ask.approval", who=who, tool=tool, run=record.id), *argument_lines(arguments.items(), t)]


def settled(trajectory: Trajectory, asked: Asked, answer: Answered | None, t: Translator) -> ChatMessage:
    """Return the prompt with its outcome in place of its buttons. `answer` is None if the run ended first."""
    outcome = (shorten(answer.text, 200) or t(f"decision.{answer.decision}")) if answer else t("reply.closed")
    return ChatMessage.of(*prompt(trajectory, asked, t).spans, "\n", Span(f"▶ {outcome}", "bold"))


def hand_over(record: RunRecord, summary: str, t: Translator) -> ChatMessage:
    return ChatMessage.of(Span(t("ask.hand_over", who=_requester(record), run=record.id), "bold"), "\n", summary)


def retry_menu(record: RunRecord, t: Translator) -> ChatMessage:
    modes = sorted(PARADIGMS, key=lambda mode: mode == record.mode)  # the other modes first
    if record.request.recipe:
        modes.insert(0, RECIPE)
    buttons = [Button(t(f"mode.{mode}"), f"rerun:{record.id}:{mode}") for mode in modes]
    return ChatMessage.of(t("ask.retry", run=record.id), buttons=in_rows(buttons, 3))


def _requester(record: RunRecord) -> str:
    """Return the requester's name and id. A name alone proves nothing, since people choose their own."""
    return f"{escape_invisible(shorten(record.request.name, 40))} ({record.request.user})"
