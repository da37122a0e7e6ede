"""Showing screens and runs in a terminal."""

import json
import re
import sys
from collections.abc import Callable
from typing import TextIO

from rich.console import Console
from rich.text import Text

from bot.commands.run_result import ending
from bot.views import waits
from bot.views.chat_message import Button, ChatMessage
from bot.views.progress import announcement, totals
from bot.views.translator import Translator
from core.domain.events import Asked, Event
from core.domain.trajectory import Trajectory
from storage.store import SqliteStore

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
STYLES = {"bold": "bold", "italic": "italic", "code": "cyan", "pre": "cyan", "fold": "dim"}


def printable(text: str) -> str:
    """Escape sequences in a model's or a page's text must not drive the terminal."""
    return CONTROLS.sub("�", text.replace("\r\n", "\n"))


def json_line(value: object) -> str:
    """Chinese stays readable. Control characters are escaped, those that JSON would allow as well."""
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


class Display:
    """Buttons are numbered, and those of the latest screen can be pressed."""

    def __init__(self, stream: Callable[[], TextIO] = lambda: sys.stdout, store: SqliteStore | None = None) -> None:
        self._store = store
        self._stream = stream  # the chat's prompt swaps the stream while it is shown
        self.buttons: list[Button] = []
        self.draft = ""

    def show(self, screen: ChatMessage) -> None:
        for file in screen.files:
            self._print(Text(printable(f"📎 {file.path}")))
        self._print(Text.assemble(*((printable(span.text), STYLES.get(span.style, "")) for span in screen.spans)))
        if screen.buttons:
            self.buttons = [button for row in screen.buttons for button in row]
            self.remark("  ".join(f"[/{n} {button.label}]" for n, button in enumerate(self.buttons, 1)))

    def remark(self, text: str) -> None:
        self._print(Text(printable(text), "dim"))

    def preview(self, trajectory: Trajectory, text: str) -> None:
        self.draft = text

    async def progress(self, trajectory: Trajectory, event: Event) -> None:
        self.draft, request = "", trajectory.record.request
        if request.progress != "quiet" and (line := announcement(trajectory, event, Translator(request.language))):
            self.remark(line)

    async def ask(self, trajectory: Trajectory, asked: Asked) -> None:
        self.show(waits.prompt(trajectory, asked, Translator(trajectory.record.request.language)))

    async def conclude(self, trajectory: Trajectory) -> None:
        t = Translator(trajectory.record.request.language)
        self.remark(totals(trajectory, t))
        if self._store and (shown := await ending(self._store, trajectory)):
            self.show(shown[1])

    def _print(self, text: Text) -> None:
        if (stream := self._stream()).isatty():
            Console(file=stream, soft_wrap=True).print(text)
        else:
            print(text.plain, file=stream, flush=True)
