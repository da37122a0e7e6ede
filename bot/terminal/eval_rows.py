"""The rows that `thrice eval` reads, and the files that they name."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bot.commands.context import Caller
from bot.commands.files import receive
from bot.owner_files import BadFile, numbered_json_lines, read_bytes
from core.files.upload import MAX_MEGABYTES
from storage.store import SqliteStore


@dataclass(frozen=True)
class EvalRow:
    text: str
    answer: str
    files: tuple[Path, ...]
    place: str  # the file and line, for messages


@dataclass(frozen=True)
class FileSet:
    """A row's files, stored under a chat of their own so that they neither meet nor replace any others."""

    chat: str
    names: list[str]


def read_questions(path: Path) -> list[EvalRow]:
    questions = []
    for number, row in numbered_json_lines(path, ["question", "answer"]):
        place = f"{path}, line {number}"
        names = row.get("files") or []
        if isinstance(names, str):
            names = [names]
        if not isinstance(names, list) or not all(isinstance(name, str) and name.isprintable() for name in names):
            raise BadFile(f'{place}: "files" must be a list of paths')
        files = tuple(dict.fromkeys(path.parent / name for name in names))
        questions.append(EvalRow(row["question"], row["answer"], files, place))
    return questions


@asynccontextmanager
async def stored_files(
    store: SqliteStore, caller: Caller, questions: Sequence[EvalRow]
) -> AsyncIterator[dict[tuple[Path, ...], FileSet]]:
    """Store each distinct set of files until the block ends. Raises BadFile."""
    file_sets: dict[tuple[Path, ...], FileSet] = {}
    try:
        for question in questions:
            if question.files in file_sets:
                continue
            stored = file_sets[question.files] = FileSet(f"eval:{secrets.token_hex(8)}", [])
            try:
                for path in question.files:
                    data = read_bytes(path, MAX_MEGABYTES * 2**20)
                    # The earlier names are spared, so a second file of one name is numbered.
                    receipt = await receive(store, replace(caller, chat=stored.chat), path.name, data, stored.names)
                    if receipt.file is None:
                        raise BadFile(receipt.message.text)
                    stored.names.append(receipt.file.name)
            except BadFile as error:
                raise BadFile(f"{question.place}: {error}") from None
        yield file_sets
    finally:
        for stored in file_sets.values():
            await store.files.delete_where("chat = ?", stored.chat)
