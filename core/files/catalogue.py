"""Lists the files that a request may use, and names their tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from core.domain.files import Table
from core.domain.ports import Files
from core.domain.records import Request, StoredFile
from core.files.queries.engine import View


async def visible_files(files: Files, request: Request) -> list[StoredFile]:
    stored = await files.of(request.files_chat or request.chat)
    return [file for file in stored if request.chat_files or file.name in request.files]


def database_of(source: Path) -> Path:
    return source.parent / ".tables.duckdb"  # no upload's name starts with a dot


def named_tables(files: Sequence[StoredFile]) -> list[tuple[StoredFile, Table, View]]:
    """Name each table after its file's stem, plus the sheet if there are several. An older namesake gets a number."""
    named, taken = [], set[str]()
    for file in reversed(files):
        for index, table in enumerate(file.contents.tables):
            written = "_".join(filter(None, [Path(file.name).stem, table.sheet]))
            base = re.sub(r"\W+", "_", written).strip("_") or "data"
            name = next(n for n in (base, *(f"{base}_{n}" for n in range(2, len(taken) + 3))) if n.lower() not in taken)
            taken.add(name.lower())
            aliases = (written,) if name == base != written else ()
            named.append((file, table, View(name, database_of(file.path), f"t{index}", aliases)))
    return named
