"""Sending one letter, and what each of Telegram's refusals means for it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from telegram import InputFile
from telegram.error import BadRequest, ChatMigrated, Forbidden

from bot.telegram.client import Client
from bot.telegram.disk import until_stored
from core.support.threads import in_thread
from storage.store import SqliteStore
from storage.tables.outbox import OutgoingMessage

log = logging.getLogger(__name__)

SHUT_OUT = ("chat not found", "not enough rights")


async def deliver(
    client: Client,
    store: SqliteStore,
    letter: OutgoingMessage,
    on_shut_out: Callable[[OutgoingMessage], Awaitable[None]],
) -> None:
    """Settle the letter in the outbox, or amend it for another try. Passing errors are raised."""
    try:
        address = await store.chats.address(letter.chat)
        message = await (
            _send_file(client, store, letter, address) if "file" in letter.payload else _send(client, letter, address)
        )
    except FileNotFoundError:
        log.warning("A file for chat %s was deleted before it could be sent", letter.chat)
        await store.outbox.abandon(letter)
    except ChatMigrated as moved:
        await follow_upgrade(store, letter.chat, str(moved.new_chat_id))
    except (Forbidden, BadRequest) as error:
        reason = str(error).lower()
        if isinstance(error, Forbidden) or any(words in reason for words in SHUT_OUT):
            log.warning("Chat %s cannot be written to (%s). Its mail is held until it writes.", letter.chat, error)
            await on_shut_out(letter)
            await store.outbox.abandon(letter, hold=letter.kind == "message")
        elif "not modified" in reason:
            await store.outbox.sent(letter, letter.message)
        elif simpler := _simplified(letter, reason):
            log.info("Telegram refused a message for chat %s (%s); sending it more plainly", letter.chat, error)
            await store.outbox.amend(simpler)
        else:
            log.warning("Telegram refused a %s for chat %s for good: %s", letter.kind, letter.chat, error)
            await store.outbox.abandon(letter)
    else:
        await until_stored(partial(store.outbox.sent, letter, message))  # or each new try would send it again


async def follow_upgrade(store: SqliteStore, chat: str, address: str) -> None:
    if await store.chats.move(chat, address):
        log.warning("Group %s is now supergroup %s; its runs, lessons and access go with it.", chat, address)


async def _send(client: Client, letter: OutgoingMessage, address: str) -> int:
    payload = letter.payload
    content = {
        "chat_id": int(address),
        "text": payload["text"],
        "entities": payload["entities"] or None,
        "reply_markup": {"inline_keyboard": payload["keyboard"]} if payload["keyboard"] else None,
        "link_preview_options": {"is_disabled": True},  # a preview would fetch whatever address a model wrote
    }
    if letter.message:
        await client.call("editMessageText", message_id=letter.message, **content)
        return letter.message
    reply = payload["reply_to"] and {"message_id": payload["reply_to"], "allow_sending_without_reply": True}
    sent = await client.call(
        "sendMessage",
        message_thread_id=letter.topic or None,
        reply_parameters=reply,
        disable_notification=letter.kind != "message" or None,
        **content,
    )
    return int(sent["message_id"])


async def _send_file(client: Client, store: SqliteStore, letter: OutgoingMessage, address: str) -> int:
    file = await store.files.get(letter.payload["file"])
    if file is None:
        raise FileNotFoundError
    kind, content = "photo" if letter.payload["photo"] else "document", await in_thread(file.path.read_bytes)
    sent = await client.call(
        f"send{kind.title()}",
        chat_id=int(address),
        message_thread_id=letter.topic or None,
        disable_notification=True,
        **{kind: InputFile(content, file.name)},
    )
    return int(sent["message_id"])


def _simplified(letter: OutgoingMessage, reason: str) -> OutgoingMessage | None:
    """The letter without whatever may have been refused. A card that was deleted stays deleted."""
    if letter.message and "entit" not in reason:
        return replace(letter, message=None) if letter.kind == "message" else None
    if letter.topic and ("thread" in reason or "topic" in reason):
        return replace(letter, topic=0)
    for name in ("reply_to", "entities") if "repl" in reason else ("entities", "reply_to", "keyboard", "photo"):
        if letter.payload.get(name):
            return replace(letter, payload={**letter.payload, name: None})
    return None
