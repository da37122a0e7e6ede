"""What a message's files mean for its text: whether the request starts, waits for words, or is held back."""

import time
from dataclasses import dataclass, field

from bot.commands import runs
from bot.commands.desk import Caller, Desk, Said
from bot.commands.dispatch import parse_command
from bot.commands.waits import seen_waits
from bot.telegram.bundles import is_request
from bot.telegram.client import Client
from bot.telegram.messages import Incoming, Sender
from bot.telegram.uploads import fetch
from bot.views.screen import Screen

MAX_UPLOADS = 20  # in one request
HELD_FOR = 3600  # seconds for which a reason to hold requests back is remembered


@dataclass
class Reception:
    desk: Desk
    client: Client
    _held: dict[Sender, float] = field(default_factory=dict)

    def hold(self, sender: Sender) -> None:
        """The sender's requests that have arrived and are still in line will not be started."""
        now = time.time()
        self._held = {**{one: at for one, at in self._held.items() if now - at < HELD_FOR}, sender: now}

    async def admit(self, caller: Caller, said: Said, message: Incoming) -> tuple[Said | None, list[Screen]]:
        """The message with its files and voice read, or None if nothing is left to act on; and notes on those."""
        t, notes = caller.t, list[Screen]()
        uploads = [upload for upload in message.uploads if is_request(message) or not upload.replied]
        if len(uploads) > MAX_UPLOADS:
            return None, [Screen.of(t("file.too_many_at_once", count=MAX_UPLOADS))]
        if uploads:
            if await self.desk.store.runs.by_origin(str(caller.origin)):
                return None, []  # handled again after a crash: reading the files anew would pull them from its run
            fetched = await fetch(self.desk, self.client, caller, said, uploads)
            said, notes = fetched.said, fetched.notes
            if fetched.refused:
                self.hold(message.sender)
            elif is_request(message) and (restart := await self._awaiting_run(caller, said)):
                return None, [*notes, *filter(None, [await runs.again_with(self.desk, caller, restart, said)])]
            elif not (fetched.speaks or _asks(said)):
                return None, [*notes[:-1], Screen.of(*notes[-1].spans, f"\n\n{t('file.what_next')}" * bool(said.files))]
        if await self._is_held(caller, message):
            return None, [*notes, *[Screen.of(t("file.not_started"))] * bool(said.text or not notes)]
        return said, notes

    async def _is_held(self, caller: Caller, message: Incoming) -> bool:
        held = self._held.get(message.sender)
        return bool(held and is_request(message) and await self.desk.store.inbox.received(str(caller.origin)) <= held)

    async def _awaiting_run(self, caller: Caller, said: Said) -> int | None:
        """The run whose question these files answer."""
        answers = said.files and not parse_command(said.text)
        return next((wait.run for wait in await seen_waits(self.desk, caller, ("question",)) if answers), None)


def _asks(said: Said) -> bool:
    command = parse_command(said.text)
    return bool(said.text and (not command or command.text or said.files))
