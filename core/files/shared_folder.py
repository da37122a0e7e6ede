"""Keeps a stored copy of the documents in SHARED_FILES, which every chat can search."""

import asyncio
import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

from core.domain.files import Passage, Remark
from core.domain.ports import Files
from core.domain.records import Contents, FileOwner, StoredFile
from core.files.remarks import UnreadableFile, remark
from core.files.upload import MAX_MEGABYTES, free_name, read_contents
from core.support.threads import in_thread

log = logging.getLogger(__name__)

OWNER = FileOwner("shared files", 0, "")  # no chat has this id, so none can delete or forget them
SUFFIXES = (".pdf", ".docx", ".pptx", ".md", ".markdown", ".txt", ".rst", ".html", ".htm", ".csv", ".tsv")
MAX_DOCUMENTS = 200
MAX_TOTAL_MEGABYTES = 500
MAX_ENTRIES = 2000  # files and folders looked at
MAX_WAIT = 20  # seconds, after which a run goes on with the documents read so far


@dataclass(frozen=True)
class Entry:
    """A file as the folder lists it. It compares equal until the file changes."""

    path: Path
    size: int
    modified: int
    changed: int  # copying a file over another can keep the time of modification, but not this


@dataclass
class Listing:
    entries: dict[str, Entry] = field(default_factory=dict)  # by the name under which each is cited
    skipped: dict[str, Remark] = field(default_factory=dict)


def list_folder(folder: Path) -> Listing:
    """Return the documents in a folder and its subfolders, and why any other file is skipped. Hidden files are not."""
    listing, root = Listing(), folder.resolve()
    waiting, seen = [root], 0
    while waiting:
        path = waiting.pop()
        shown = str(path.relative_to(root)) if path != root else str(folder)
        seen += 1
        if seen > MAX_ENTRIES:
            listing.skipped[shown] = remark("shared.too_many_entries", count=MAX_ENTRIES)
            break
        try:
            if path.is_dir() and not path.is_symlink():
                waiting += sorted((each for each in path.iterdir() if each.name[0] not in ".~"), reverse=True)
            else:
                _add_entry(listing, root, path)
        except OSError as error:
            listing.skipped[shown] = _not_opened(error)
        except UnreadableFile as error:
            listing.skipped[shown] = error.why
    return listing


def _add_entry(listing: Listing, root: Path, path: Path) -> None:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root):
        raise UnreadableFile(remark("shared.link_leaves"))
    status = target.stat()
    if not target.is_file() or path.suffix.lower() not in SUFFIXES:
        raise UnreadableFile(remark("shared.not_a_document", suffixes=" ".join(SUFFIXES)))
    if status.st_size > MAX_MEGABYTES * 2**20:
        raise UnreadableFile(remark("file.too_large", megabytes=MAX_MEGABYTES))
    total = status.st_size + sum(entry.size for entry in listing.entries.values())
    if len(listing.entries) >= MAX_DOCUMENTS or total > MAX_TOTAL_MEGABYTES * 2**20:
        raise UnreadableFile(remark("shared.full", count=MAX_DOCUMENTS, megabytes=MAX_TOTAL_MEGABYTES))
    name = free_name("-".join(path.relative_to(root).parts), set(listing.entries))
    listing.entries[name] = Entry(target, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _not_opened(error: OSError) -> Remark:
    return remark("shared.not_opened", cause=error.strerror)


async def read_entry(entry: Entry) -> tuple[Contents, list[Passage]]:
    """Read a document where it is, or raise UnreadableFile."""
    await _bytes_of(entry.path)  # to name the cause if it cannot be opened
    return await read_contents("document", entry.path)


async def _bytes_of(path: Path) -> bytes:
    try:
        return await in_thread(path.read_bytes)
    except OSError as error:
        raise UnreadableFile(_not_opened(error)) from None


class SharedFolder:
    def __init__(self, folder: Path, store: Files) -> None:
        self._folder, self._store = folder, store
        self._stored_as: dict[str, tuple[Entry, int]] = {}  # with the id of its copy
        self._unreadable: dict[str, tuple[Entry, Remark]] = {}
        self._logged: dict[str, Remark] = {}
        self._updating: asyncio.Task[None] | None = None

    async def documents(self) -> list[StoredFile]:
        """Return the stored documents, after reading those that have changed."""
        if self._updating is None or self._updating.done():
            self._updating = asyncio.create_task(self._update_or_log())
        await asyncio.wait([self._updating], timeout=MAX_WAIT)
        return await self._store.of(OWNER.chat)

    async def close(self) -> None:
        if self._updating:
            self._updating.cancel()
            await asyncio.wait([self._updating])

    async def _update_or_log(self) -> None:
        try:
            await self._update()
        except Exception:  # such as a full disk; the next run tries again
            log.exception("SHARED_FILES could not be stored")

    async def _update(self) -> None:
        listing = await in_thread(list_folder, self._folder)
        copies = {}
        for file in await self._store.of(OWNER.chat, earlier=True):
            if file.is_earlier or file.name not in listing.entries:
                await self._store.delete(file.id)
            else:
                copies[file.name] = file
        for name, entry in listing.entries.items():
            try:
                await self._update_copy(name, entry, copies.get(name))
            except UnreadableFile as error:
                self._unreadable[name] = (entry, error.why)
                listing.skipped[name] = error.why
                if name in copies:  # its old text may be just what the edit was to withdraw
                    await self._store.delete(copies[name].id)
        for name, why in listing.skipped.items():
            if self._logged.get(name) != why:
                log.warning("SHARED_FILES: %r was not read. %s", name, why.en)
        self._logged = listing.skipped

    async def _update_copy(self, name: str, entry: Entry, copy: StoredFile | None) -> None:
        if copy and self._stored_as.get(name) == (entry, copy.id):
            return
        if name in self._unreadable and self._unreadable[name][0] == entry:
            raise UnreadableFile(self._unreadable[name][1])
        data = await _bytes_of(entry.path)
        if copy is None or not await in_thread(_holds, copy.path, data):
            copy = await self._store_copy(name, data, copy)
        self._stored_as[name] = (entry, copy.id)

    async def _store_copy(self, name: str, data: bytes, replaced: StoredFile | None) -> StoredFile:
        path = await self._store.write(name, data)
        try:
            contents, passages = await read_contents("document", path)
        except BaseException:
            await self._store.discard(path)
            raise
        return await self._store.add(OWNER, path, contents, passages, replaced)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data
