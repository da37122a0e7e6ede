"""What a model is told of the chat's files: the shape of tables, and the opening of a document that was just sent."""

from collections.abc import Sequence

from core.domain.events import FileContext, PastTurn, TableOutline
from core.domain.files import Table
from core.domain.ports import Files
from core.domain.records import Request, StoredFile
from core.files.catalogue import named_tables, visible
from core.files.documents.citation_labels import quoted
from core.files.queries.survey import Survey, survey_tables
from core.models.tokens import estimate
from core.models.window import excerpt
from core.prompts import prompt_text
from core.routing.tables import is_small_talk
from core.runtime.table_descriptions import Detail, describe_table

PICTURE_TURNS = 3  # for which a picture stays in view
MAX_PICTURES = 10
MAX_OPENING = 200  # passages
MAX_SEARCHED_TABLES = 4


async def file_contexts(
    store: Files, request: Request, turns: Sequence[PastTurn], window: int, *, small_model: bool, match: str
) -> tuple[FileContext, ...]:
    """The request's own files share a third of the window, and the others a sixth.

    Each table comes with the cell values that the text `match` mentions.
    """
    files = await visible(store, request)
    in_view = {*request.files, *(name for turn in turns[-PICTURE_TURNS:] for name in turn.files)}
    pictures = [file for file in files if file.contents.kind == "picture" and file.name in in_view][-MAX_PICTURES:]
    told = [FileContext(file.id, file.name, "picture", file.name) for file in pictures]
    readable = [file for file in files if file.contents.kind != "picture"]
    tables, own = named_tables(readable), sum(file.name in request.files for file in readable)
    sent_first = sorted(tables, key=lambda named: named[0].name not in request.files)
    searched = [view for _, _, view in sent_first[:MAX_SEARCHED_TABLES]]
    surveys = await survey_tables(searched, match) if searched and not is_small_talk(request.text) else {}
    for file in readable:
        sent = file.name in request.files
        room = window // 3 // own if sent else window // 6 // (len(readable) - own)
        if file.contents.kind == "document":
            told.append(await _document(store, file, room if sent else 0))
        else:
            named = {view.name: table for of, table, view in tables if of is file}
            told.append(_table_file(file, named, surveys, room, "short" if small_model else "full"))
    return tuple(told)


def _table_file(
    file: StoredFile, tables: dict[str, Table], surveys: dict[str, Survey], room: int, detail: Detail
) -> FileContext:
    surveyed = [(name, table, surveys.get(name, Survey())) for name, table in tables.items()]
    text = "\n\n".join(describe_table(*each, detail) for each in surveyed)
    if estimate(text) > room:
        text = excerpt("\n\n".join(describe_table(*each, "names") for each in surveyed), room)
    return FileContext(file.id, file.name, "table", text, tables=tuple(_outline(*each) for each in surveyed))


def _outline(name: str, table: Table, survey: Survey) -> TableOutline:
    dates = next((column.values for column in table.columns if column.type in ("DATE", "TIMESTAMP")), "")
    return TableOutline(name, table.rows, tuple(column.name for column in table.columns), dates, survey.mentions)


async def _document(store: Files, file: StoredFile, room: int) -> FileContext:
    passages = await store.first_passages(file.id, MAX_OPENING + 1) if room else []
    shown = []
    for passage in passages[:MAX_OPENING]:
        room -= estimate(passage.text + passage.heading + file.name) + 5
        if room < 0:
            break
        shown.append((file.name, passage))
    extent = "document_whole" if shown and len(shown) == len(passages) else "document_opening" if shown else "document"
    text, labels = quoted(shown)
    remarks = [f"({remark.en})" for remark in file.contents.remarks]
    lines = filter(None, [prompt_text("executor", extent, name=file.name), *remarks, text])
    return FileContext(file.id, file.name, "document", "\n".join(lines), labels)
