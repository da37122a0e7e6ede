"""/settings: show and change a chat's settings."""

from dataclasses import replace

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage
from bot.commands.schedules import follow_zone
from bot.settings import known_zone
from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.translator import Translator, shorten
from core.languages import languages
from core.paradigms.registry import MODES

COMMON_ZONES = ("Asia/Shanghai", "Asia/Tokyo", "UTC", "Europe/London", "America/New_York", "America/Los_Angeles")


def _choices(caller: Caller) -> dict[str, tuple[str, ...]]:
    if caller.is_customer and not caller.is_owner:
        return {"language": ("user", *languages()), "zone": COMMON_ZONES}
    return {
        "mode": MODES,
        "language": ("user", *languages()),
        "progress": ("card", "messages", "quiet"),
        "plan_approval": ("on", "off"),
        "zone": COMMON_ZONES,
    }


async def settings(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    if not caller.manages_chat:
        return caller.reply("reply.owner_only")
    name, _, value = " ".join(message.text.split()).partition(" ")
    if name and not await _change(app, caller, name.lower(), value):
        return caller.reply("settings.bad", name=shorten(name, 40), value=shorten(value, 40))
    return await _menu(app, caller)


async def press(app: AppContext, caller: Caller, name: str, value: str) -> ButtonResult:
    if not caller.manages_chat:
        return ButtonResult(caller.t("reply.owner_only"))
    await _change(app, caller, name, value)
    return ButtonResult(replace=await _menu(app, caller))


async def _change(app: AppContext, caller: Caller, name: str, value: str) -> bool:
    """Store a setting. Return False if there is no such setting or value."""
    if name == "zone" and (zone := known_zone(value)):
        await app.store.chats.change(caller.chat, name, zone)
        await follow_zone(app, caller.chat)
        return True
    value = value.lower()
    if value not in _choices(caller).get(name, ()):
        return False
    await app.store.chats.change(caller.chat, name, "" if value == "user" else value)
    return True


async def _menu(app: AppContext, caller: Caller) -> ChatMessage:
    chat = await app.store.chats.settings(caller.chat)
    t = Translator(chat.language or caller.language)
    current = replace(
        chat,
        language=chat.language or "user",
        zone=chat.zone or app.settings.timezone,
        progress=chat.progress or app.settings.progress,
    )
    lines, rows = [], []
    for name, values in _choices(caller).items():
        chosen = getattr(current, name)
        lines.append(f"{t(f'settings.{name}')}: {chosen if name == 'zone' else _label(name, chosen, t)}")
        buttons = [Button(("✓ " if v == chosen else "") + _label(name, v, t), f"set:{name}:{v}") for v in values]
        rows += in_rows(buttons, 3)
    body = "\n".join(["", *lines, "", t("settings.zone_hint")])
    return ChatMessage.of(Span(t("settings.title"), "bold"), body, buttons=rows)


def _label(name: str, value: str, t: Translator) -> str:
    if name == "zone":
        return value.rpartition("/")[2].replace("_", " ")
    if name == "language" and value != "user":
        return Translator(value)("language.name")
    return t(f"mode.{value}" if name == "mode" else f"choice.{value}")
