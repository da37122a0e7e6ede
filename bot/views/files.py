"""The receipt for an uploaded file, and the list of a chat's files."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil
from zoneinfo import ZoneInfo

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.lists import page_buttons, page_of
from bot.views.translator import Translator, shorten
from core.domain.files import KEPT_VERSIONS, Remark, Table
from core.domain.records import StoredFile
from core.files.catalogue import NamedTable, named_tables, uploaded_before
from core.files.column_changes import column_changes
from core.files.tables.notes import first_few
from core.files.upload import MAX_FILES

MAX_COLUMNS = 40
MAX_CHANGED = 8  # columns named in one list
MAX_CHOICE_BUTTONS = 60  # Telegram takes 100 buttons
NEARLY_FULL = MAX_FILES - 5
ALL_VERSIONS = "all-"  # before a file's id in a button


def received(file: StoredFile, before: Sequence[StoredFile], after: Sequence[StoredFile], t: Translator) -> ChatMessage:
    """Return the receipt, given all of the chat's uploads before and after this one."""
    lines = [] if file.contents.kind == "table" else [_size_text(file, t)]
    tables = named_tables(after)
    for source, table, view in tables:
        if source.id != file.id:
            continue
        columns = _listed([column.name for column in table.columns], MAX_COLUMNS)
        if file.contents.kind == "document":
            place = [t("file.on_page", page=table.page) if table.page else "", table.title]
            lines += [" · ".join(filter(None, place))] if any(place) else []
        elif table.sheet:
            lines.append(t("file.sheet", sheet=table.sheet))
        lines.append(t("file.table", name=view.name, rows=table.rows, count=len(table.columns), columns=columns))
        lines += _remarks(table.remarks, t) + _changed_columns(file, table, tables, t)
    lines += _remarks(file.contents.remarks, t)
    if file.contents.kind != "picture":
        lines += _versions(file, before, after, t)
        count = len({other.name for other in after if other.contents.kind != "picture"})
        if count >= NEARLY_FULL:
            lines.append(t("file.nearly_full", count=count, most=MAX_FILES))
    title = f"{file.name} (v{file.version})" if file.is_earlier else file.name
    buttons = _choice_buttons(file, t)
    return ChatMessage.of(Span(title, "bold"), "\n", "\n".join(lines), buttons=buttons)


def _choice_buttons(file: StoredFile, t: Translator) -> list[list[Button]]:
    """Return a button for each total or doubtful row. It names the wanted state, so a second press does no harm."""
    tables = file.contents.tables
    choices = [
        (index, number, choice) for index, table in enumerate(tables) for number, choice in enumerate(table.choices)
    ]
    choices.sort(key=lambda each: not each[2].is_doubtful)
    buttons = []
    for index, number, choice in choices[:MAX_CHOICE_BUTTONS]:
        key = "file.leave_out" if choice.is_counted else "file.put_back"
        lines = first_few(choice.lines)
        if choice.count > 1:
            label = t(f"{key}_many", count=choice.count, lines=lines)
        else:
            label = f"{t(key, lines=lines)} · {shorten(choice.example, 24)}"
        if sheet := tables[index].sheet:
            label = f"{shorten(sheet, 12)} · {label}"
        buttons.append([Button(label, f"count_rows:{file.id}:{index}-{number}-{int(not choice.is_counted)}")])
    return buttons


def _versions(file: StoredFile, before: Sequence[StoredFile], after: Sequence[StoredFile], t: Translator) -> list[str]:
    """Say what became of the earlier uploads of this name."""
    earlier = [other for other in before if other.name == file.name and other.contents.kind != "picture"]
    if not earlier:
        return []
    if earlier[-1].version == file.version:
        return [t("file.unchanged")]
    names = [view.name for source, _, view in named_tables(after) if source.id == earlier[-1].id]
    lines = [t("file.kept_as", names=", ".join(names)) if names else t("file.kept")]
    if all(other.id != earlier[0].id for other in after):
        lines.append(t("file.oldest_deleted", count=KEPT_VERSIONS, version=earlier[0].version))
    return lines


def _changed_columns(file: StoredFile, table: Table, tables: Sequence[NamedTable], t: Translator) -> list[str]:
    """Name the columns that differ from the file's last version, or else from the last upload of the same export."""
    earlier = [
        (source.name == file.name and other.sheet == table.sheet, view.name, column_changes(other, table))
        for source, other, view in uploaded_before(file, table, tables)
    ]
    versions = [(name, changes) for is_version, name, changes in earlier if is_version]
    alike = [(name, changes) for _, name, changes in earlier if changes.is_same_export]
    if not (versions or alike):
        return []
    name, changes = (versions or alike)[0]
    kinds = {"added": changes.added, "removed": changes.removed, "retyped": changes.retyped}
    parts = [t(f"file.columns_{kind}", columns=_listed(columns)) for kind, columns in kinds.items() if columns]
    return [t("file.columns_changed", name=name, changes=" ".join(parts))] if parts else []


def _listed(names: Sequence[str], most: int = MAX_CHANGED) -> str:
    return ", ".join(shorten(name, 40) for name in names[:most]) + (", …" if len(names) > most else "")


def refusal(name: str, why: Remark, t: Translator) -> str:
    return t("file.refused", name=shorten(name), why=why.text(t.language))


def listing(
    files: Sequence[StoredFile], deletable: Sequence[StoredFile], page: int, zone: str, t: Translator
) -> ChatMessage:
    """List each file with its earlier versions, the newest file first."""
    if not files:
        return ChatMessage.of(t("list.no_files"))
    shown, page, more = page_of([file for file in reversed(files) if not file.is_earlier], page)
    text, buttons = "", []
    for file in shown:
        text += f"\n\n{file.name}\n{ceil(file.size / 1024):,} KB · {_size_text(file, t)}"
        row = [Button(t("button.delete", name=shorten(file.name, 40)), f"delete_file:{ALL_VERSIONS}{file.id}:{page}")]
        earlier = [_dated(other, zone) for other in files if other.is_earlier and other.name == file.name]
        if earlier:
            text += "\n" + t("file.earlier", versions=", ".join(earlier))
            row.append(Button(t("file.delete_latest"), f"delete_file:{file.id}:{page}"))
        if any(table.choices for table in file.contents.tables):
            row.append(Button(t("file.total_rows"), f"receipt:{file.id}"))
        if file in deletable:
            buttons.append(row)
    return ChatMessage.of(Span(t("list.files"), "bold"), text, buttons=[*buttons, page_buttons("files", page, more)])


def _dated(file: StoredFile, zone: str) -> str:
    return f"v{file.version} ({datetime.fromtimestamp(file.sent, ZoneInfo(zone)).date()})"


def _size_text(file: StoredFile, t: Translator) -> str:
    contents = file.contents
    if contents.kind == "table":
        return t("file.rows", rows=sum(table.rows for table in contents.tables))
    if contents.kind == "picture":
        return t("file.picture")
    return t("file.pages" if contents.pages else "file.text", pages=contents.pages, characters=contents.characters)


def _remarks(remarks: Sequence[Remark], t: Translator) -> list[str]:
    return [f"⚠ {remark.text(t.language)}" for remark in remarks]
