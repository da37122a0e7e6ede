"""The receipt for an uploaded file, and the list of a chat's files."""

from collections.abc import Sequence
from math import ceil

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.lists import page_buttons, page_of
from bot.views.translator import Translator, shorten
from core.domain.files import Remark
from core.domain.records import StoredFile
from core.files.catalogue import named_tables

MAX_COLUMNS = 40


def received(file: StoredFile, among: Sequence[StoredFile], t: Translator) -> ChatMessage:
    lines = [] if file.contents.tables else [_size_text(file, t)]
    for source, table, view in named_tables(among):
        if source.id != file.id:
            continue
        names = [shorten(column.name, 40) for column in table.columns]
        columns = ", ".join(names[:MAX_COLUMNS]) + (", …" if len(names) > MAX_COLUMNS else "")
        if table.sheet:
            lines.append(t("file.sheet", sheet=table.sheet))
        lines.append(t("file.table", name=view.name, rows=table.rows, count=len(names), columns=columns))
        lines += _remarks(table.remarks, t)
    return ChatMessage.of(Span(file.name, "bold"), "\n", "\n".join(lines + _remarks(file.contents.remarks, t)))


def refusal(name: str, why: Remark, t: Translator) -> str:
    return t("file.refused", name=shorten(name), why=why.text(t.language))


def listing(files: Sequence[StoredFile], deletable: Sequence[StoredFile], page: int, t: Translator) -> ChatMessage:
    if not files:
        return ChatMessage.of(t("list.no_files"))
    shown, page, more = page_of(files[::-1], page)
    lines = "".join(f"\n\n{file.name}\n{ceil(file.size / 1024):,} KB · {_size_text(file, t)}" for file in shown)
    delete = [
        [Button(t("button.delete", name=shorten(file.name, 40)), f"delete_file:{file.id}:{page}")]
        for file in shown
        if file in deletable
    ]
    return ChatMessage.of(Span(t("list.files"), "bold"), lines, buttons=[*delete, page_buttons("files", page, more)])


def _size_text(file: StoredFile, t: Translator) -> str:
    contents = file.contents
    if contents.tables:
        return t("file.rows", rows=sum(table.rows for table in contents.tables))
    if contents.kind == "picture":
        return t("file.picture")
    return t("file.pages" if contents.pages else "file.text", pages=contents.pages, characters=contents.characters)


def _remarks(remarks: Sequence[Remark], t: Translator) -> list[str]:
    return [f"⚠ {remark.text(t.language)}" for remark in remarks]
