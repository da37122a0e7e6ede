"""Looking back: runs, traces and lessons of this chat."""

from bot.commands.desk import Caller, Desk, Pressed, Said, number, own_run
from bot.views import lists, trace
from bot.views.lists import PAGE_SIZE
from bot.views.screen import Screen
from bot.views.words import brief
from core.ports import RunRecord


async def history(desk: Desk, caller: Caller, said: Said) -> Screen:
    return await history_page(desk, caller, 1)


async def history_page(desk: Desk, caller: Caller, page: int) -> Screen:
    records = await _recent(desk, caller, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
    zone = (await desk.store.chats.settings(caller.chat)).zone or desk.settings.timezone
    return lists.history(records, page, zone, caller.t)


async def show_trace(desk: Desk, caller: Caller, said: Said) -> Screen:
    if said.text or said.replied_run:
        record = await own_run(desk, caller, number(said.text) if said.text else said.replied_run)
        missing = caller.t("reply.no_such_run", run=brief(said.text, 20) or said.replied_run)
    else:
        record, missing = next(iter(await _recent(desk, caller, 1, 0)), None), caller.t("list.no_runs")
    return trace.page(await desk.engine.trajectory(record), 1, caller.t) if record else Screen.of(missing)


async def lessons(desk: Desk, caller: Caller, said: Said) -> Screen:
    return await lessons_page(desk, caller, 1)


async def lessons_page(desk: Desk, caller: Caller, page: int) -> Screen:
    found = await desk.store.lessons.recent(caller.chat, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
    return lists.lessons(found, page, caller.t)


async def forget(desk: Desk, caller: Caller, said: Said) -> Screen:
    lesson = await desk.store.lessons.get(number(said.text) or 0)
    if lesson is None or not await own_run(desk, caller, lesson.run):
        return Screen.of(caller.t("reply.no_such_lesson"))
    await desk.store.lessons.delete(lesson.id)
    return Screen.of(caller.t("reply.forgotten", lesson=lesson.id))


async def press_trace(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    return Pressed(send=trace.page(await desk.engine.trajectory(record), 1, caller.t))


async def press_trace_page(desk: Desk, caller: Caller, record: RunRecord, page: str) -> Pressed:
    return Pressed(replace=trace.page(await desk.engine.trajectory(record), number(page) or 1, caller.t))


async def _recent(desk: Desk, caller: Caller, limit: int, offset: int) -> list[RunRecord]:
    return await desk.store.runs.recent(caller.chat, None if caller.rules_the_chat else caller.user, limit, offset)
