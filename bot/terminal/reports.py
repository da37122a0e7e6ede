"""Commands that only print: stored runs and lessons of all chats, and routes."""

from dataclasses import asdict
from pathlib import Path

from bot.app import open_data
from bot.settings import Settings, SettingsError
from bot.terminal.display import Display, json_line, printable
from bot.textfiles import read_json_lines
from bot.views import lists, trace
from bot.views.words import Words
from core.router import route
from core.trajectory import Trajectory


async def history(settings: Settings, limit: int) -> None:
    t = Words(settings.terminal_language)
    async with open_data(settings) as store:
        records = await store.runs.recent(None, None, limit)
    lines = (
        f"{lists.run_summary(r, settings.timezone, t)} · {r.request.chat} · {lists.request_line(r)}" for r in records
    )
    print(printable("\n".join(lines)) or t("list.no_runs"))


async def lessons(settings: Settings, limit: int) -> None:
    t = Words(settings.terminal_language)
    async with open_data(settings) as store:
        found = await store.lessons.recent(None, limit)
    print(printable("\n".join(f"{lists.lesson_line(one, t)} · {one.chat}" for one in found)) or t("list.no_lessons"))


async def show_trace(settings: Settings, run: int | None, as_json: bool) -> None:
    t = Words(settings.terminal_language)
    async with open_data(settings) as store:
        record = await store.runs.get(run) if run else next(iter(await store.runs.recent(None, None, 1)), None)
        if record is None:
            raise SettingsError(t("terminal.no_such_run", run=run) if run else t("list.no_runs"))
        trajectory = Trajectory(record, await store.runs.events(record.id))
    if as_json:
        facts = {name: getattr(record, name) for name in ("status", "mode", "stop_reason", "created", "rating")}
        events = [asdict(event) for event in trajectory.events]
        print(json_line({"run": record.id, **facts, "request": asdict(record.request), "events": events}))
    else:
        Display().show(trace.whole(trajectory, t))


async def routes(settings: Settings, path: Path) -> None:
    t = Words(settings.terminal_language)
    for row in read_json_lines(path, ["text"], allow_blank=True):
        chosen = route(row["text"])
        print(json_line({"mode": chosen.mode, "reason": t.reason(chosen.reason)}))
