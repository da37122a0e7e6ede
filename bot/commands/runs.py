"""Starting, stopping and repeating runs."""

from dataclasses import replace

from bot.commands.desk import Caller, Desk, Pressed, Said, own_run
from bot.views import asking
from bot.views.answer import critique, problem_text
from bot.views.screen import Screen
from bot.views.words import brief
from core.engine import Declined
from core.events import Answered
from core.learning import disown
from core.ports import MODES, Request, RunRecord

OUTAGES = ("model_error", "tool_failure", "timeout", "budget", "stale")  # a retry after these says nothing of the mode


async def build_request(desk: Desk, caller: Caller, said: Said, mode: str | None) -> Request:
    chat = await desk.store.chats.settings(caller.chat)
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
        zone=chat.zone or desk.settings.timezone,
        progress=chat.progress or desk.settings.progress,
        approve_plan=chat.plan_approval == "on",
    )


async def start(
    desk: Desk, caller: Caller, said: Said, mode: str | None, after: RunRecord | None = None, switched: bool = False
) -> Screen | None:
    """A run that follows `after` shares its effects, so none of them happens twice."""
    waiting = () if after else await desk.store.files.unused(caller.holder)
    request = await build_request(desk, caller, replace(said, files=tuple(dict.fromkeys(waiting + said.files))), mode)
    try:
        await desk.engine.submit(replace(request, retry_of=after.family if after else None, switched=switched))
    except Declined as declined:
        return Screen.of(problem_text(declined.problem, caller.t))
    return Screen.of(caller.t("reply.caption_only")) if said.attachment else None


async def in_mode(mode: str, desk: Desk, caller: Caller, said: Said) -> Screen | None:
    if said.text or said.forwarded or said.files:
        return await start(desk, caller, said, mode)
    if record := await own_run(desk, caller, said.replied_run):
        return await _again(desk, caller, record, mode)
    if said.quote:
        return await start(desk, caller, Said(said.quote), mode)
    if said.attachment:
        return Screen.of(caller.t("reply.unsupported"))
    if not caller.rules_the_chat:
        return Screen.of(caller.t("reply.owner_only"))
    await desk.store.chats.change(caller.chat, "mode", mode)
    return Screen.of(caller.t("reply.default_mode", mode=caller.t(f"mode.{mode}")))


async def stop(desk: Desk, caller: Caller, said: Said) -> Screen | None:
    """The run replied to, else the one at work, else the latest that waits. The stopped run itself says so."""
    runs = [run for run in await desk.engine.unfinished(caller.chat) if caller.may_handle(run)]
    here = [run for run in runs if run.request.topic == caller.topic]
    choices = [
        *(run for run in runs if run.id == said.replied_run),
        *(run for status in ("running", "queued") for run in here if run.status == status),
        *reversed(here),
    ]
    if not choices:
        return Screen.of(caller.t("reply.nothing_to_stop"))
    chosen = choices[0].id
    await _stop(desk, await desk.store.inbox.pin(caller.origin, chosen) if caller.origin else chosen)
    return None


async def new(desk: Desk, caller: Caller, said: Said) -> Screen:
    # An open question would take the first message of the new conversation for its answer.
    for wait in await desk.store.waits.pending(desk.engine.worker, caller.chat, caller.topic, caller.user):
        if wait.about != "approval":
            await desk.engine.stop(wait.run)
    await desk.store.corrections.close(caller.holder)
    await desk.store.conversations.restart(caller.chat, caller.topic)
    return Screen.of(caller.t("reply.new"))


async def press_stop(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    if record.status == "finished" or record.worker != desk.engine.worker:
        return Pressed(caller.t("reply.closed"))
    await _stop(desk, record.id)
    return Pressed(caller.t("ending.stopped"))


async def press_retry(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    return Pressed(send=asking.retry_menu(record, caller.t))


async def press_rerun(desk: Desk, caller: Caller, record: RunRecord, mode: str) -> Pressed:
    if mode not in MODES:
        return Pressed(caller.t("reply.closed"))
    # Named after the menu, not the press, so that a double tap starts one run.
    origin = caller.message and f"menu:{caller.chat}:{caller.message}:{mode}"
    declined = await _again(desk, replace(caller, origin=origin or None, topic=record.request.topic), record, mode)
    note = caller.t("reply.retrying", run=record.id, mode=caller.t(f"mode.{mode}"))
    return Pressed(send=declined) if declined else Pressed(note, replace=Screen.of(note))


async def press_hand_over(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    if record.stop_reason != "not_passed":
        return Pressed(caller.t("reply.closed"))
    request = brief(record.request.text or record.request.quote, 300)
    summary = f"{request}\n{critique(await desk.engine.trajectory(record), caller.t)}"
    return Pressed(caller.t("reply.handed_over"), hand_over=(record, summary))


async def _stop(desk: Desk, run: int) -> None:
    if (record := await desk.store.runs.get(run)) and record.request.comparison:
        await desk.engine.stop_all(record.request.chat, record.request.comparison)
    await desk.engine.stop(run)


async def _again(desk: Desk, caller: Caller, record: RunRecord, mode: str) -> Screen | None:
    request = record.request
    await desk.store.corrections.close(caller.holder, run=record.id)  # trying again is their reply
    if switched := mode not in ("auto", record.mode) and record.stop_reason not in OUTAGES:
        await disown(desk.store, await desk.engine.trajectory(record))
    return await start(desk, caller, Said(request.text, request.quote, files=request.files), mode, record, switched)


async def again_with(desk: Desk, caller: Caller, run: int, said: Said) -> Screen | None:
    """A run's files and tools are fixed when it begins, so one that has asked for a file begins anew."""
    record = await desk.store.runs.get(run)
    assert record
    await desk.engine.stop(run)
    first, replies = record.request, (await desk.engine.trajectory(record)).all(Answered)
    text = "\n\n".join(filter(None, [first.text, *(one.text for one in replies if not one.forwarded), said.text]))
    quote = "\n\n".join(filter(None, [first.quote, *(one.text for one in replies if one.forwarded), said.quote]))
    return await start(desk, caller, Said(text, quote, files=(*first.files, *said.files)), first.mode, record)
