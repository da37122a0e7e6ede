"""/schedule and /schedules, and starting a scheduled run."""

import logging
import re
from dataclasses import replace
from datetime import UTC, datetime

from bot.commands.desk import Caller, Desk, Pressed, Said, number, zone_of
from bot.commands.runs import build_request
from bot.views import schedules as view
from bot.views.answer import problem_text
from bot.views.screen import Screen
from bot.views.words import brief
from core.engine import Declined
from core.ports import MODES, Schedule
from core.schedules import MAX_SCHEDULES, MAX_TASK, create
from core.when import BadWhen, following

log = logging.getLogger(__name__)

IN_MODE = re.compile(rf"/({'|'.join(MODES)})(?![a-z])\s*(.+)", re.DOTALL)


async def schedule(desk: Desk, caller: Caller, said: Said) -> Screen:
    when, task, *_ = [*(part.strip() for part in re.split("[|｜]", said.text, maxsplit=1)), ""]
    if not (when and task):
        return Screen.of(caller.t("schedule.usage"))
    request = await build_request(desk, caller, Said(task, said.quote), None)
    try:
        made = await create(desk.store.schedules, when, request)
    except BadWhen as bad:
        return Screen.of(caller.t(f"when.{bad.code}", when=brief(when), count=MAX_SCHEDULES, size=MAX_TASK))
    return view.created(made, request.zone, caller.t)


async def schedules(desk: Desk, caller: Caller, said: Said) -> Screen:
    return await schedules_page(desk, caller, 1)


async def schedules_page(desk: Desk, caller: Caller, page: int) -> Screen:
    own = [one for one in await desk.store.schedules.of(caller.chat) if caller.owns(caller.chat, one.request.user)]
    return view.listing(own, page, await zone_of(desk, caller.chat), caller.t)


async def press(desk: Desk, caller: Caller, subject: str, argument: str) -> Pressed:
    (action, _, page), table = argument.partition(":"), desk.store.schedules
    chosen = await table.get(number(subject) or 0)
    if chosen is None or not caller.owns(chosen.request.chat, chosen.request.user):
        return Pressed(caller.t("reply.closed"))
    if action == "run":
        try:
            started = await fire(desk, chosen, caller.origin)
        except Declined as declined:
            return Pressed(send=Screen.of(problem_text(declined.problem, caller.t)))
        return Pressed(caller.t("schedule.started" if started else "schedule.still_running"))
    if action == "delete":
        await table.delete(chosen.id)
    elif action == "pause":
        await table.set_due(chosen.id, None)
    elif chosen.due is None:  # a one-off whose time has gone by is due now
        await table.set_due(chosen.id, await next_due(desk, chosen) or datetime.now(UTC).timestamp())
    return Pressed(replace=await schedules_page(desk, caller, number(page) or 1))


async def fire(desk: Desk, chosen: Schedule, origin: str | None, missed: float | None = None) -> bool:
    """False while its last run is still at work, or slow runs would pile up. Raises Declined."""
    task = chosen.request
    for run in await desk.engine.unfinished(task.chat):
        if run.request.schedule != chosen.id or (origin and run.request.origin == origin):
            continue
        if run.status != "waiting":
            log.warning("Schedule %d is skipped once: run %d has not ended", chosen.id, run.id)
            return False
        await desk.engine.stop(run.id)  # nobody has answered it, and the new run will ask again
    language = (await desk.store.chats.settings(task.chat)).language or task.language
    caller = Caller(chat=task.chat, topic=task.topic, user=task.user, name=task.name, language=language, origin=origin)
    mode, text = named.groups() if (named := IN_MODE.fullmatch(task.text)) else (None, task.text)
    request = await build_request(desk, replace(caller, anonymous=task.anonymous), Said(text, task.quote), mode)
    await desk.engine.submit(replace(request, schedule=chosen.id, missed=missed, conversation=False))
    return True


async def next_due(desk: Desk, chosen: Schedule) -> float | None:
    later = following(chosen.spec, await zone_of(desk, chosen.request.chat), datetime.now(UTC))
    return later.timestamp() if later else None


async def follow_zone(desk: Desk, chat: str) -> None:
    """Nine o'clock stays nine o'clock when the chat's zone changes."""
    for one in await desk.store.schedules.of(chat):
        if one.due and (due := await next_due(desk, one)):
            await desk.store.schedules.set_due(one.id, due)
