"""Commands that only print: stored runs, lessons and totals of all chats, and routes."""

from dataclasses import asdict
from pathlib import Path

from bot.app import open_data
from bot.commands.review import export_lines
from bot.owner_files import BadFile, read_json_lines
from bot.settings import Settings, SettingsError
from bot.terminal.display import Display, json_line, printable
from bot.views import lists, trace
from bot.views import stats as stats_view
from bot.views.translator import Translator
from core.domain.trajectory import Trajectory
from core.review.export import as_events
from core.routing import route
from core.support.threads import in_thread
from storage.search.history import RunFilter


async def history(
    settings: Settings, limit: int, words: str = "", mode: str | None = None, done: bool | None = None
) -> None:
    t = Translator(settings.terminal_language)
    async with open_data(settings) as store:
        records = await store.history.find(RunFilter(mode=mode, succeeded=done, words=words), limit)
    lines = (
        f"{lists.run_summary(r, settings.timezone, t)} · {r.request.chat} · {lists.request_line(r)}" for r in records
    )
    print(printable("\n".join(lines)) or t("list.no_runs"))


async def lessons(settings: Settings, limit: int) -> None:
    t = Translator(settings.terminal_language)
    async with open_data(settings) as store:
        found = await store.lessons.recent(None, limit)
    print(printable("\n".join(f"{lists.lesson_line(one, t)} · {one.chat}" for one in found)) or t("list.no_lessons"))


async def show_trace(settings: Settings, run: int | None, as_json: bool, as_html: bool = False) -> None:
    t = Translator(settings.terminal_language)
    async with open_data(settings) as store:
        record = await store.runs.get(run) if run else next(iter(await store.history.find(RunFilter(), 1)), None)
        if record is None:
            raise SettingsError(t("terminal.no_such_run", run=run) if run else t("list.no_runs"))
        trajectory = Trajectory(record, await store.runs.events(record.id))
    if as_json:
        print(json_line(as_events(trajectory)))
    elif as_html:
        print(printable(trace.html(trajectory, t)))
    else:
        Display().show(trace.whole(trajectory, t))


async def stats(settings: Settings, as_json: bool, picture: Path | None) -> None:
    t = Translator(settings.terminal_language)
    async with open_data(settings) as store:
        totals = await store.stats(RunFilter())
    if as_json:
        print(json_line(asdict(totals)))
    else:
        Display().show(stats_view.summary(totals, t))
        print("", *stats_view.bars(totals), sep="\n")
    if picture and (drawn := await stats_view.chart(totals, t)):
        try:
            await in_thread(picture.write_bytes, drawn)
        except OSError as error:
            raise BadFile(f"{picture}: {error.strerror}") from None


async def export(settings: Settings, form: str, good_only: bool) -> None:
    async with open_data(settings) as store:
        async for line in export_lines(store, None, form, good_only):
            print(json_line(line))


async def routes(settings: Settings, path: Path) -> None:
    t = Translator(settings.terminal_language)
    for row in read_json_lines(path, ["text"], allow_blank=True):
        chosen = route(row["text"])
        print(json_line({"mode": chosen.mode, "reason": t.reason(chosen.reason)}))
