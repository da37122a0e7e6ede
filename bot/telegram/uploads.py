"""Fetching the files, pictures and voice notes of a message."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from telegram.error import BadRequest, TelegramError

from bot.commands.desk import Caller, Desk, Said
from bot.commands.files import Receipt, receive
from bot.telegram.client import Client
from bot.telegram.messages import Upload
from bot.views.answer import problem_text
from bot.views.files import refusal
from bot.views.screen import Screen
from core.events import Problem
from core.files.remarks import Unreadable, remark
from core.models.base import ModelError
from core.threads import in_thread

log = logging.getLogger(__name__)

MAX_MEGABYTES = 20  # Telegram gives a bot no more
MAX_VOICE_SECONDS = 1200
TRIES, PAUSE = 3, 1


@dataclass
class Fetched:
    said: Said
    notes: list[Screen] = field(default_factory=list)
    refused: bool = False  # no request should run without its file
    speaks: bool = False  # a picture or a voice is a request even with no text


async def fetch(desk: Desk, client: Client, caller: Caller, said: Said, uploads: Sequence[Upload]) -> Fetched:
    fetched = Fetched(said)
    if desk.settings.endpoint is None and any(upload.kind == "photo" for upload in uploads):
        fetched = Fetched(replace(said, attachment=True), [Screen.of(caller.t("reply.no_pictures"))])
        uploads = [upload for upload in uploads if upload.kind != "photo"]
    for upload in uploads:
        if upload.kind == "voice":
            heard, note = await _listen(desk, client, caller, upload)
            fetched.said, worked, speaks = _with_speech(fetched.said, upload, heard), bool(heard), bool(heard)
            fetched.notes.append(Screen.of(note))
        else:
            receipt = await _store(desk, client, caller, upload, fetched.said.files)
            worked, speaks = bool(receipt.file), bool(receipt.file and receipt.file.contents.kind == "picture")
            fetched.notes += [receipt.screen] if receipt.screen.text and not speaks else []
            if receipt.file:
                fetched.said = replace(fetched.said, files=(*fetched.said.files, receipt.file.name))
        if upload.replied and not worked:  # the question may be about the very fact that it cannot be read
            fetched.said = replace(fetched.said, attachment=True)
        fetched.refused |= not (worked or upload.replied)
        fetched.speaks |= speaks or (worked and upload.replied and not fetched.notes)
    return fetched


async def _store(desk: Desk, client: Client, caller: Caller, upload: Upload, beside: Sequence[str]) -> Receipt:
    try:
        data = await _download(client, upload)
    except Unreadable as refused:
        return Receipt(Screen.of(refusal(upload.name, refused.why, caller.t)))
    if not upload.replied:
        return await receive(desk.store, caller, upload.name, data, beside)
    stored = await desk.store.files.of(caller.chat)
    for file in stored:
        if file.size == len(data) and await in_thread(file.path.read_bytes) == data:
            return Receipt(Screen(()), file)
    # It may be an older version of a stored file, which it must not replace.
    return await receive(desk.store, caller, upload.name, data, [file.name for file in stored])


async def _listen(desk: Desk, client: Client, caller: Caller, upload: Upload) -> tuple[str, str]:
    """What was said, if anything, and the note that shows it or says why not."""
    t = caller.t
    if not desk.engine.extras.speech_model:
        return "", t("reply.no_voice")
    if upload.seconds > MAX_VOICE_SECONDS:
        return "", t("reply.long_voice", minutes=MAX_VOICE_SECONDS // 60)
    try:
        heard = await desk.engine.extras.transcribe(upload.name, await _download(client, upload))
    except Unreadable as refused:
        return "", refusal(upload.name, refused.why, t)
    except ModelError as error:
        return "", t(
            "reply.not_transcribed", cause=problem_text(Problem(error.fault, error.detail, "MODEL_TRANSCRIBE"), t)
        )
    return heard, f"🎤 {heard}" if heard else t("reply.no_speech")


def _with_speech(said: Said, upload: Upload, heard: str) -> Said:
    if upload.forwarded or upload.replied:  # someone else's words are data
        return replace(said, quote=f"{said.quote}\n\n{heard}".strip(), forwarded=True)
    return replace(said, text=f"{said.text}\n{heard}".strip())


async def _download(client: Client, upload: Upload) -> bytes:
    too_large = Unreadable(remark("file.too_large", megabytes=MAX_MEGABYTES))
    if upload.size > MAX_MEGABYTES * 2**20:
        raise too_large
    for attempt in range(TRIES):
        await asyncio.sleep(attempt * PAUSE)
        try:
            return await client.download(upload.id)
        except TelegramError as error:
            if "too big" in str(error).lower():
                raise too_large from None
            log.warning("A file could not be fetched from Telegram: %s", error)
            if isinstance(error, BadRequest) and "temporarily" not in str(error):
                break
    raise Unreadable(remark("file.not_downloaded"))
