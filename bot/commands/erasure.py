"""/forget all: delete a chat's data, after a confirmation."""

import time

from bot.commands.context import AppContext, ButtonResult, Caller, parse_id
from bot.views.chat_message import Button, ChatMessage

CONFIRM_WITHIN = 600  # seconds


def confirmation(caller: Caller) -> ChatMessage:
    if not caller.manages_chat:
        return caller.reply("reply.owner_only")
    choices = [Button(caller.t(f"erase.{choice}"), f"erase:{time.time():.0f}:{choice}") for choice in ("yes", "no")]
    return ChatMessage.of(caller.t("erase.confirm"), buttons=[choices])


async def press(app: AppContext, caller: Caller, asked: str, choice: str) -> ButtonResult:
    if not caller.manages_chat:
        return ButtonResult(caller.t("reply.owner_only"))
    if choice != "yes":
        return ButtonResult(replace=caller.reply("erase.kept"))
    if time.time() - (parse_id(asked) or 0) > CONFIRM_WITHIN:
        return ButtonResult(replace=caller.reply("erase.expired"))
    await app.engine.stop_all(caller.chat)
    await app.store.erasure.forget(caller.chat)
    return ButtonResult(replace=caller.reply("erase.done"))
