"""Starting, stopping and repeating runs."""

from dataclasses import replace

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, own_run
from bot.views import waits
from bot.views.answer import critique, problem_text
from bot.views.chat_message import ChatMessage
from bot.views.translator import brief
from core.domain.events import Answered
from core.domain.records import Request, RunRecord
from core.memory.precedents import drop_precedents
from core.paradigms.registry import MODES
from core.runtime.engine import Declined

OUTAGES = ("model_error", "tool_failure", "timeout", "budget", "stale")  # a retry after these says nothing of the mode


async def build_request(app: AppContext, caller: Caller, said: UserMessage, mode: str | None) -> Request:
    chat = await app.store.chats.settings(caller.chat)
    return Request(
        text=said.text,
        quote=said.quote,
        unread_attachment=said.attachment,
        files=said.files,
        chat=caller.chat,
        topic=caller.topic,
        user=caller.user,
        name=caller.name,
        anonymous=caller.anonymous,
        language=caller.language,
        origin=caller.origin,
        message=caller.message,
        mode=mode or chat.mode,
        zone=chat.zone or app.settings.timezone,
        progress=chat.progress or app.settings.progress,
        approve_plan=chat.plan_approval == "on",
    )


async def start(
    app: AppContext,
    caller: Caller,
    said: UserMessage,
    mode: str | None,
    after: RunRecord | None = None,
    switched: bool = False,
) -> ChatMessage | None:
    """A run that follows `after` shares its effects, so none of them happens twice."""
    waiting = () if after else await app.store.files.unused(caller.file_owner)
    request = await build_request(app, caller, replace(said, files=tuple(dict.fromkeys(waiting + said.files))), mode)
    try:
        await app.engine.submit(replace(request, retry_of=after.family if after else None, switched=switched))
    except Declined as declined:
        return ChatMessage.of(problem_text(declined.problem, caller.t))
    return ChatMessage.of(caller.t("reply.caption_only")) if said.attachment else None


async def in_mode(mode: str, app: AppContext, caller: Caller, said: UserMessage) -> ChatMessage | None:
    if said.text or said.forwarded or said.files:
        return await start(app, caller, said, mode)
    if record := await own_run(app, caller, said.replied_run):
        return await _again(app, caller, record, mode)
    if said.quote:
        return await start(app, caller, UserMessage(said.quote), mode)
    if said.attachment:
        return ChatMessage.of(caller.t("reply.unsupported"))
    if not caller.rules_the_chat:
        return ChatMessage.of(caller.t("reply.owner_only"))
    await app.store.chats.change(caller.chat, "mode", mode)
    return ChatMessage.of(caller.t("reply.default_mode", mode=caller.t(f"mode.{mode}")))


async def stop(app: AppContext, caller: Caller, said: UserMessage) -> ChatMessage | None:
    """The run replied to, else the one at work, else the latest that waits. The stopped run itself says so."""
    runs = [run for run in await app.engine.unfinished(caller.chat) if caller.may_handle(run)]
    here = [run for run in runs if run.request.topic == caller.topic]
    choices = [
        *(run for run in runs if run.id == said.replied_run),
        *(run for status in ("running", "queued") for run in here if run.status == status),
        *reversed(here),
    ]
    if not choices:
        return ChatMessage.of(caller.t("reply.nothing_to_stop"))
    chosen = choices[0].id
    await _stop(app, await app.store.inbox.pin(caller.origin, chosen) if caller.origin else chosen)
    return None


async def new(app: AppContext, caller: Caller, said: UserMessage) -> ChatMessage:
    # An open question would take the first message of the new conversation for its answer.
    for wait in await app.store.waits.pending(app.engine.worker, caller.chat, caller.topic, caller.user):
        if wait.about != "approval":
            await app.engine.stop(wait.run)
    await app.store.corrections.close(caller.file_owner)
    await app.store.conversations.restart(caller.chat, caller.topic)
    return ChatMessage.of(caller.t("reply.new"))


async def press_stop(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    if record.status == "finished" or record.worker != app.engine.worker:
        return ButtonResult(caller.t("reply.closed"))
    await _stop(app, record.id)
    return ButtonResult(caller.t("ending.stopped"))


async def press_retry(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    return ButtonResult(send=waits.retry_menu(record, caller.t))


async def press_rerun(app: AppContext, caller: Caller, record: RunRecord, mode: str) -> ButtonResult:
    if mode not in MODES:
        return ButtonResult(caller.t("reply.closed"))
    # Named after the menu, not the press, so that a double tap starts one run.
    origin = caller.message and f"menu:{caller.chat}:{caller.message}:{mode}"
    declined = await _again(app, replace(caller, origin=origin or None, topic=record.request.topic), record, mode)
    note = caller.t("reply.retrying", run=record.id, mode=caller.t(f"mode.{mode}"))
    return ButtonResult(send=declined) if declined else ButtonResult(note, replace=ChatMessage.of(note))


async def press_hand_over(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    if record.stop_reason != "not_passed":
        return ButtonResult(caller.t("reply.closed"))
    request = brief(record.request.text or record.request.quote, 300)
    summary = f"{request}\n{critique(await app.engine.trajectory(record), caller.t)}"
    return ButtonResult(caller.t("reply.handed_over"), hand_over=(record, summary))


async def _stop(app: AppContext, run: int) -> None:
    if (record := await app.store.runs.get(run)) and record.request.comparison:
        await app.engine.stop_all(record.request.chat, record.request.comparison)
    await app.engine.stop(run)


async def _again(app: AppContext, caller: Caller, record: RunRecord, mode: str) -> ChatMessage | None:
    request = record.request
    await app.store.corrections.close(caller.file_owner, run=record.id)  # trying again is their reply
    if switched := mode not in ("auto", record.mode) and record.stop_reason not in OUTAGES:
        await drop_precedents(app.store.precedents, await app.engine.trajectory(record))
    return await start(
        app, caller, UserMessage(request.text, request.quote, files=request.files), mode, record, switched
    )


async def again_with(app: AppContext, caller: Caller, run: int, said: UserMessage) -> ChatMessage | None:
    """A run's files and tools are fixed when it begins, so one that has asked for a file begins anew."""
    record = await app.store.runs.get(run)
    assert record
    await app.engine.stop(run)
    first, replies = record.request, (await app.engine.trajectory(record)).all(Answered)
    text = "\n\n".join(filter(None, [first.text, *(one.text for one in replies if not one.forwarded), said.text]))
    quote = "\n\n".join(filter(None, [first.quote, *(one.text for one in replies if one.forwarded), said.quote]))
    return await start(app, caller, UserMessage(text, quote, files=(*first.files, *said.files)), first.mode, record)
