"""Fetching the files, pictures and voice notes of a message."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from telegram.error import BadRequest, TelegramError

from bot.commands.context import AppContext, Caller, UserMessage
from bot.commands.files import UploadReceipt, receive
from bot.telegram.client import Client
from bot.telegram.inbound.messages import Upload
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
class FetchedUploads:
    message: UserMessage  # with the names of the stored files, and the transcribed speech
    notes: list[ChatMessage] = field(default_factory=list)
    refused: bool = False  # a file could not be read, so the request must not start
    is_request: bool = False  # a picture or a voice note is a request even with no text

    def add_speech(self, upload: Upload, heard: str, note: str) -> None:
        self.notes.append(ChatMessage.of(note))
        self.is_request |= bool(heard)
        if upload.forwarded or upload.replied:  # someone else's words are data
            self.message = replace(self.message, quote=f"{self.message.quote}\n\n{heard}".strip(), forwarded=True)
        else:
            self.message = replace(self.message, text=f"{self.message.text}\n{heard}".strip())

    def add_file(self, upload: Upload, receipt: UploadReceipt) -> None:
        is_picture = receipt.file is not None and receipt.file.contents.kind == "picture"
        if receipt.message.text and not is_picture:
            self.notes.append(receipt.message)
        if receipt.file:
            self.message = replace(self.message, files=(*self.message.files, receipt.file.name))
            self.is_request |= is_picture or (upload.replied and not self.notes)


async def fetch(
    app: AppContext, client: Client, caller: Caller, message: UserMessage, uploads: Sequence[Upload]
) -> FetchedUploads:
    """Download a message's uploads, store the files and transcribe the voice notes."""
    fetched = FetchedUploads(message)
    if app.settings.endpoint is None and any(upload.kind == "photo" for upload in uploads):
        fetched = FetchedUploads(replace(message, attachment=True), [caller.reply("reply.no_pictures")])
        uploads = [upload for upload in uploads if upload.kind != "photo"]
    for upload in uploads:
        if upload.kind == "voice":
            heard, note = await _transcribe(app, client, caller, upload)
            fetched.add_speech(upload, heard, note)
            failed = not heard
        else:
            receipt = await _store(app, client, caller, upload, fetched.message.files)
            fetched.add_file(upload, receipt)
            failed = receipt.file is None
        if failed and upload.replied:  # the question may be why it cannot be read
            fetched.message = replace(fetched.message, attachment=True)
        elif failed:
            fetched.refused = True
    return fetched


async def _store(
    app: AppContext, client: Client, caller: Caller, upload: Upload, beside: Sequence[str]
) -> UploadReceipt:
    try:
        data = await _download(client, upload)
    except UnreadableFile as refused:
        return UploadReceipt(ChatMessage.of(refusal(upload.name, refused.why, caller.t)))
    if not upload.replied:
        return await receive(app.store, caller, upload.name, data, beside)
    stored = await app.store.files.of(caller.chat)
    for file in stored:
        if file.size == len(data) and await in_thread(file.path.read_bytes) == data:
            return UploadReceipt(ChatMessage(()), file)
    # It may be an older version of a stored file, which it must not replace.
    return await receive(app.store, caller, upload.name, data, [file.name for file in stored])


async def _transcribe(app: AppContext, client: Client, caller: Caller, upload: Upload) -> tuple[str, str]:
    """Return the transcript (empty on failure), and a note that shows it or explains the failure."""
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
        cause = t.problem(Problem(error.fault, error.detail, "MODEL_TRANSCRIBE"))
        return "", t("reply.not_transcribed", cause=cause)
    return heard, f"🎤 {heard}" if heard else t("reply.no_speech")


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
