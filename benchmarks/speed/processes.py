"""Starting what is measured, always apart from the fake servers."""

import asyncio
import json
import os
import resource
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.model import Model
from benchmarks.speed.report import Invalid, require
from benchmarks.speed.tasks import Task, write_tasks
from tests.command import PATIENCE, ROOT, Process
from tests.fakes.telegram import FakeTelegram

THRICE = (sys.executable, "-m", "bot")
TOOL_FILE = str(Path(__file__).with_name("tools.py"))


@dataclass(frozen=True)
class Ended:
    out: str
    err: str
    cpu: float  # user and system seconds, of all threads


def settings_for(model: Model, folder: Path) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": model.key,
        "MODEL": "scripted",
        "DATA_DIR": str(folder / "data"),
    }


def environment(settings: dict[str, str]) -> dict[str, str]:
    """Almost nothing is inherited, so that no real key, proxy or tracing setting takes part."""
    inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return {**inherited, "PYTHONPATH": str(ROOT), **settings}


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def finish(command: Sequence[str], settings: dict[str, str], folder: Path) -> Ended:
    """One at a time, because the system adds up the CPU time of all children."""
    before = _children_cpu()
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = await asyncio.create_subprocess_exec(
            *command, stdin=asyncio.subprocess.DEVNULL, stdout=out, stderr=err, env=environment(settings), cwd=folder
        )
        try:
            await child.wait()
        finally:
            if child.returncode is None:
                child.kill()
        out.seek(0)
        err.seek(0)
        ended = Ended(out.read().decode(), err.read().decode(errors="replace"), _children_cpu() - before)
    require(child.returncode == 0, f"{' '.join(command)} ended with {child.returncode}:\n{ended.err[-2000:]}")
    return ended


def eval_command(tasks: Sequence[Task], mode: str, folder: Path) -> list[str]:
    return [*THRICE, "eval", str(write_tasks(folder / "tasks.jsonl", tasks)), "--mode", mode, "--json"]


async def evaluate(model: Model, tasks: Sequence[Task], mode: str, folder: Path, **settings: str) -> Ended:
    ended = await finish(eval_command(tasks, mode, folder), settings_for(model, folder) | settings, folder)
    correct = json.loads(ended.out)["modes"][mode]["correct"]
    require(correct == len(tasks), f"{correct} of {len(tasks)} answers were right:\n{ended.err[-2000:]}")
    return ended


@asynccontextmanager
async def open_bot(model: Model, users: range, folder: Path) -> AsyncIterator[tuple[FakeTelegram, int]]:
    """`thrice run` with default settings, once it is listening, and its process id."""
    async with FakeTelegram(limits=True) as tg:
        settings = settings_for(model, folder) | {
            "TELEGRAM_API_URL": tg.url,
            "TELEGRAM_BOT_TOKEN": tg.token,
            "ALLOWED_USERS": ",".join(map(str, users)),
        }
        async with Process("run", environment=environment(settings), folder=folder) as bot:
            try:
                await tg.until(lambda: tg.commands and any(c.method == "getUpdates" for c in tg.calls), PATIENCE)
                await fall_quiet(tg, 1)
                yield tg, bot.child.pid
            except AssertionError as timeout:
                raise Invalid(f"{str(timeout)[:1000]}\n{bot.err[-2000:]}") from None


async def fall_quiet(tg: FakeTelegram, seconds: float) -> None:
    """Return when no card shows a run at work, and the bot has made no call for so long."""
    await tg.until(lambda: not any("Stop" in sent.buttons for sent in tg.messages()), PATIENCE)
    calls = None
    while calls != (calls := len(tg.calls)):  # noqa: ASYNC110
        await asyncio.sleep(seconds)
