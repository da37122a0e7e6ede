"""Files that people send, and /files."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.commands.desk import Caller, Desk, Pressed, Said, number
from bot.views import files as view
from bot.views.screen import Screen
from core.files.remarks import Unreadable
from core.files.upload import take_in
from core.ports import StoredFile
from storage.store import SqliteStore


@dataclass(frozen=True)
class Receipt:
    screen: Screen
    file: StoredFile | None = None  # None if it was refused


async def receive(store: SqliteStore, caller: Caller, name: str, data: bytes, spared: Collection[str] = ()) -> Receipt:
    before = {file.name for file in await store.files.of(caller.chat)}
    try:
        file = await take_in(store.files, caller.holder, store.clean(name), data, spared)
    except Unreadable as refused:
        return Receipt(Screen.of(view.refusal(name, refused.why, caller.t)))
    except OSError as error:
        return Receipt(Screen.of(caller.t("file.not_stored", name=name, cause=error.strerror)))
    read = view.received(file, await store.files.of(caller.chat), caller.t)
    return Receipt(Screen.of(*read.spans, f"\n{caller.t('file.replaces')}" * (file.name in before)), file)


async def files(desk: Desk, caller: Caller, said: Said) -> Screen:
    return await files_page(desk, caller, 1)


async def files_page(desk: Desk, caller: Caller, page: int) -> Screen:
    stored = await desk.store.files.of(caller.chat)
    return view.listing(
        stored, [file for file in stored if caller.owns(file.holder.chat, file.holder.user)], page, caller.t
    )


async def press_delete(desk: Desk, caller: Caller, subject: str, page: str) -> Pressed:
    file = await desk.store.files.get(number(subject) or 0)
    if file is None or not caller.owns(file.holder.chat, file.holder.user):
        return Pressed(caller.t("reply.not_yours"))
    await desk.store.files.delete(file.id)
    return Pressed(replace=await files_page(desk, caller, number(page) or 1))
