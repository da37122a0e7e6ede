"""/invite and /revoke."""

from bot.commands.desk import Caller, Desk, Said
from bot.views.screen import Button, Screen
from bot.views.words import brief

MAX_BUTTONS = 50


async def invite(desk: Desk, caller: Caller, said: Said) -> Screen:
    if refusal := _refusal(caller):
        return refusal
    code = await desk.store.people.invite("colleague")
    return Screen.of(caller.t("reply.invitation", link=desk.start_link.format(code=code)))


async def revoke(desk: Desk, caller: Caller, said: Said) -> Screen:
    if refusal := _refusal(caller):
        return refusal
    colleagues = {person.user: person.name for person in await desk.store.people.all() if person.role == "colleague"}
    if not said.text:
        rows = [[Button(f"{brief(name, 30)} ({user})", f"revoke:{user}")] for user, name in colleagues.items()]
        return Screen.of(caller.t("list.people" if rows else "list.no_people"), buttons=rows[:MAX_BUTTONS])
    user = said.text
    if user not in colleagues:
        return Screen.of(caller.t("reply.not_invited", user=brief(user, 40)))
    await desk.store.people.remove(user)
    await desk.store.schedules.pause_all_of(user)
    await desk.engine.stop_all(user)
    return Screen.of(caller.t("reply.revoked", name=colleagues[user]))


def _refusal(caller: Caller) -> Screen | None:
    if not caller.is_owner:
        return Screen.of(caller.t("reply.owner_only"))
    return Screen.of(caller.t("reply.in_private")) if caller.in_group else None
