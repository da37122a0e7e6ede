"""From stored updates to commands. An update stays in the inbox until all that it causes is stored too."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from bot.commands.dispatch import parse_command
from bot.telegram.disk import until_stored
from bot.telegram.inbound.grouping import COMMENT_SECONDS, MessageGroup, is_request
from bot.telegram.inbound.handlers import Handlers
from bot.telegram.inbound.messages import Sender, merge, read_message, read_sender
from core.domain.messages import Json
from storage.tables.inbox import InboxTable

log = logging.getLogger(__name__)

Entry = tuple[str, Json]  # an update under its name in the inbox
Handler = Callable[[], Awaitable[None]]
SLOW_COMMANDS = ("stats", "export")
MESSAGE_KINDS = ("message", "edited_message")


class UpdateQueue:
    def __init__(self, inbox: InboxTable, handlers: Handlers) -> None:
        self._inbox, self._handlers = inbox, handlers
        self._batches: asyncio.Queue[Sequence[Entry]] = asyncio.Queue()
        self._bundles: dict[Sender, MessageGroup] = {}
        self._lanes: dict[Sender, asyncio.Task[None]] = {}  # the last in line of each sender with a file under way
        self._tasks = asyncio.TaskGroup()

    def receive(self, entries: Sequence[Entry]) -> None:
        self._batches.put_nowait(entries)

    async def work(self) -> None:
        """One update at a time keeps their order. Nothing here waits for a model or the network, so /stop is prompt."""
        async with self._tasks:
            while True:
                due = min((bundle.due - time.monotonic() for bundle in self._bundles.values()), default=None)
                try:
                    async with asyncio.timeout(due):
                        entries = await self._batches.get()
                except TimeoutError:
                    entries = ()
                for name, update in entries:
                    await self._take(name, update)
                await self._release_due()

    async def _take(self, name: str, update: Json) -> None:
        """Commands, edits and presses release the requests held before them, and so never overtake one."""
        try:
            message, edit = (read_message(update[kind]) if kind in update else None for kind in MESSAGE_KINDS)
            query = update.get("callback_query", {})
            eraser = (
                read_sender(query["message"], query["from"]) if query.get("data", "").startswith("erase:") else None
            )
        except (LookupError, TypeError, AttributeError):
            log.exception("Update %s cannot be read", name)
            update, message, edit, eraser = {}, None, None, None
        if message is None:
            await self._release_due(including=edit.sender if edit else None, early=COMMENT_SECONDS)
            handler = partial(self._handlers.other, name, update)
            # A file that is being read or made would be stored after the erasure.
            if eraser and (ahead := [last for one, last in self._lanes.items() if one.address == eraser.address]):
                self._lanes[eraser] = self._tasks.create_task(self._after(ahead, [name], handler))
            else:
                await self._in_turn(edit.sender if edit else None, [name], handler)
            return
        if message.sender in self._bundles and not self._bundles[message.sender].takes(message):
            await self._release_due(including=message.sender, early=COMMENT_SECONDS)
        elif not is_request(message):
            await self._release_due(early=COMMENT_SECONDS)
        bundle = self._bundles.setdefault(message.sender, MessageGroup())
        bundle.names.append(name)
        bundle.parts.append(message)
        bundle.arrived = time.monotonic()

    async def _release_due(self, including: Sender | None = None, early: float = 0) -> None:
        now = time.monotonic() + early
        for sender in [sender for sender, bundle in self._bundles.items() if bundle.due <= now or sender == including]:
            bundle = self._bundles.pop(sender)
            message = merge(bundle.parts)
            name = command.name if (command := parse_command(message.text)) else ""
            handler = partial(self._handlers.message, bundle.names[0], message)
            slow = name in SLOW_COMMANDS or bool(message.uploads)
            if name == "stop" and sender in self._lanes:
                self._handlers.reception.hold(sender)
            await self._in_turn(None if name == "stop" else sender, bundle.names, handler, slow=slow)

    async def _in_turn(self, sender: Sender | None, names: list[str], handler: Handler, *, slow: bool = False) -> None:
        """A file takes time to fetch, read or make. Its sender's later messages wait for it, and nobody else does."""
        if sender is None or not (slow or sender in self._lanes):
            await self._handle(names, handler)
            return
        ahead = [self._lanes[sender]] if sender in self._lanes else []
        self._lanes[sender] = self._tasks.create_task(self._after(ahead, names, handler))

    async def _after(self, ahead: Sequence[asyncio.Task[None]], names: list[str], handler: Handler) -> None:
        await asyncio.gather(*ahead)
        await self._handle(names, handler)
        self._lanes = {sender: last for sender, last in self._lanes.items() if last is not asyncio.current_task()}

    async def _handle(self, names: list[str], handler: Handler) -> None:
        """Handlers are safe to repeat. A fault of our own costs the one update; a fault of the disk costs none."""

        async def attempt() -> None:
            try:
                await handler()
            except sqlite3.OperationalError:
                raise
            except Exception:
                log.exception("Update %s failed", names[0])

        await until_stored(attempt)
        await until_stored(partial(self._inbox.handled, names))
