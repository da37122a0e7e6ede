"""/invite and /revoke."""

from bot.commands.context import AppContext, Caller, UserMessage
from bot.views.chat_message import Button, ChatMessage
from bot.views.translator import shorten

MAX_BUTTONS = 50


async def invite(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    if refusal := _refusal(caller):
        return refusal
    code = await app.store.people.invite("colleague")
    return caller.reply("reply.invitation", link=app.start_link.format(code=code))


async def revoke(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    if refusal := _refusal(caller):
        return refusal
    colleagues = {person.user: person.name for person in await app.store.people.all() if person.role == "colleague"}
    if not message.text:
        rows = [[Button(f"{shorten(name, 30)} ({user})", f"revoke:{user}")] for user, name in colleagues.items()]
        return ChatMessage.of(caller.t("list.people" if rows else "list.no_people"), buttons=rows[:MAX_BUTTONS])
    user = message.text
    if user not in colleagues:
        return caller.reply("reply.not_invited", user=shorten(user, 40))
    await app.store.people.remove(user)
    await app.store.schedules.pause_all_of(user)
    await app.engine.stop_all(user)
    return caller.reply("reply.revoked", name=colleagues[user])


def _refusal(caller: Caller) -> ChatMessage | None:
    if not caller.is_owner:
        return caller.reply("reply.owner_only")
    return caller.reply("reply.in_private") if caller.in_group else None
