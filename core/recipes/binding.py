"""Chooses the uploads that stand in for saved tables, and points saved calls at them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from core.domain.files import Column, Table
from core.domain.recipes import Binding, ChangedColumn, ColumnKind, SavedCall, SavedTable
from core.domain.records import StoredFile
from core.files.catalogue import named_tables
from core.recipes.sql_names import rebound_condition, rebound_query, table_key

QUERY_TOOLS = ("sql", "chart", "send_file", "python")  # their `query` is SQL
VERSION = re.compile(r"_v\d+$")


@dataclass(frozen=True)
class Candidate:
    file: StoredFile
    table: Table
    name: str

    @property
    def columns(self) -> dict[str, Column]:
        return {column.name.casefold(): column for column in self.table.columns}


def bind(saved: Sequence[SavedTable], files: Sequence[StoredFile], sent: Collection[str] = ()) -> Binding | None:
    """Give each saved table one of the `sent` files, or else the newest upload like it. None if one gets nothing.

    Tables that came in different files are given different files, where there are enough.
    """
    free = [Candidate(file, table, view.name) for file, table, view in named_tables(files)]
    free = [one for one in free if one.file.contents.kind == "table" or _stands_in(one, saved, sent)]
    chosen: dict[str, Candidate] = {}
    if len(saved) > 1:  # tables that look alike, such as north and south, are told apart only by name
        # Versions of one table are told apart by age instead, since next week's may come under any name.
        versions = {VERSION.sub("", table.name) for table in saved if table.is_earlier}
        for table in (table for table in saved if table.name not in versions):
            if again := next((one for one in free if one.name == table.name and _is_newer(one, saved)), None):
                chosen[table.name] = again
                free.remove(again)
    # A file that was sent with the request is used even if it is like none of the tables.
    just_sent = [one for one in free if one.file.name in sent and not one.file.is_earlier]
    is_foreign = not any(_is_like(table, one) for table in saved for one in just_sent)
    # A table whose sheet was sent again chooses before one that would take that sheet for want of its own.
    for table in sorted(saved, key=lambda each: (-each.file, not any(_is_same_sheet(each, one) for one in just_sent))):
        if table.name in chosen:
            continue
        others = {chosen[other.name].file.id for other in saved if other.name in chosen and other.file != table.file}
        takes_sent = is_foreign and not chosen
        usable = [one for one in free if _is_right_version(table, one, alone=len(saved) == 1)]
        fitting = [one for one in usable if _is_like(table, one) or (takes_sent and one.file.name in sent)]
        if not fitting:
            return None
        chosen[table.name] = max(fitting, key=lambda one: (one.file.id not in others, _rank(table, one, sent)))
        free.remove(chosen[table.name])
    newest = max((one.file.id for one in chosen.values()), default=0)
    newer = [one.file.name for one in free if one.file.id > newest and not one.file.is_earlier]
    return Binding(
        tables={name: chosen[table.name].name for table in saved for name in (table.name, *table.other_names)},
        files=tuple(dict.fromkeys(one.file.name for one in chosen.values())),
        newest_file=newest,
        passed_over=newer[0] if newer and chosen and not sent else "",
        changes=tuple(change for table in saved for change in _changes(table, chosen[table.name])),
    )


def rebound(call: SavedCall, tables: Mapping[str, str]) -> SavedCall:
    """Return the call with today's tables in place of the saved ones."""
    arguments = dict(call.arguments)
    if call.tool == "report":
        arguments["table"] = tables.get(arguments["table"], arguments["table"])
        arguments["where"] = rebound_condition(arguments.get("where", ""), tables)
    elif query := sql_of(call):
        arguments["query"] = rebound_query(query, tables)
    return SavedCall(call.tool, arguments)


def sql_of(call: SavedCall) -> str:
    return str(call.arguments.get("query") or "") if call.tool in QUERY_TOOLS else ""


def column_kind(column: Column) -> ColumnKind:
    if column.type in ("DATE", "TIMESTAMP"):
        return "date"
    return "number" if column.type.startswith(("BIGINT", "DECIMAL", "DOUBLE")) else "any"


def _is_newer(candidate: Candidate, saved: Sequence[SavedTable]) -> bool:
    return not candidate.file.is_earlier and candidate.file.id > max(table.file for table in saved)


def _is_right_version(saved: SavedTable, candidate: Candidate, *, alone: bool) -> bool:
    """An earlier version stands in only for an earlier version. Read beside the latest, that means the one before."""
    return candidate.file.is_earlier == saved.is_earlier or (saved.is_earlier and not alone)


def _is_like(saved: SavedTable, candidate: Candidate) -> bool:
    """Whether it is the same export. One with a changed column counts, or last week's file would be used instead."""
    missing = sum(name.casefold() not in candidate.columns for name in saved.columns)
    if not _changes(saved, candidate):
        return missing <= len(saved.columns) // 2
    return candidate.name == saved.name or missing <= (len(saved.columns) + 1) // 3


def _stands_in(candidate: Candidate, saved: Sequence[SavedTable], sent: Collection[str]) -> bool:
    """Whether a document's table may be used: it is like a saved one, and was sent for this or has the same name."""
    alike = [table for table in saved if _is_like(table, candidate)]
    return any(candidate.file.name in sent or candidate.name == table.name for table in alike)


def _rank(saved: SavedTable, candidate: Candidate, sent: Collection[str]) -> tuple[int, ...]:
    """The file that was sent, else the newest. Among a workbook's sheets, one that fits and has the same name."""
    fits = not _changes(saved, candidate)
    is_sent = candidate.file.name in sent and not candidate.file.is_earlier
    return is_sent, is_sent and fits, candidate.file.id, fits, _is_same_sheet(saved, candidate), candidate.table.rows


def _is_same_sheet(saved: SavedTable, candidate: Candidate) -> bool:
    name = VERSION.sub("", saved.name) if saved.is_earlier else saved.name
    return table_key(name).endswith(table_key(candidate.table.sheet))


def _changes(saved: SavedTable, candidate: Candidate) -> list[ChangedColumn]:
    now, before, file = candidate.columns, [name.casefold() for name in saved.columns], candidate.file.name
    gone = [name for name in before if name not in now]
    added = [column.name for name, column in now.items() if name not in before]
    renamed = dict(zip(gone, added, strict=True)) if len(gone) == len(added) <= len(before) // 2 else {}
    changes = []
    for name, kind in saved.needed.items():
        column = now.get(name.casefold())
        if new_name := renamed.get(name.casefold()):
            changes.append(ChangedColumn(file, name, "renamed", new_name))
        elif column is None:
            changes.append(ChangedColumn(file, name, "missing"))
        elif kind != "any" and column.values and column_kind(column) != kind:
            changes.append(ChangedColumn(file, name, kind))
    return changes
