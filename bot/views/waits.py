"""What a run puts to a person: a question, an approval, a plan, a hand-over."""

import json
import unicodedata

from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.translator import Translator, brief
from core.domain.events import Answered, Asked, Planned
from core.domain.records import RunRecord
from core.domain.trajectory import Trajectory
from core.paradigms.registry import PARADIGMS


def prompt(trajectory: Trajectory, asked: Asked, t: Translator) -> ChatMessage:
    record = trajectory.record
    if asked.about == "question":
        rows = [[Button(brief(option, 60), f"option:{asked.wait}:{n}")] for n, option in enumerate(asked.options)]
        if record.request.anonymous:  # a press names a real user, who cannot be matched to the asker
            return ChatMessage.of("\n• ".join([asked.text, *asked.options]))
        return ChatMessage.of(asked.text, buttons=rows)
    decide = [
        [Button(t("button.approve"), f"approve:{asked.wait}"), Button(t("button.reject"), f"reject:{asked.wait}")]
    ]
    if asked.about == "plan":
        then = Trajectory(record, trajectory.events[: trajectory.events.index(asked)])
        steps = "\n".join(f"{step.id}. {step.text}" for step, change in then.steps() if change.state == "pending")
        question = t("ask.plan_of", who=who(record), run=record.id) if record.request.anonymous else t("ask.plan")
        outcomes = [event for event in then.events if isinstance(event, Planned | Answered)]
        if isinstance(outcomes[-1], Answered):
            question = f"{t('ask.plan_unchanged')} {question}"
        return ChatMessage.of(steps, "\n\n", question, buttons=decide)
    heading = t("ask.approval", who=who(record), tool=asked.text, run=record.id)
    arguments = _unmistakable(json.dumps(asked.arguments, ensure_ascii=False, indent=2))
    why = f"\n{t('ask.guard')}" if asked.guard else ""
    return ChatMessage.of(heading, "\n", Span(arguments, "pre"), why, buttons=decide)


def settled(trajectory: Trajectory, asked: Asked, answer: Answered | None, t: Translator) -> ChatMessage:
    """With no answer, the run ended first."""
    outcome = (brief(answer.text, 200) or t(f"decision.{answer.decision}")) if answer else t("reply.closed")
    return ChatMessage.of(*prompt(trajectory, asked, t).spans, "\n", Span(f"▶ {outcome}", "bold"))


def hand_over(record: RunRecord, summary: str, t: Translator) -> ChatMessage:
    return ChatMessage.of(Span(t("ask.hand_over", who=who(record), run=record.id), "bold"), "\n", summary)


def retry_menu(record: RunRecord, t: Translator) -> ChatMessage:
    modes = sorted(PARADIGMS, key=lambda mode: mode == record.mode)  # the other modes first
    buttons = [Button(t(f"mode.{mode}"), f"rerun:{record.id}:{mode}") for mode in modes]
    return ChatMessage.of(t("ask.retry", run=record.id), buttons=in_rows(buttons, 3))


def who(record: RunRecord) -> str:
    """People choose their own names, so the id goes with it."""
    return f"{_unmistakable(brief(record.request.name, 40))} ({record.request.user})"


def _unmistakable(text: str) -> str:
    """Spell out characters that are invisible or reorder the text around them."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char
        for char in text
    )
