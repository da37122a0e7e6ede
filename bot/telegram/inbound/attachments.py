"""What a message's files mean for its text: whether the request starts, waits for words, or is held back."""

import time
from dataclasses import dataclass, field

from bot.commands import runs
from bot.commands.context import AppContext, Caller, UserMessage
from bot.commands.dispatch import parse_command
from bot.commands.waits import seen_waits
from bot.telegram.client import Client
from bot.telegram.inbound.grouping import is_request
from bot.telegram.inbound.messages import Incoming, Sender
from bot.telegram.inbound.uploads import fetch
from bot.views.chat_message import ChatMessage

MAX_UPLOADS = 20  # in one request
HELD_FOR = 3600  # seconds for which a reason to hold requests back is remembered


@dataclass
class Attachments:
    app: AppContext
    client: Client
    _held: dict[Sender, float] = field(default_factory=dict)

    def hold(self, sender: Sender) -> None:
        """The sender's requests that have arrived and are still in line will not be started."""
        now = time.time()
        self._held = {**{one: at for one, at in self._held.items() if now - at < HELD_FOR}, sender: now}

    async def admit(
        self, caller: Caller, said: UserMessage, message: Incoming
    ) -> tuple[UserMessage | None, list[ChatMessage]]:
        """The message with its files and voice read, or None if nothing is left to act on; and notes on those."""
        t, notes = caller.t, list[ChatMessage]()
        uploads = [upload for upload in message.uploads if is_request(message) or not upload.replied]
        if len(uploads) > MAX_UPLOADS:
            return None, [ChatMessage.of(t("file.too_many_at_once", count=MAX_UPLOADS))]
        if uploads:
            if await self.app.store.runs.by_origin(str(caller.origin)):
                return None, []  # handled again after a crash: reading the files anew would pull them from its run
            fetched = await fetch(self.app, self.client, caller, said, uploads)
            said, notes = fetched.said, fetched.notes
            if fetched.refused:
                self.hold(message.sender)
            elif is_request(message) and (restart := await self._awaiting_run(caller, said)):
                return None, [*notes, *filter(None, [await runs.again_with(self.app, caller, restart, said)])]
            elif not (fetched.speaks or _asks(said)):
                return None, [
                    *notes[:-1],
                    ChatMessage.of(*notes[-1].spans, f"\n\n{t('file.what_next')}" * bool(said.files)),
                ]
        if await self._is_held(caller, message):
            return None, [*notes, *[ChatMessage.of(t("file.not_started"))] * bool(said.text or not notes)]
        return said, notes

    async def _is_held(self, caller: Caller, message: Incoming) -> bool:
        held = self._held.get(message.sender)
        return bool(held and is_request(message) and await self.app.store.inbox.received(str(caller.origin)) <= held)

    async def _awaiting_run(self, caller: Caller, said: UserMessage) -> int | None:
        """The run whose question these files answer."""
        answers = said.files and not parse_command(said.text)
        return next((wait.run for wait in await seen_waits(self.app, caller, ("question",)) if answers), None)


def _asks(said: UserMessage) -> bool:
    command = parse_command(said.text)
    return bool(said.text and (not command or command.text or said.files))
