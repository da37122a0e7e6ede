"""Starting, stopping and repeating runs."""

from dataclasses import replace

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, own_run
from bot.views import waits
from bot.views.answer import offers_hand_over
from bot.views.chat_message import ChatMessage
from core.domain.events import Answered
from core.domain.records import Request, RunRecord
from core.memory.precedents import drop_precedents
from core.paradigms.registry import MODES, RECIPE
from core.runtime.engine import Declined

OUTAGES = ("model_error", "tool_failure", "timeout", "budget", "stale")  # a retry after these says nothing of the mode


async def build_request(app: AppContext, caller: Caller, message: UserMessage, mode: str | None) -> Request:
    chat = await app.store.chats.settings(caller.chat)
    is_listed = chat.model in app.settings.model_choices
    return Request(
        text=message.text,
        quote=message.quote,
        unread_attachment=message.attachment,
        files=message.files,
        chat=caller.chat,
        topic=caller.topic,
        user=caller.user,
        name=caller.name,
        in_group=caller.in_group,
        anonymous=caller.anonymous,
        language=caller.language,
        origin=caller.origin,
        message=caller.message,
        mode=mode or chat.mode,
        model=chat.model if is_listed else "",
        unlisted_model="" if is_listed else chat.model,
        zone=chat.zone or app.settings.timezone,
        progress=chat.progress or app.settings.progress,
        approve_plan=chat.plan_approval == "on",
    )


async def start(
    app: AppContext,
    caller: Caller,
    message: UserMessage,
    mode: str | None,
    after: RunRecord | None = None,
    switched: bool = False,
) -> ChatMessage | None:
    """Submit a run. If it retries the run `after`, it shares that run's effects, so none happens twice."""
    waiting = () if after else await app.store.files.unused(caller.file_owner)
    request = await build_request(
        app, caller, replace(message, files=tuple(dict.fromkeys(waiting + message.files))), mode
    )
    try:
        await app.engine.submit(replace(request, retry_of=after.family if after else None, switched=switched))
    except Declined as declined:
        return ChatMessage.of(caller.t.problem(declined.problem))
    return caller.reply("reply.caption_only") if message.attachment else None


