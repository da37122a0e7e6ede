"""/compare: run one request in several modes or on several models, with no learning and no side effects."""

import re
import secrets
from dataclasses import replace

from bot.commands.context import AppContext, Caller, UserMessage, own_run
from bot.commands.model_choice import listed_name, not_listed
from bot.commands.runs import build_request
from bot.views.chat_message import ChatMessage
from core.domain.records import Request
from core.paradigms.registry import COMPARED
from core.runtime.engine import Declined

MAX_MODELS = 4
OPTION = re.compile(r"(?:(?<![a-z])(expected|models)|(预期答案|标准答案|模型))\s*[:：]", re.IGNORECASE)
OPTION_NAMES = {"预期答案": "expected", "标准答案": "expected", "模型": "models"}
MAX_OPTION = 200  # characters


async def compare(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    text, options = split_options(message.text)
    if not text and (record := await own_run(app, caller, message.replied_run)):
        message = UserMessage(record.request.text, record.request.quote, files=record.request.files)
    elif not text:
        message = UserMessage(message.quote)
    else:
        message = replace(message, text=text)
    if not message.text:
        return caller.reply("compare.usage")

    typed = re.findall(r"[^\s,，、]+", options.get("models", ""))
    if unknown := [name for name in typed if not listed_name(app.settings, name)]:
        return not_listed(app.settings, unknown[0], caller.t)
    models = tuple(dict.fromkeys(listed_name(app.settings, name) for name in typed))
    if "models" in options and not 2 <= len(models) <= MAX_MODELS:
        return caller.reply("model.how_many", most=MAX_MODELS)

    files = message.files or await app.store.files.unused(caller.file_owner)
    request = await build_request(app, replace(caller, message=None), replace(message, files=files), None)
    request = replace(request, expected=options.get("expected", ""), compared_models=models)
    try:
        await app.engine.submit_all(_variants(request, caller.origin or secrets.token_hex(8)))
    except Declined as declined:
        return ChatMessage.of(caller.t.problem(declined.problem))
    return None


def split_options(text: str) -> tuple[str, dict[str, str]]:
    """Take `expected: …` and `models: …` off the end of a text, in either order."""
    options: dict[str, str] = {}
    for found in reversed(list(OPTION.finditer(text))):
        name, value = OPTION_NAMES.get(found[2]) or found[1].lower(), text[found.end() :].rstrip()
        if name in options or not value or "\n" in value or len(value) > MAX_OPTION:
            break
        options[name] = value.strip()
        text = text[: found.start()]
    return text.strip(), options


def _variants(request: Request, name: str) -> list[Request]:
    models = request.compared_models
    shared = replace(request, comparison=name, attended=False, learn=False, approve_plan=False)
    shared = replace(shared, memory_of=f"{name}:{(models or COMPARED)[0]}")
    if models:
        return [replace(shared, model=model, unlisted_model="", origin=f"{name}:{model}") for model in models]
    return [replace(shared, mode=mode, origin=f"{name}:{mode}") for mode in COMPARED]
