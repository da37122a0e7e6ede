"""Sends one stored message, and handles each of Telegram's errors."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from telegram import InputFile
from telegram.error import BadRequest, ChatMigrated, Forbidden

from bot.telegram.client import Client
from bot.telegram.disk_retry import until_stored
from core.support.threads import in_thread
from storage.store import SqliteStore
from storage.tables.outbox import OutgoingMessage

log = logging.getLogger(__name__)

NO_ACCESS = ("chat not found", "not enough rights")


async def deliver(
    client: Client,
    store: SqliteStore,
    outgoing: OutgoingMessage,
    on_no_access: Callable[[OutgoingMessage], Awaitable[None]],
) -> None:
    """Send a message and record it as sent or abandoned, or simplify it for another try. Raises temporary errors."""
    try:
        address = await store.chats.address(outgoing.chat)
        if "file" in outgoing.payload:
            message = await _send_file(client, store, outgoing, address)
        else:
            message = await _send(client, outgoing, address)
    except FileNotFoundError:
        log.warning("A file for chat %s was deleted before it could be sent", outgoing.chat)
        await store.outbox.abandon(outgoing)
    except ChatMigrated as moved:
        await follow_upgrade(store, outgoing.chat, str(moved.new_chat_id))
    except (Forbidden, BadRequest) as error:
        reason = str(error).lower()
        if isinstance(error, Forbidden) or any(words in reason for words in NO_ACCESS):
            log.warning(
                "Chat %s cannot be written to (%s). Its messages are held until it writes.", outgoing.chat, error
            )
            await on_no_access(outgoing)
            await store.outbox.abandon(outgoing, hold=outgoing.kind == "message")
        elif "not modified" in reason:
            await store.outbox.sent(outgoing, outgoing.message)
        elif simpler := _simplified(outgoing, reason):
            log.info("Telegram refused a message for chat %s (%s); sending it more plainly", outgoing.chat, error)
            await store.outbox.amend(simpler)
        else:
            log.warning("Telegram refused a %s for chat %s for good: %s", outgoing.kind, outgoing.chat, error)
            await store.outbox.abandon(outgoing)
    else:
        await until_stored(partial(store.outbox.sent, outgoing, message))  # or each new try would send it again


async def follow_upgrade(store: SqliteStore, chat: str, address: str) -> None:
    if await store.chats.move(chat, address):
        log.warning("Group %s is now supergroup %s; its runs, lessons and access go with it.", chat, address)


async def _send(client: Client, outgoing: OutgoingMessage, address: str) -> int:
    payload = outgoing.payload
    content = {
        "chat_id": int(address),
        "text": payload["text"],
        "entities": payload["entities"] or None,
        "reply_markup": {"inline_keyboard": payload["keyboard"]} if payload["keyboard"] else None,
        "link_preview_options": {"is_disabled": True},  # a preview would fetch whatever address a model wrote
    }
    if outgoing.message:
        await client.call("editMessageText", message_id=outgoing.message, **content)
        return outgoing.message
    reply = payload["reply_to"] and {"message_id": payload["reply_to"], "allow_sending_without_reply": True}
    sent = await client.call(
        "sendMessage",
        message_thread_id=outgoing.topic or None,
        reply_parameters=reply,
        disable_notification=outgoing.kind != "message" or None,
        **content,
    )
    return int(sent["message_id"])


async def _send_file(client: Client, store: SqliteStore, outgoing: OutgoingMessage, address: str) -> int:
    file = await store.files.get(outgoing.payload["file"])
    if file is None:
        raise FileNotFoundError
    kind, content = "photo" if outgoing.payload["photo"] else "document", await in_thread(file.path.read_bytes)
    sent = await client.call(
        f"send{kind.title()}",
        chat_id=int(address),
        message_thread_id=outgoing.topic or None,
        disable_notification=True,
        **{kind: InputFile(content, file.name)},
    )
    return int(sent["message_id"])


def _simplified(outgoing: OutgoingMessage, reason: str) -> OutgoingMessage | None:
    """Return the message without the part that Telegram may have refused. A card that was deleted stays deleted."""
    if outgoing.message and "entit" not in reason:
        return replace(outgoing, message=None) if outgoing.kind == "message" else None
    if outgoing.topic and ("thread" in reason or "topic" in reason):
        return replace(outgoing, topic=0)
    for name in ("reply_to", "entities") if "repl" in reason else ("entities", "reply_to", "keyboard", "photo"):
        if outgoing.payload.get(name):
            return replace(outgoing, payload={**outgoing.payload, name: None})
    return None
