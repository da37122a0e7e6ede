"""The one way out: stored first, then sent in order within each chat, answers ahead of progress."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from telegram.error import InvalidToken, RetryAfter, TelegramError

from bot.telegram.client import Client, seconds_to_wait
from bot.telegram.outbound.formatting import Part, render
from bot.telegram.outbound.rate_limits import RateLimiter
from bot.telegram.outbound.sender import deliver
from bot.views.chat_message import ChatMessage
from core.runtime.log_context import current_run
from core.support.retry import backoff
from core.support.threads import in_thread
from storage.store import SqliteStore
from storage.tables.outbox import Kind, OutgoingMessage

log = logging.getLogger(__name__)

MAX_BACKLOG = 8  # letters due in a chat, beyond which step messages are dropped and new cards go last
MERGED_STEPS = 2000  # characters, which fit a message even if each takes two UTF-16 units
MAX_PAUSE = 60  # seconds between tries while Telegram cannot be reached
CLOSING_SECONDS = 2

Signal = Callable[[], Awaitable[object]]
Notice = tuple[str, int, str]  # chat, topic and text


class Outbox:
    def __init__(self, client: Client, store: SqliteStore) -> None:
        self.pacer = RateLimiter()
        self._client, self._store = client, store
        self._senders: dict[str, asyncio.Task[None]] = {}
        self._mail: dict[str, asyncio.Event] = {}
        self._signals: dict[str, Signal] = {}
        self._closing = False

    async def start(self) -> None:
        for chat, until in (await self._store.outbox.cooldowns()).items():
            self.pacer.cool(chat, until - time.time())
        for chat in await self._store.outbox.chats_with_backlog():
            self._wake(chat)

    async def post(
        self,
        key: str,
        chat: str,
        topic: int,
        screen: ChatMessage,
        *,
        kind: Kind = "message",
        run: int | None = None,
        reply_to: int | None = None,
        edit: int | None = None,
        if_refused: Notice | None = None,
    ) -> None:
        """Each part is a letter of its own, so a split answer goes on from the part that failed."""
        if kind == "step" and await self._is_crowded(chat):
            return
        parts = await in_thread(render, screen.spans) if len(screen.text) > 8000 else render(screen.spans)
        parts = parts or [Part("…", ())] * (not screen.files)  # a text of invisible characters must not become silence
        parts = parts[-1:] if edit else parts  # the buttons were on the last
        keyboard = [[{"text": b.label, "callback_data": b.action} for b in row] for row in screen.buttons]
        enclosed = ({"file": file.id, "photo": file.name.endswith(".png"), "if_refused": None} for file in screen.files)
        letters = [
            OutgoingMessage(f"{key}:file:{n}", chat, topic, kind, payload, run) for n, payload in enumerate(enclosed)
        ]
        for number, part in enumerate(parts):
            payload = {
                "text": part.text,
                "entities": part.entities,
                "keyboard": keyboard if number == len(parts) - 1 else None,
                "reply_to": reply_to if number == 0 else None,
                "if_refused": if_refused if number == 0 else None,
            }
            letters.append(OutgoingMessage(f"{key}:{number}", chat, topic, kind, payload, run, edit))
        try:
            await self._store.outbox.add(letters)
        finally:
            self._wake(chat)

    async def release(self, chat: str) -> None:
        """The chat has written, so what it refused before may get through now."""
        if await self._store.outbox.release(chat):
            self._wake(chat)

    def signal(self, chat: str, send: Signal | None) -> None:
        """A draft or "typing…". Only the latest is kept, it goes last, and its loss does not matter."""
        if send is None:
            self._signals.pop(chat, None)
            return
        self._signals[chat] = send
        if chat not in self._senders:
            self._wake(chat)

    async def close(self) -> None:
        """A message on its way gets a moment to arrive: cutting it off could send it twice."""
        self._closing = True
        senders = list(self._senders.values())
        for mail in self._mail.values():
            mail.set()
        if senders:
            await asyncio.wait(senders, timeout=CLOSING_SECONDS)
        for sender in senders:
            sender.cancel()
        await asyncio.gather(*senders, return_exceptions=True)

    def _wake(self, chat: str) -> None:
        self._mail.setdefault(chat, asyncio.Event()).set()
        if chat not in self._senders:
            self._senders[chat] = asyncio.create_task(self._serve(chat, self._mail[chat]))

    async def _serve(self, chat: str, mail: asyncio.Event) -> None:
        pauses = backoff(1, MAX_PAUSE)
        try:
            while not self._closing:
                mail.clear()
                try:
                    if not await self._send_next(chat, mail) and not mail.is_set():
                        return
                except InvalidToken:
                    return  # the poller reports it; the letters wait for a start with a good token
                except Exception as error:
                    pause = next(pauses)
                    log.warning("Sending to chat %s failed (%r); trying again in %d s", chat, error, pause)
                    await asyncio.sleep(pause)
                else:
                    pauses = backoff(1, MAX_PAUSE)
        finally:
            del self._senders[chat], self._mail[chat]

    async def _send_next(self, chat: str, mail: asyncio.Event) -> bool:
        """False when nothing is due."""
        crowded = await self._is_crowded(chat)
        letter = await self._store.outbox.next(chat, cards_last=crowded or self.pacer.is_busy)
        if letter is None and chat not in self._signals:
            return False
        if letter and await self._is_pointless(letter):
            await self._store.outbox.abandon(letter)
        elif letter and letter.kind == "step" and await self._store.outbox.merge_steps(letter, MERGED_STEPS):
            pass
        elif delay := self.pacer.delay(chat, urgent=_is_urgent(letter, crowded or self.pacer.is_busy)):
            with suppress(TimeoutError):
                await asyncio.wait_for(mail.wait(), delay)  # something more urgent may come meanwhile
        else:
            await self.pacer.take_turn(chat, is_message=letter is not None)
            await self._attempt(chat, letter)
        return True

    async def _is_crowded(self, chat: str) -> bool:
        return self.pacer.is_pressed(chat) or await self._store.outbox.backlog(chat) >= MAX_BACKLOG

    async def _is_pointless(self, letter: OutgoingMessage) -> bool:
        if letter.kind == "step":
            return self.pacer.is_pressed(letter.chat)
        return letter.kind == "card" and await self._store.outbox.is_late(letter)

    async def _attempt(self, chat: str, letter: OutgoingMessage | None) -> None:
        if self._closing:
            return
        current_run.set(letter.run if letter else None)
        try:
            if letter:
                await deliver(self._client, self._store, letter, self._refused)
            elif send := self._signals.pop(chat, None):
                await send()
        except RetryAfter as error:
            seconds = seconds_to_wait(error)
            log.warning("Telegram asks for %g s of quiet in chat %s; other chats go on", seconds, chat)
            self.pacer.cool(chat, seconds)
            await self._store.outbox.start_cooldown(chat, time.time() + seconds)
        except TelegramError:
            if letter:
                raise

    async def _refused(self, letter: OutgoingMessage) -> None:
        if notice := letter.payload["if_refused"]:
            chat, topic, text = notice
            await self.post(f"refused:{letter.key}", chat, topic, ChatMessage.of(text))


def _is_urgent(letter: OutgoingMessage | None, crowded: bool) -> bool:
    """A new card is, while the chat has room: it is the first sign of life, and its answer queues behind it."""
    return letter is not None and (letter.kind != "card" or not (letter.message or crowded))
