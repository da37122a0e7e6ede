"""The commands for setting Thrice up and looking after it. Each imports what it needs."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from bot.settings import Settings

Run = Callable[[Callable[["Settings"], Awaitable[int | None]]], NoReturn]


def register(app: typer.Typer, run: Run) -> None:
    @app.command()
    def init() -> None:
        """Write .env by asking, and check the answers."""
        from bot.setup.init import init

        raise typer.Exit(init())  # not through `run`, which refuses the bad settings that this can mend

    @app.command()
    def doctor() -> None:
        """Check the key, URL, model, network, token and data."""
        from bot.setup.doctor import doctor

        run(doctor)

    @app.command()
    def backup(path: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
        """Copy the data to a folder that serves as a DATA_DIR."""
        from bot.setup.backup import backup

        run(lambda settings: backup(settings, path))

    @app.command()
    def health() -> None:
        """Exit with 0 if the bot has heard from Telegram lately."""
        from bot.setup.health import health

        run(health)
