"""Fetching the files, pictures and voice notes of a message, before its text is acted on."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from telegram.error import BadRequest, TelegramError

from bot.commands.desk import Caller, Desk, Said
from bot.commands.dispatch import parse_command
from bot.commands.files import Receipt, receive
from bot.telegram.client import Client
from bot.telegram.messages import Upload
from bot.views.answer import problem_text
from bot.views.files import refusal
from bot.views.screen import Screen
from core.events import Problem
from core.files.remarks import Unreadable, remark
from core.models.base import ModelError

log = logging.getLogger(__name__)

MAX_MEGABYTES = 20  # Telegram gives a bot no more
MAX_UPLOADS = 20  # in one request
MAX_VOICE_SECONDS = 1200
TRIES, PAUSE = 3, 1


async def fetch(
    desk: Desk, client: Client, caller: Caller, said: Said, uploads: Sequence[Upload]
) -> tuple[Said | None, list[Screen]]:
    """The message as it stands with its files read and its voice written down, and what to say of them.

    None when nothing is left to act on: a file alone waits for the next message, and no request runs without its file.
    """
    t, notes, refused, speaks = caller.t, [], False, False
    if len(uploads) > MAX_UPLOADS:
        return None, [Screen.of(t("file.too_many_at_once", count=MAX_UPLOADS))]
    if desk.settings.endpoint is None and any(upload.kind == "photo" for upload in uploads):
        notes.append(Screen.of(t("reply.no_pictures")))
        uploads, said = [upload for upload in uploads if upload.kind != "photo"], replace(said, attachment=True)
    for upload in uploads:
        if upload.kind == "voice":
            heard, note = await _listen(desk, client, caller, upload)
            said, refused, speaks = _with_speech(said, upload, heard), refused or not heard, speaks or bool(heard)
            notes.append(Screen.of(note))
            continue
        receipt = await _store(desk, client, caller, upload)
        if receipt.file:
            said = replace(said, files=(*said.files, receipt.file.name))
        if receipt.file and receipt.file.contents.kind == "picture":
            speaks = True
        else:
            refused = refused or not receipt.file
            notes.append(receipt.screen)
    command = parse_command(said.text)
    if refused:
        return None, [*notes, *([Screen.of(t("file.not_started"))] if said.text else [])]
    if speaks or (said.text and (not command or command.text or said.files)):
        return said, notes
    return None, [*notes[:-1], Screen.of(*notes[-1].spans, f"\n\n{t('file.what_next')}" * bool(said.files))]


async def _store(desk: Desk, client: Client, caller: Caller, upload: Upload) -> Receipt:
    try:
        return await receive(desk.store, caller, upload.name, await _download(client, upload))
    except Unreadable as refused:
        return Receipt(Screen.of(refusal(upload.name, refused.why, caller.t)))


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
    if upload.quoted:  # someone else's words are data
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
