"""Fetching the files, pictures and voice notes of a message."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from telegram.error import BadRequest, TelegramError

from bot.commands.context import AppContext, Caller, UserMessage
from bot.commands.files import Receipt, receive
from bot.telegram.client import Client
from bot.telegram.inbound.messages import Upload
from bot.views.answer import problem_text
from bot.views.chat_message import ChatMessage
from bot.views.files import refusal
from core.domain.events import Problem
from core.files.remarks import UnreadableFile, remark
from core.models.backend import ModelError
from core.support.retry import backoff, retry
from core.support.threads import in_thread

log = logging.getLogger(__name__)

MAX_MEGABYTES = 20  # Telegram gives a bot no more
MAX_VOICE_SECONDS = 1200
TRIES, PAUSE = 3, 1


@dataclass
class Fetched:
    said: UserMessage
    notes: list[ChatMessage] = field(default_factory=list)
    refused: bool = False  # no request should run without its file
    speaks: bool = False  # a picture or a voice is a request even with no text


async def fetch(
    app: AppContext, client: Client, caller: Caller, said: UserMessage, uploads: Sequence[Upload]
) -> Fetched:
    fetched = Fetched(said)
    if app.settings.endpoint is None and any(upload.kind == "photo" for upload in uploads):
        fetched = Fetched(replace(said, attachment=True), [ChatMessage.of(caller.t("reply.no_pictures"))])
        uploads = [upload for upload in uploads if upload.kind != "photo"]
    for upload in uploads:
        if upload.kind == "voice":
            heard, note = await _listen(app, client, caller, upload)
            fetched.said, worked, speaks = _with_speech(fetched.said, upload, heard), bool(heard), bool(heard)
            fetched.notes.append(ChatMessage.of(note))
        else:
            receipt = await _store(app, client, caller, upload, fetched.said.files)
            worked, speaks = bool(receipt.file), bool(receipt.file and receipt.file.contents.kind == "picture")
            fetched.notes += [receipt.screen] if receipt.screen.text and not speaks else []
            if receipt.file:
                fetched.said = replace(fetched.said, files=(*fetched.said.files, receipt.file.name))
        if upload.replied and not worked:  # the question may be about the very fact that it cannot be read
            fetched.said = replace(fetched.said, attachment=True)
        fetched.refused |= not (worked or upload.replied)
        fetched.speaks |= speaks or (worked and upload.replied and not fetched.notes)
    return fetched


async def _store(app: AppContext, client: Client, caller: Caller, upload: Upload, beside: Sequence[str]) -> Receipt:
    try:
        data = await _download(client, upload)
    except UnreadableFile as refused:
        return Receipt(ChatMessage.of(refusal(upload.name, refused.why, caller.t)))
    if not upload.replied:
        return await receive(app.store, caller, upload.name, data, beside)
    stored = await app.store.files.of(caller.chat)
    for file in stored:
        if file.size == len(data) and await in_thread(file.path.read_bytes) == data:
            return Receipt(ChatMessage(()), file)
    # It may be an older version of a stored file, which it must not replace.
    return await receive(app.store, caller, upload.name, data, [file.name for file in stored])


async def _listen(app: AppContext, client: Client, caller: Caller, upload: Upload) -> tuple[str, str]:
    """What was said, if anything, and the note that shows it or says why not."""
    t = caller.t
    if not app.engine.extras.speech_model:
        return "", t("reply.no_voice")
    if upload.seconds > MAX_VOICE_SECONDS:
        return "", t("reply.long_voice", minutes=MAX_VOICE_SECONDS // 60)
    try:
        heard = await app.engine.extras.transcribe(upload.name, await _download(client, upload))
    except UnreadableFile as refused:
        return "", refusal(upload.name, refused.why, t)
    except ModelError as error:
        return "", t(
            "reply.not_transcribed", cause=problem_text(Problem(error.fault, error.detail, "MODEL_TRANSCRIBE"), t)
        )
    return heard, f"🎤 {heard}" if heard else t("reply.no_speech")


def _with_speech(said: UserMessage, upload: Upload, heard: str) -> UserMessage:
    if upload.forwarded or upload.replied:  # someone else's words are data
        return replace(said, quote=f"{said.quote}\n\n{heard}".strip(), forwarded=True)
    return replace(said, text=f"{said.text}\n{heard}".strip())


async def _download(client: Client, upload: Upload) -> bytes:
    too_large = UnreadableFile(remark("file.too_large", megabytes=MAX_MEGABYTES))
    if upload.size > MAX_MEGABYTES * 2**20:
        raise too_large
    try:
        return await retry(lambda: client.download(upload.id), islice(backoff(PAUSE), TRIES - 1), _on_download_error)
    except TelegramError as error:
        if "too big" in str(error).lower():
            raise too_large from None
        log.warning("A file could not be fetched from Telegram: %s", error)
        raise UnreadableFile(remark("file.not_downloaded")) from None


def _on_download_error(error: Exception, pause: float) -> float:
    is_refused = isinstance(error, BadRequest) and "temporarily" not in str(error)
    if is_refused or not isinstance(error, TelegramError):
        raise error
    return pause
