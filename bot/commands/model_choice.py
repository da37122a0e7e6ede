"""/model: show and choose the model that answers in a chat."""

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage
from bot.settings import Settings
from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.translator import Translator, shorten
from core.runtime.journal import digest

DEFAULT_WORDS = ("default", "默认")


async def model(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    if not message.text:
        return await _menu(app, caller)
    if not caller.manages_chat:
        return caller.reply("reply.owner_only")
    name = listed_name(app.settings, message.text)
    if not name and message.text.lower() not in DEFAULT_WORDS:
        return not_listed(app.settings, message.text, caller.t)
    await app.store.chats.change(caller.chat, "model", name)
    return await _menu(app, caller)


async def press(app: AppContext, caller: Caller, code: str, argument: str) -> ButtonResult:
    if not caller.manages_chat:
        return ButtonResult(caller.t("reply.owner_only"))
    name = next((name for name in ("", *app.settings.model_choices) if _code(name) == code), None)
    if name is None:
        return ButtonResult(caller.t("reply.closed"), replace=await _menu(app, caller))
    await app.store.chats.change(caller.chat, "model", name)
    return ButtonResult(replace=await _menu(app, caller))


def listed_name(settings: Settings, typed: str) -> str:
    """Return the name as the settings spell it, or "" if people may not choose it."""
    if typed in settings.model_choices:
        return typed
    return next((name for name in settings.model_choices if name.lower() == typed.lower()), "")


def not_listed(settings: Settings, typed: str, t: Translator) -> ChatMessage:
    if not settings.endpoint:
        return ChatMessage.of(t("model.local", name=settings.local_model))
    return ChatMessage.of(t("model.not_listed", name=shorten(typed, 60), names=", ".join(settings.model_choices)))


async def _menu(app: AppContext, caller: Caller) -> ChatMessage:
    settings, t = app.settings, caller.t
    if not settings.endpoint:
        return caller.reply("model.local", name=settings.local_model)
    stored = (await app.store.chats.settings(caller.chat)).model
    chosen = stored if stored in settings.model_choices else ""
    labels = {"": t("model.default", name=settings.model_choices[0]), **{name: name for name in settings.models}}
    lines = [t("model.hint" if settings.models else "model.no_others")]
    if stored != chosen:
        lines.insert(0, t("model.gone", name=stored))
    buttons = [
        Button(("✓ " if name == chosen else "") + label, f"model:{_code(name)}") for name, label in labels.items()
    ]
    title = Span(t("model.title", name=chosen or labels[""]), "bold")
    return ChatMessage.of(title, "\n", "\n".join(lines), buttons=in_rows(buttons, 2))


def _code(name: str) -> str:
    """A name may not fit into a button's action, and its position changes when MODELS does."""
    return digest(name)[:12]
