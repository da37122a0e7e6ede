"""Schedules whose time is in doubt: a model's reading of it, and the buttons that settle it."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, parse_id, zone_of
from bot.commands.runs import build_request
from bot.views import schedules as view
from bot.views.chat_message import ChatMessage
from bot.views.translator import Translator
from core.domain.records import Request
from core.domain.trajectory import Trajectory
from core.runtime.engine import Declined
from core.schedules.create import create
from core.schedules.limits import ScheduleError
from core.schedules.parse import readings
from storage.store import SqliteStore


async def ask_model(app: AppContext, caller: Caller, when: str, task: Request) -> ChatMessage | None:
    """Have a model read the time. That is a run, so it is queued, counted and resumed like any other."""
    draft = await app.store.schedule_drafts.add(task, when, ())
    request = await build_request(app, caller, UserMessage(when), "direct")
    alone = replace(request, memory=False, learn=False, conversation=False, chat_files=False)
    try:
        await app.engine.submit(replace(alone, schedule_draft=draft.id))
    except Declined:
        await app.store.schedule_drafts.delete(draft.id)
        return view.refusal("unreadable", when, caller.t)
    return None


async def model_reading(store: SqliteStore, trajectory: Trajectory, draft_id: int, t: Translator) -> ChatMessage:
    """Return what the run of `ask_model` ends with: the reading to confirm, or a refusal."""
    record, finished = trajectory.record, trajectory.finished
    now = datetime.fromtimestamp(record.created, ZoneInfo(record.request.zone))
    try:
        specs = readings(finished.answer if finished else "", now)
    except ScheduleError:
        specs = []
    if specs and (draft := await store.schedule_drafts.offer(draft_id, specs)):
        return view.choice(draft, now, t, by_model=True)
    await store.schedule_drafts.delete(draft_id)
    refusal = view.refusal("unreadable", record.request.text, t)
    if finished and finished.problem:
        return ChatMessage.of(*refusal.spans, "\n\n", t.problem(finished.problem))
    return refusal


async def press(app: AppContext, caller: Caller, subject: str, argument: str) -> ButtonResult:
    drafts = app.store.schedule_drafts
    draft = await drafts.get(parse_id(subject) or 0)
    if draft is None:
        return ButtonResult(caller.t("reply.closed"))
    if not caller.owns(draft.request.chat, draft.request.user):
        return ButtonResult(caller.t("reply.not_yours"))
    if argument == "cancel":
        await drafts.delete(draft.id)
        return ButtonResult(replace=caller.reply("draft.cancelled"))
    number = parse_id(argument)
    if number is None or number >= len(draft.specs):
        return ButtonResult(caller.t("reply.closed"))
    # With an origin, a crash before the draft is deleted cannot lead to a second schedule.
    origin = draft.request.origin or f"draft:{draft.id}"
    task = replace(draft.request, origin=origin, zone=await zone_of(app, caller.chat))
    try:
        made = await create(app.store.schedules, draft.wording, draft.specs[number], task)
    except ScheduleError as bad:
        return ButtonResult(send=view.refusal(bad.code, draft.wording, caller.t))
    await drafts.delete(draft.id)
    return ButtonResult(replace=view.created(made, task.zone, caller.t))
