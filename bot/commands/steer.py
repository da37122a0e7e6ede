"""/steer, and replies to a run's card: adding to a run that has not ended."""

from bot.commands.context import AppContext, Caller, UserMessage, own_run
from bot.commands.runs import run_meant
from bot.commands.waits import seen_waits, take_as_answer
from bot.views.chat_message import ChatMessage
from core.domain.events import Answered, Asked, Steered
from core.domain.records import RunRecord
from core.runtime.steering import MAX_STEER, MAX_STEERS


async def steer(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    if repeated := await _already_added(app, caller):
        return repeated
    if caller.origin and await app.store.waits.answered_by(caller.origin):
        return None
    if not _is_typed(message):
        return caller.reply("steer.only_text")
    if not message.text:
        return caller.reply("steer.usage")
    record = await own_run(app, caller, message.replied_run) if message.replied_run else await run_meant(app, caller)
    if record is None or record.worker != app.engine.worker or record.request.schedule_draft:
        return caller.reply("steer.nothing")
    # A plan that waits for approval is changed at once, or the user would be approving the wrong one.
    if any(wait.run == record.id for wait in await seen_waits(app, caller, ("plan",))):
        await take_as_answer(app, caller, UserMessage(message.text, replied_run=record.id))
        return None
    return await _add(app, caller, record, message.text) or caller.reply("steer.ended", run=record.id)


async def take_as_steering(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    """Add a reply to the run that it replies to. Return None if it is an ordinary message, or an answer."""
    if not (message.replied_run and message.text and _is_typed(message)):
        return None
    if repeated := await _already_added(app, caller):
        return repeated
    record = await own_run(app, caller, message.replied_run)
    if record is None or record.status == "finished" or record.worker != app.engine.worker:
        return None
    if any(wait.run == record.id for wait in await seen_waits(app, caller, ("question", "plan"))):
        return None
    if caller.origin and await app.store.waits.answered_by(caller.origin):  # it was the answer, before a crash
        return None
    return await _add(app, caller, record, message.text)


def _is_typed(message: UserMessage) -> bool:
    """Steering is trusted as the user's own words, and a run's files are fixed when it begins."""
    return not (message.forwarded or message.files or message.attachment)


async def _already_added(app: AppContext, caller: Caller) -> ChatMessage | None:
    """Return the acknowledgement if this message is being handled again after a crash."""
    run = await app.store.steers.run_of(caller.origin) if caller.origin else None
    record = await own_run(app, caller, run)
    return await _acknowledgement(app, caller, record) if record else None


async def _add(app: AppContext, caller: Caller, record: RunRecord, text: str) -> ChatMessage | None:
    """Return the acknowledgement or the refusal, or None if the run has ended."""
    if record.request.comparison:
        return caller.reply("steer.comparison")
    if len(text) > MAX_STEER:
        return caller.reply("steer.too_long", size=MAX_STEER)
    if len(await app.store.steers.of(record.id)) >= MAX_STEERS:
        return caller.reply("steer.too_many", count=MAX_STEERS)
    if not await app.engine.steering.add(record.id, Steered(text, caller.name), caller.origin):
        return None
    return await _acknowledgement(app, caller, record)


async def _acknowledgement(app: AppContext, caller: Caller, record: RunRecord) -> ChatMessage:
    state = "queued" if record.status == "queued" else "running"
    if record.status == "waiting":
        trajectory = await app.engine.trajectory(record)
        answered = {answer.key for answer in trajectory.all(Answered)}
        open_kinds = {asked.about for asked in trajectory.all(Asked) if asked.key not in answered}
        state = "question" if "question" in open_kinds else "approval"
    return caller.reply(f"steer.{state}", run=record.id)
