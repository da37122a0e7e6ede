"""`thrice chat`: the assistant in a terminal, or on a pipe."""

import sys
from collections.abc import AsyncIterator

from bot.app import has_model, open_data, open_engine
from bot.commands.desk import Desk
from bot.settings import Settings
from bot.terminal.display import Display, printable
from bot.terminal.seat import CHAT, Seat
from core.threads import in_thread


async def chat(settings: Settings) -> None:
    display = Display()
    async with open_data(settings) as store, open_engine(settings, store, display, "chat") as engine:
        seat = Seat(Desk(settings, store, engine), display)
        t = (await seat.caller()).t
        display.remark(t("terminal.welcome"))
        if not settings.telegram_bot_token.get_secret_value():
            display.remark(t("terminal.connect"))
        if not has_model(settings):
            display.remark(t("problem.no_model"))
        await engine.ready()
        engine.resume(await store.runs.take_over(engine.worker))
        interactive = sys.stdin.isatty() and sys.stdout.isatty()
        async for line in _typed_lines(display) if interactive else piped_lines():
            if line in ("/quit", "/exit"):
                break
            if not interactive and line != "/stop":  # a script's next line may depend on this run
                await engine.idle(CHAT)
            await seat.enter(line)
        await engine.idle(CHAT)


async def piped_lines() -> AsyncIterator[str]:
    # Unbuffered: a thread that is blocked in a buffered read aborts the interpreter at exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:  # noqa: ASYNC230
        while line := await in_thread(stream.readline):
            yield line.decode("utf-8-sig", "replace").strip()


async def _typed_lines(display: Display) -> AsyncIterator[str]:
    """The prompt stays below the run's steps, with the end of the answer being written on its right."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.patch_stdout import patch_stdout

    def draft() -> str:
        return printable(" ".join(display.draft[-36:].split()))

    session: PromptSession[str] = PromptSession("› ", rprompt=draft, refresh_interval=0.3)
    with patch_stdout(raw=True):
        while True:
            try:
                yield (await session.prompt_async()).strip()
            except KeyboardInterrupt:
                yield "/stop"
            except EOFError:
                return
