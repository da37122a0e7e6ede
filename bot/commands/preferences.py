"""/settings: a chat's own choices."""

from dataclasses import replace

from bot.commands.desk import Caller, Desk, Pressed, Said
from bot.commands.schedules import follow_zone
from bot.settings import known_zone
from bot.views.screen import Button, Screen, Span
from bot.views.words import LANGUAGES, Words, brief
from core.ports import MODES

CHOICES = {
    "mode": MODES,
    "language": ("user", *LANGUAGES),
    "progress": ("card", "messages", "quiet"),
    "plan_approval": ("on", "off"),
    "zone": ("Asia/Shanghai", "Asia/Tokyo", "UTC", "Europe/London", "America/New_York", "America/Los_Angeles"),
}


async def settings(desk: Desk, caller: Caller, said: Said) -> Screen:
    if not caller.rules_the_chat:
        return Screen.of(caller.t("reply.owner_only"))
    name, _, value = " ".join(said.text.split()).partition(" ")
    if name and not await _change(desk, caller, name.lower(), value):
        return Screen.of(caller.t("settings.bad", name=brief(name, 40), value=brief(value, 40)))
    return await _screen(desk, caller)


async def press(desk: Desk, caller: Caller, name: str, value: str) -> Pressed:
    if not caller.rules_the_chat:
        return Pressed(caller.t("reply.owner_only"))
    await _change(desk, caller, name, value)
    return Pressed(replace=await _screen(desk, caller))


async def _change(desk: Desk, caller: Caller, name: str, value: str) -> bool:
    chosen = known_zone(value) if name == "zone" else value.lower() if value.lower() in CHOICES.get(name, ()) else None
    if chosen:
        await desk.store.chats.change(caller.chat, name, "" if chosen == "user" else chosen)
    if chosen and name == "zone":
        await follow_zone(desk, caller.chat)
    return bool(chosen)


async def _screen(desk: Desk, caller: Caller) -> Screen:
    chat = await desk.store.chats.settings(caller.chat)
    t = Words(chat.language or caller.language)
    current = replace(
        chat,
        language=chat.language or "user",
        zone=chat.zone or desk.settings.timezone,
        progress=chat.progress or desk.settings.progress,
    )
    lines, rows = [], []
    for name, values in CHOICES.items():
        chosen = getattr(current, name)
        lines.append(f"{t(f'settings.{name}')}: {chosen if name == 'zone' else _label(name, chosen, t)}")
        buttons = [Button(("✓ " if v == chosen else "") + _label(name, v, t), f"set:{name}:{v}") for v in values]
        rows += [buttons[:3], buttons[3:]]
    body = "\n".join(["", *lines, "", t("settings.zone_hint")])
    return Screen.of(Span(t("settings.title"), "bold"), body, buttons=rows)


def _label(name: str, value: str, t: Words) -> str:
    if name == "zone":
        return value.rpartition("/")[2].replace("_", " ")
    return t(f"mode.{value}" if name == "mode" else f"choice.{value}")
