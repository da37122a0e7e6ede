"""/compare: run one request in several modes, with no learning and no side effects."""

import re
import secrets
from dataclasses import replace

from bot.commands.context import AppContext, Caller, UserMessage, own_run
from bot.commands.runs import build_request
from bot.views.chat_message import ChatMessage
from core.paradigms.registry import COMPARED
from core.runtime.engine import Declined

EXPECTED = re.compile(r"(?:(?<![a-z])expected|预期答案|标准答案)\s*[:：]([^\n]{1,200})\Z", re.IGNORECASE)


async def compare(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    if not message.text and (record := await own_run(app, caller, message.replied_run)):
        message = UserMessage(record.request.text, record.request.quote, files=record.request.files)
    elif not message.text:
        message = UserMessage(message.quote)
    text, expected, *_ = [*(part.strip() for part in EXPECTED.split(message.text)), ""]
    if not text:
        return caller.reply("compare.usage")
    name, files = (
        caller.origin or secrets.token_hex(8),
        message.files or await app.store.files.unused(caller.file_owner),
    )
    request = await build_request(app, replace(caller, message=None), replace(message, text=text, files=files), None)
    shared = replace(request, comparison=name, expected=expected, attended=False, learn=False, approve_plan=False)
    shared = replace(shared, memory_of=f"{name}:{COMPARED[0]}")
    try:
        await app.engine.submit_all([replace(shared, mode=mode, origin=f"{name}:{mode}") for mode in COMPARED])
    except Declined as declined:
        return ChatMessage.of(caller.t.problem(declined.problem))
    return None
