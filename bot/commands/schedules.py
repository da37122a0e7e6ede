"""/schedule and /schedules, and starting a scheduled run."""

import logging
import re
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, parse_id, zone_of
from bot.commands.recipe_runs import firing_request
from bot.commands.runs import build_request
from bot.commands.schedule_drafts import ask_model
from bot.views import schedules as view
from bot.views.chat_message import ChatMessage
from core.domain.records import Request, Schedule
from core.paradigms.registry import MODES
from core.runtime.engine import Declined
from core.schedules.create import check_task, create
from core.schedules.limits import ScheduleError
from core.schedules.parse import readings
from core.schedules.spec import next_firing

log = logging.getLogger(__name__)

IN_MODE = re.compile(rf"/({'|'.join(MODES)})(?![a-z_])\s*(.+)", re.DOTALL)


async def schedule(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    when, task = split_when(message.text)
    if not (when and task):
        return caller.reply("schedule.usage")
    return await set_schedule(
        app, caller, when, await build_request(app, caller, UserMessage(task, message.quote), None)
    )


def split_when(text: str) -> tuple[str, str]:
    """Return the two sides of "when | task". A missing one is empty."""
    when, task, *_ = [*re.split("[|｜]", text, maxsplit=1), ""]
    return when.strip(), task.strip()


async def set_schedule(app: AppContext, caller: Caller, when: str, request: Request) -> ChatMessage | None:
    """Schedule a request, for any command that does so. What kind of schedule it is travels in the request."""
    now = datetime.now(ZoneInfo(request.zone))
    try:
        check_task(request)
        specs = readings(when, now)
        if len(specs) > 1:
            return view.choice(await app.store.schedule_drafts.add(request, when, specs), now, caller.t)
        made = await create(app.store.schedules, when, specs[0], request)
    except ScheduleError as bad:
        if bad.code == "unreadable":
            return await ask_model(app, caller, when, request)
        return view.refusal(bad.code, when, caller.t)
    return view.created(made, request.zone, caller.t)


async def schedules_page(app: AppContext, caller: Caller, page: int) -> ChatMessage:
    own = [one for one in await app.store.schedules.of(caller.chat) if caller.owns(caller.chat, one.request.user)]
    return view.listing(own, page, await zone_of(app, caller.chat), caller.t)


async def press(app: AppContext, caller: Caller, subject: str, argument: str) -> ButtonResult:
    action, _, page = argument.partition(":")
    table = app.store.schedules
    chosen = await table.get(parse_id(subject) or 0)
    if chosen is None or not caller.owns(chosen.request.chat, chosen.request.user):
        return ButtonResult(caller.t("reply.closed"))
    if action == "run":
        try:
            started = await start_scheduled(app, chosen, caller.origin)
        except Declined as declined:
            return ButtonResult(send=ChatMessage.of(caller.t.problem(declined.problem)))
        return ButtonResult(caller.t("schedule.started" if started else "schedule.still_running"))
    if action == "delete":
        await table.delete(chosen.id)
    elif action == "pause":
        await table.set_due(chosen.id, None)
    elif chosen.due is None:  # a one-off whose time has gone by is due now
        await table.set_due(chosen.id, await next_due(app, chosen) or datetime.now(UTC).timestamp())
    return ButtonResult(replace=await schedules_page(app, caller, parse_id(page) or 1))


async def start_scheduled(app: AppContext, chosen: Schedule, origin: str | None, missed: float | None = None) -> bool:
    """Start a schedule's run, or return False if its last run is still going. Raises Declined."""
    task = chosen.request
    for run in await app.engine.unfinished(task.chat):
        if run.request.schedule != chosen.id or (origin and run.request.origin == origin):
            continue
        if run.status != "waiting":
            log.warning("Schedule %d is skipped once: run %d has not ended", chosen.id, run.id)
            return False
        await app.engine.stop(run.id)  # nobody has answered it, and the new run will ask again
    language = (await app.store.chats.settings(task.chat)).language or task.language
    caller = Caller(chat=task.chat, topic=task.topic, user=task.user, name=task.name, language=language, origin=origin)
    mode, text = named.groups() if (named := IN_MODE.fullmatch(task.text)) else (None, task.text)
    caller = replace(caller, in_group=task.in_group, anonymous=task.anonymous)
    request = await build_request(app, caller, UserMessage(text, task.quote), mode)
    request = replace(request, schedule=chosen.id, missed=missed, conversation=False)
    await app.engine.submit(await firing_request(app, request))
    return True


async def next_due(app: AppContext, chosen: Schedule) -> float | None:
    later = next_firing(chosen.spec, await zone_of(app, chosen.request.chat), datetime.now(UTC))
    return later.timestamp() if later else None


async def follow_zone(app: AppContext, chat: str) -> None:
    """Recompute the due times after a change of zone, so that 9:00 stays 9:00 local time."""
    for one in await app.store.schedules.of(chat):
        if one.due and (due := await next_due(app, one)):
            await app.store.schedules.set_due(one.id, due)
