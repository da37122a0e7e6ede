"""The messages of a hand-over: its notices, and what each side writes to the other."""

from dataclasses import replace

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.translator import Translator
from bot.views.waits import request_section, requester
from core.domain.records import RunRecord
from core.domain.trajectory import Trajectory
from storage.tables.hand_overs import HandOverRecord

IDLE_DAYS = 3  # with no message, after which a hand-over closes


def notice(trajectory: Trajectory, summary: str, t: Translator, *, opens: bool) -> ChatMessage:
    """Tell the owner of a hand-over. It `opens` a conversation unless the run was in the owner's own chat."""
    record = trajectory.record
    heading = Span(t("ask.hand_over", who=requester(record), run=record.id), "bold")
    if not opens:
        return ChatMessage.of(heading, "\n", summary)
    hint = Span(t("hand_over.owner_hint"), "italic")
    buttons = [[Button(t("button.trace"), f"trace:{record.id}"), _close_button(record.id, t)]]
    return ChatMessage.of(heading, "\n", summary, *request_section(trajectory, t), "\n", hint, buttons=buttons)


def with_invitation(message: ChatMessage, run: int, t: Translator) -> ChatMessage:
    """Add to the person's message that they can now write to the owner."""
    kept = () if t.for_customer else message.buttons
    spans = (*message.spans, Span(f"\n\n{t('hand_over.person_hint')}"))
    return replace(message, spans=spans, buttons=(*kept, (_close_button(run, t),)))


def relayed(record: RunRecord, text: str, t: Translator, *, from_owner: bool, edited: bool) -> ChatMessage:
    heading = t("hand_over.from_person", who=requester(record), run=record.id)
    if from_owner:
        heading = t("hand_over.from_owner")
    mark = f" {t('hand_over.edited')}" if edited else ""
    return ChatMessage.of(Span(heading, "bold"), mark, "\n", text, buttons=[[_close_button(record.id, t)]])


def ended_for_owner(hand_over: HandOverRecord, record: RunRecord | None, t: Translator) -> ChatMessage:
    if record is None:
        return _with_cause(t("hand_over.erased_for_owner", run=hand_over.run), hand_over, t)
    return _with_cause(t("hand_over.closed_for_owner", who=requester(record), run=record.id), hand_over, t)


def ended_for_person(hand_over: HandOverRecord, t: Translator) -> ChatMessage:
    if hand_over.ending == "idle":
        return _with_cause(t("hand_over.closed"), hand_over, t)
    return ChatMessage.of(t("hand_over.closed"))


def _with_cause(text: str, hand_over: HandOverRecord, t: Translator) -> ChatMessage:
    if hand_over.ending == "closed":
        return ChatMessage.of(text)
    return ChatMessage.of(text, "\n", t(f"hand_over.{hand_over.ending}", days=IDLE_DAYS))


def _close_button(run: int, t: Translator) -> Button:
    return Button(t("hand_over.close"), f"close:{run}")
