"""Files that people send, and /files."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, number
from bot.views import files as view
from bot.views.chat_message import ChatMessage
from core.domain.records import StoredFile
from core.files.remarks import UnreadableFile
from core.files.upload import store_upload
from storage.store import SqliteStore


@dataclass(frozen=True)
class Receipt:
    screen: ChatMessage
    file: StoredFile | None = None  # None if it was refused


async def receive(store: SqliteStore, caller: Caller, name: str, data: bytes, spared: Collection[str] = ()) -> Receipt:
    before = {file.name for file in await store.files.of(caller.chat)}
    try:
        file = await store_upload(store.files, caller.file_owner, store.clean(name), data, spared)
    except UnreadableFile as refused:
        return Receipt(ChatMessage.of(view.refusal(name, refused.why, caller.t)))
    except OSError as error:
        return Receipt(ChatMessage.of(caller.t("file.not_stored", name=name, cause=error.strerror)))
    read = view.received(file, await store.files.of(caller.chat), caller.t)
    return Receipt(ChatMessage.of(*read.spans, f"\n{caller.t('file.replaces')}" * (file.name in before)), file)


async def files(app: AppContext, caller: Caller, said: UserMessage) -> ChatMessage:
    return await files_page(app, caller, 1)


async def files_page(app: AppContext, caller: Caller, page: int) -> ChatMessage:
    stored = await app.store.files.of(caller.chat)
    return view.listing(
        stored, [file for file in stored if caller.owns(file.owner.chat, file.owner.user)], page, caller.t
    )


async def press_delete(app: AppContext, caller: Caller, subject: str, page: str) -> ButtonResult:
    file = await app.store.files.get(number(subject) or 0)
    if file is None or not caller.owns(file.owner.chat, file.owner.user):
        return ButtonResult(caller.t("reply.not_yours"))
    await app.store.files.delete(file.id)
    return ButtonResult(replace=await files_page(app, caller, number(page) or 1))
