"""/forget all."""

import time

from bot.commands.desk import Caller, Desk, Pressed, number
from bot.views.screen import Button, Screen

CONFIRM_WITHIN = 600  # seconds


def confirmation(caller: Caller) -> Screen:
    if not caller.rules_the_chat:
        return Screen.of(caller.t("reply.owner_only"))
    choices = [Button(caller.t(f"erase.{choice}"), f"erase:{time.time():.0f}:{choice}") for choice in ("yes", "no")]
    return Screen.of(caller.t("erase.confirm"), buttons=[choices])


async def press(desk: Desk, caller: Caller, asked: str, choice: str) -> Pressed:
    if not caller.rules_the_chat:
        return Pressed(caller.t("reply.owner_only"))
    if choice != "yes":
        return Pressed(replace=Screen.of(caller.t("erase.kept")))
    if time.time() - (number(asked) or 0) > CONFIRM_WITHIN:
        return Pressed(replace=Screen.of(caller.t("erase.expired")))
    await desk.engine.stop_all(caller.chat)
    await desk.store.erasure.forget(caller.chat)
    return Pressed(replace=Screen.of(caller.t("erase.done")))
