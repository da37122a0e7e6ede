"""Lists the files that a request may use, and names their tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from core.domain.files import Table
from core.domain.ports import Files
from core.domain.records import Request, StoredFile
from core.files.queries.engine import View
from core.files.row_choices import reversed_choices

NamedTable = tuple[StoredFile, Table, View]


async def visible_files(
    files: Files, request: Request, run: int | None = None, *, earlier: bool = False
) -> list[StoredFile]:
    """Return the latest version of each file, oldest first. `run` and `earlier` are as in `Files.of`."""
    stored = await files.of(request.files_chat or request.chat, run, earlier=earlier)
    return [file for file in stored if request.chat_files or file.name in request.files]


async def shared_documents(files: Files, own: Sequence[StoredFile]) -> list[StoredFile]:
    """Return the documents of SHARED_FILES. One whose name the chat also uses is called `shared/NAME`."""
    taken = {file.name.casefold() for file in own}
    shared = await files.shared()
    return [replace(file, name=f"shared/{file.name}") if file.name.casefold() in taken else file for file in shared]


async def visible_documents(files: Files, request: Request, run: int | None = None) -> list[StoredFile]:
    """Return the chat's documents, and then the shared ones."""
    own = await visible_files(files, request, run)
    return [file for file in own if file.contents.kind == "document"] + await shared_documents(files, own)


def database_of(source: Path) -> Path:
    return source.parent / ".tables.duckdb"  # no upload's name starts with a dot


def named_tables(files: Sequence[StoredFile]) -> list[NamedTable]:
    """Name each table after its file's stem, plus the sheet if there are several. An older namesake gets a number.

    Earlier versions add `_v1`, `_v2` and so on. They come last, so that they never take the name of a file.
    """
    named, taken = [], set[str]()
    latest_names: dict[tuple[str, str], str] = {}
    for file in sorted(files, key=lambda file: (file.is_earlier, -file.id)):
        if file.is_earlier and file.contents.kind == "document":  # only its latest version is read
            continue
        for index, table in enumerate(file.contents.tables):
            written = "_".join(filter(None, [Path(file.name).stem, table.sheet]))
            base = re.sub(r"\W+", "_", written).strip("_") or "data"
            if file.is_earlier:
                base = f"{latest_names.get((file.name, table.sheet), base)}_v{file.version}"
                written = f"{written}_v{file.version}"
            numbered = (f"{base}_{number}" for number in count(2))
            name = next(name for name in chain([base], numbered) if name.lower() not in taken)
            taken.add(name.lower())
            if not file.is_earlier:
                latest_names[file.name, table.sheet] = name
            aliases = (written,) if name == base != written else ()
            view = View(name, database_of(file.path), f"t{index}", aliases, file.is_earlier, reversed_choices(table))
            named.append((file, table, view))
    return named


def uploaded_before(
    file: StoredFile, table: Table, tables: Sequence[NamedTable], sent_together: Sequence[str] = ()
) -> list[NamedTable]:
    """Return the tables of the uploads before this one, newest first. Files sent together count as before each other.

    Of a workbook that has a sheet of the table's name, only that sheet is returned.
    """
    together = sent_together if file.name in sent_together and not file.is_earlier else ()
    found = []
    for other, candidate, view in tables:
        is_before = other.id < file.id or (other.name in together and other.name != file.name)
        has_the_sheet = any(each.sheet == table.sheet for each in other.contents.tables)
        if (
            is_before
            and other.contents.kind == file.contents.kind == "table"
            and (candidate.sheet == table.sheet or not has_the_sheet)
        ):
            found.append((other, candidate, view))
    return sorted(found, key=lambda named: -named[0].id)
