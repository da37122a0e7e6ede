"""Files that people send, and /files."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.commands.context import AppContext, ButtonResult, Caller, parse_id
from bot.views import files as view
from bot.views.chat_message import ChatMessage
from core.domain.records import StoredFile
from core.files.remarks import UnreadableFile
from core.files.upload import store_upload
from storage.store import SqliteStore


@dataclass(frozen=True)
class UploadReceipt:
    message: ChatMessage
    file: StoredFile | None = None  # None if it was refused


async def receive(
    store: SqliteStore, caller: Caller, name: str, data: bytes, spared: Collection[str] = ()
) -> UploadReceipt:
    before = {file.name for file in await store.files.of(caller.chat)}
    try:
        file = await store_upload(store.files, caller.file_owner, store.clean(name), data, spared)
    except UnreadableFile as refused:
        return UploadReceipt(ChatMessage.of(view.refusal(name, refused.why, caller.t)))
    except OSError as error:
        return UploadReceipt(caller.reply("file.not_stored", name=name, cause=error.strerror))
    read = view.received(file, await store.files.of(caller.chat), caller.t)
    if file.name in before:
        read = ChatMessage.of(*read.spans, "\n", caller.t("file.replaces"))
    return UploadReceipt(read, file)


async def files_page(app: AppContext, caller: Caller, page: int) -> ChatMessage:
    stored = await app.store.files.of(caller.chat)
    deletable = [file for file in stored if caller.owns(file.owner.chat, file.owner.user)]
    return view.listing(stored, deletable, page, caller.t)


async def press_delete(app: AppContext, caller: Caller, subject: str, page: str) -> ButtonResult:
    file = await app.store.files.get(parse_id(subject) or 0)
    if file is None or not caller.owns(file.owner.chat, file.owner.user):
        return ButtonResult(caller.t("reply.not_yours"))
    await app.store.files.delete(file.id)
    return ButtonResult(replace=await files_page(app, caller, parse_id(page) or 1))
