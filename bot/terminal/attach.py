"""Files named on the command line or at the prompt."""

from collections.abc import Sequence
from pathlib import Path

from bot.commands.context import Caller
from bot.commands.files import receive
from bot.terminal.display import Display
from bot.textfiles import BadFile, read_bytes
from core.files.upload import MAX_MEGABYTES
from storage.store import SqliteStore

MAX_COMMAND_FILES = 20


async def attach(store: SqliteStore, caller: Caller, paths: Sequence[Path], display: Display) -> tuple[str, ...]:
    """Add files to the terminal's chat and return their names there. Raises BadFile."""
    if twice := next((path.name for path in paths for other in paths if other != path and other.name == path.name), ""):
        raise BadFile(caller.t("file.same_name", name=twice))
    names = []
    if paths and caller.topic < 0:  # files of single commands would otherwise fill the chat
        earlier = [file for file in await store.files.of(caller.chat) if file.owner.topic == caller.topic]
        for file in earlier[:-MAX_COMMAND_FILES]:
            await store.files.delete(file.id)
    for path in paths:
        receipt = await receive(store, caller, path.name, read_bytes(path, MAX_MEGABYTES * 2**20))
        if receipt.file is None:
            raise BadFile(receipt.message.text)
        display.show(receipt.message)
        names.append(receipt.file.name)
    return tuple(names)
