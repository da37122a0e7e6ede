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
class UploadReader:
    """Downloads a message's uploads, stores the files and transcribes the voice notes."""

    app: AppContext
    client: Client
    caller: Caller
    message: UserMessage  # gains the names of the stored files, and the transcribed speech
    notes: list[ChatMessage] = field(default_factory=list)
    refused: bool = False  # a file could not be read, so the request must not start
    is_request: bool = False  # a picture or a voice note is a request even with no text

    async def read(self, uploads: Sequence[Upload]) -> None:
        if self.app.settings.endpoint is None and any(upload.kind == "photo" for upload in uploads):
            self.message = replace(self.message, attachment=True)
            self.notes.append(self.caller.reply("reply.no_pictures"))
            uploads = [upload for upload in uploads if upload.kind != "photo"]
        for upload in uploads:
            added = await (self._add_speech(upload) if upload.kind == "voice" else self._add_file(upload))
            if not added and upload.replied:  # the question may be why it cannot be read
                self.message = replace(self.message, attachment=True)
            elif not added:
                self.refused = True

    async def _add_speech(self, upload: Upload) -> bool:
        heard, note = await self._transcribe(upload)
        self.notes.append(ChatMessage.of(note))
        self.is_request |= bool(heard)
        if upload.forwarded or upload.replied:  # someone else's words are data
            self.message = replace(self.message, quote=f"{self.message.quote}\n\n{heard}".strip(), forwarded=True)
        else:
            self.message = replace(self.message, text=f"{self.message.text}\n{heard}".strip())
        return bool(heard)

    async def _add_file(self, upload: Upload) -> bool:
        receipt = await self._store(upload)
        is_picture = receipt.file is not None and receipt.file.contents.kind == "picture"
        if receipt.message.text and not is_picture:
            self.notes.append(receipt.message)
        if receipt.file:
            self.message = replace(self.message, files=(*self.message.files, receipt.file.name))
            self.is_request |= is_picture or (upload.replied and not self.notes)
        return receipt.file is not None

    async def _store(self, upload: Upload) -> UploadReceipt:
        try:
            data = await download(self.client, upload)
        except UnreadableFile as refused:
            return UploadReceipt(ChatMessage.of(refusal(upload.name, refused.why, self.caller.t)))
        if not upload.replied:
            return await receive(self.app.store, self.caller, upload.name, data, self.message.files)
        stored = await self.app.store.files.of(self.caller.chat)
        for file in stored:
            if file.size == len(data) and await in_thread(file.path.read_bytes) == data:
                return UploadReceipt(ChatMessage(()), file)
        # It may be an older version of a stored file, which it must not replace.
        return await receive(self.app.store, self.caller, upload.name, data, [file.name for file in stored])

    async def _transcribe(self, upload: Upload) -> tuple[str, str]:
        """Return the transcript (empty on failure), and a note that shows it or explains the failure."""
        t, extras = self.caller.t, self.app.engine.extras
        if not extras.speech_model:
            return "", t("reply.no_voice")
        if upload.seconds > MAX_VOICE_SECONDS:
            return "", t("reply.long_voice", minutes=MAX_VOICE_SECONDS // 60)
        try:
            heard = await extras.transcribe(upload.name, await download(self.client, upload))
        except UnreadableFile as refused:
            return "", refusal(upload.name, refused.why, t)
        except ModelError as error:
            cause = t.problem(Problem(error.fault, error.detail, "MODEL_TRANSCRIBE"))
            return "", t("reply.not_transcribed", cause=cause)
        return heard, f"🎤 {heard}" if heard else t("reply.no_speech")


async def download(client: Client, upload: Upload) -> bytes:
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
