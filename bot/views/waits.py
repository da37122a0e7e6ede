"""Messages that ask a person for something: an answer, an approval, a hand-over, a mode to retry in."""

import json
import unicodedata

from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.translator import Translator, shorten
from core.domain.events import Answered, Asked, Planned
from core.domain.records import RunRecord
from core.domain.trajectory import Trajectory
from core.paradigms.registry import PARADIGMS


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
    heading = t("ask.approval", who=_requester(record), tool=asked.text, run=record.id)
    arguments = _escape_invisible(json.dumps(asked.arguments, ensure_ascii=False, indent=2))
    why = f"\n{t('ask.guard')}" if asked.guard else ""
    return ChatMessage.of(heading, "\n", Span(arguments, "pre"), why, buttons=decide)


def settled(trajectory: Trajectory, asked: Asked, answer: Answered | None, t: Translator) -> ChatMessage:
    """Return the prompt with its outcome in place of its buttons. `answer` is None if the run ended first."""
    outcome = (shorten(answer.text, 200) or t(f"decision.{answer.decision}")) if answer else t("reply.closed")
    return ChatMessage.of(*prompt(trajectory, asked, t).spans, "\n", Span(f"▶ {outcome}", "bold"))


def hand_over(record: RunRecord, summary: str, t: Translator) -> ChatMessage:
    return ChatMessage.of(Span(t("ask.hand_over", who=_requester(record), run=record.id), "bold"), "\n", summary)


def retry_menu(record: RunRecord, t: Translator) -> ChatMessage:
    modes = sorted(PARADIGMS, key=lambda mode: mode == record.mode)  # the other modes first
    buttons = [Button(t(f"mode.{mode}"), f"rerun:{record.id}:{mode}") for mode in modes]
    return ChatMessage.of(t("ask.retry", run=record.id), buttons=in_rows(buttons, 3))


def _requester(record: RunRecord) -> str:
    """Return the requester's name and id. A name alone proves nothing, since people choose their own."""
    return f"{_escape_invisible(shorten(record.request.name, 40))} ({record.request.user})"


def _escape_invisible(text: str) -> str:
    """Spell out characters that are invisible or reorder the text around them."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char
        for char in text
    )
