"""Looking back at this chat's runs: /trace, /stats and /export."""

import json
from collections.abc import AsyncIterator
from dataclasses import replace

from bot.commands.desk import Caller, Desk, Pressed, Said, number, own_run
from bot.views import stats as stats_view
from bot.views import trace
from bot.views.screen import Screen
from bot.views.words import brief
from core.export import FORMATS, exported
from core.messages import Json
from core.ports import RunRecord
from core.threads import in_thread
from core.trajectory import Trajectory
from storage.history import Among
from storage.store import SqliteStore

MAX_MEGABYTES = 45  # Telegram takes 50
RUNS_AT_ONCE = 200


async def show_trace(desk: Desk, caller: Caller, said: Said) -> Screen:
    words = said.text.lower().split()
    given = " ".join(word for word in words if word != "html")
    if given or said.replied_run:
        record = await own_run(desk, caller, number(given) if given else said.replied_run)
        missing = caller.t("reply.no_such_run", run=brief(given, 20) or said.replied_run)
    else:
        latest = await desk.store.history.find(Among(caller.chat, caller.reviews), 1)
        record, missing = next(iter(latest), None), caller.t("list.no_runs")
    if record is None:
        return Screen.of(missing)
    return await _as_html(desk, caller, record) if "html" in words else await _page(desk, caller, record, 1)


async def press_trace(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    return Pressed(send=await _page(desk, caller, record, 1))


async def press_trace_page(desk: Desk, caller: Caller, record: RunRecord, page: str) -> Pressed:
    return Pressed(replace=await _page(desk, caller, record, number(page) or 1))


async def press_trace_html(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    return Pressed(send=await _as_html(desk, caller, record))


async def stats(desk: Desk, caller: Caller, said: Said) -> Screen:
    totals = await desk.store.stats(Among(caller.chat, caller.reviews))
    screen, picture = stats_view.summary(totals, caller.t), await stats_view.chart(totals, caller.t)
    return (
        replace(screen, files=(await desk.store.files.keep(caller.holder, "stats.png", picture),))
        if picture
        else screen
    )


async def export(desk: Desk, caller: Caller, said: Said) -> Screen:
    words = set(said.text.lower().split())
    if not caller.rules_the_chat:
        return Screen.of(caller.t("reply.owner_only"))
    if not words <= {*FORMATS, "good"} or words >= set(FORMATS):
        return Screen.of(caller.t("export.usage"))
    form, data, count = "chat" if "chat" in words else "events", bytearray(), 0
    async for line in export_lines(desk.store, caller.chat, form, "good" in words):
        data += json.dumps(line, ensure_ascii=False).encode() + b"\n"
        count += 1
        if len(data) > MAX_MEGABYTES * 2**20:
            return Screen.of(caller.t("export.too_large", megabytes=MAX_MEGABYTES))
    if not count:
        return Screen.of(caller.t("export.nothing"))
    file = await desk.store.files.keep(caller.holder, f"thrice-{form}.jsonl", bytes(data))
    return replace(Screen.of(caller.t("export.done", count=count), "\n", caller.t("export.usage")), files=(file,))


async def export_lines(store: SqliteStore, chat: str | None, form: str, good_only: bool) -> AsyncIterator[Json]:
    after = 0
    while records := await store.history.finished_after(chat, after, RUNS_AT_ONCE):
        for record in records:
            if line := exported(Trajectory(record, await store.runs.events(record.id)), form, good_only):
                yield line
        after = records[-1].id


async def _page(desk: Desk, caller: Caller, record: RunRecord, page: int) -> Screen:
    return await in_thread(trace.page, await desk.engine.trajectory(record), page, caller.t)


async def _as_html(desk: Desk, caller: Caller, record: RunRecord) -> Screen:
    page = (await in_thread(trace.html, await desk.engine.trajectory(record), caller.t)).encode()
    if len(page) > MAX_MEGABYTES * 2**20:
        return Screen.of(caller.t("export.large_trace", run=record.id))
    return Screen((), files=(await desk.store.files.keep(caller.holder, f"run-{record.id}.html", page, record.id),))