async def in_mode(mode: str, app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    if message.text or message.forwarded or message.files:
        return await start(app, caller, message, mode)
    if record := await own_run(app, caller, message.replied_run):
        return await _retry(app, caller, record, mode)
    if message.quote:
        return await start(app, caller, UserMessage(message.quote), mode)
    if message.attachment:
        return caller.reply("reply.unsupported")
    if not caller.manages_chat:
        return caller.reply("reply.owner_only")
    await app.store.chats.change(caller.chat, "mode", mode)
    return caller.reply("reply.default_mode", mode=caller.t(f"mode.{mode}"))


async def stop(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    """Stop the run replied to, else the running one, else the latest that waits. The run posts its own ending."""
    record = await run_meant(app, caller, message.replied_run)
    if record is None:
        return caller.reply("reply.nothing_to_stop")
    await _stop(app, await app.store.inbox.pin(caller.origin, record.id) if caller.origin else record.id)
    return None


async def run_meant(app: AppContext, caller: Caller, replied_run: int | None = None) -> RunRecord | None:
    """Return the unfinished run that a command is about, among those that the caller may handle."""
    runs = [run for run in await app.engine.unfinished(caller.chat) if caller.may_handle(run)]
    here = [run for run in runs if run.request.topic == caller.topic]
    choices = [
        *(run for run in runs if run.id == replied_run),
        *(run for status in ("running", "queued") for run in here if run.status == status),
        *reversed(here),
    ]
    return choices[0] if choices else None


async def new(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    # An open question would take the first message of the new conversation for its answer.
    for wait in await app.store.waits.pending(app.engine.worker, caller.chat, caller.topic, caller.user):
        if wait.about != "approval":
            await app.engine.stop(wait.run)
    await app.store.corrections.close(caller.file_owner)
    await app.store.conversations.restart(caller.chat, caller.topic)
    return caller.reply("reply.new")


async def press_stop(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    if record.status == "finished" or record.worker != app.engine.worker:
        return ButtonResult(caller.t("reply.closed"))
    await _stop(app, record.id)
    return ButtonResult(caller.t("ending.stopped"))


async def press_retry(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    if caller.is_customer:  # the modes mean nothing to them
        rerun = await press_rerun(app, caller, record, record.request.mode)
        return ButtonResult(send=rerun.send)
    return ButtonResult(send=waits.retry_menu(record, caller.t))


async def press_rerun(app: AppContext, caller: Caller, record: RunRecord, mode: str) -> ButtonResult:
    if mode not in MODES and not (mode == RECIPE and record.request.recipe):
        return ButtonResult(caller.t("reply.closed"))
    # Named after the menu, not the press, so that a double tap starts one run.
    origin = caller.message and f"menu:{caller.chat}:{caller.message}:{mode}"
    declined = await _retry(app, replace(caller, origin=origin or None, topic=record.request.topic), record, mode)
    note = caller.t("reply.retrying", run=record.id, mode=caller.t(f"mode.{mode}"))
    return ButtonResult(send=declined) if declined else ButtonResult(note, replace=ChatMessage.of(note))


async def press_hand_over(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    trajectory, earlier = await app.engine.trajectory(record), await app.store.hand_overs.get(record.id)
    if not offers_hand_over(trajectory, caller.t) or (earlier and earlier.ending):
        return ButtonResult(caller.t("reply.closed"))
    await app.store.corrections.close(caller.file_owner, run=record.id)  # asking for a person is their reply
    return ButtonResult(caller.t("reply.handed_over"), hand_over=trajectory)


async def _stop(app: AppContext, run: int) -> None:
    if (record := await app.store.runs.get(run)) and record.request.comparison:
        await app.engine.stop_all(record.request.chat, record.request.comparison)
    await app.engine.stop(run)


async def _retry(app: AppContext, caller: Caller, record: RunRecord, mode: str) -> ChatMessage | None:
    request = record.request
    await app.store.corrections.close(caller.file_owner, run=record.id)  # trying again is their reply
    if mode == RECIPE and not await app.store.steers.of(record.id):
        return await _repeat_recipe(app, caller, record)
    if mode == RECIPE:  # its saved steps know nothing of the steering
        mode = "auto"
    if switched := mode not in ("auto", record.mode) and record.stop_reason not in OUTAGES:
        await drop_precedents(app.store.precedents, await app.engine.trajectory(record))
    same_request = UserMessage(await _steered_text(app, record), request.quote, files=request.files)
    return await start(app, caller, same_request, mode, record, switched)


async def _steered_text(app: AppContext, record: RunRecord) -> str:
    steers = await app.store.steers.of(record.id)
    return "\n\n".join(filter(None, [record.request.text, *(steer.text for steer in steers)]))


async def _repeat_recipe(app: AppContext, caller: Caller, record: RunRecord) -> ChatMessage | None:
    """Run the same saved steps on the same tables, even if the recipe has been deleted since."""
    first = record.request
    request = await build_request(app, caller, UserMessage(first.text, first.quote, files=first.files), RECIPE)
    try:
        await app.engine.submit(replace(request, recipe=first.recipe, conversation=False, retry_of=record.family))
    except Declined as declined:
        return ChatMessage.of(caller.t.problem(declined.problem))
    return None


async def restart_with_files(app: AppContext, caller: Caller, run: int, message: UserMessage) -> ChatMessage | None:
    """Restart a run with the files that it asked for. A run's files and tools are fixed when it begins."""
    record = await app.store.runs.get(run)
    assert record
    await app.engine.stop(run)
    first, replies = record.request, (await app.engine.trajectory(record)).all(Answered)
    asked = await _steered_text(app, record)
    text = "\n\n".join(filter(None, [asked, *(one.text for one in replies if not one.forwarded), message.text]))
    quote = "\n\n".join(filter(None, [first.quote, *(one.text for one in replies if one.forwarded), message.quote]))
    mode = "auto" if first.mode == RECIPE else first.mode
    return await start(app, caller, UserMessage(text, quote, files=(*first.files, *message.files)), mode, record)
