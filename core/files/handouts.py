"""What a model is told of the chat's files: the shape of tables, and the opening of a document that was just sent."""

from collections.abc import Sequence

from core.events import Handout, PastTurn
from core.files.catalogue import named_tables, visible
from core.files.found import Table
from core.files.labels import quoted
from core.models.tokens import estimate
from core.models.window import excerpt
from core.ports import Files, Request, StoredFile
from core.prompts import wording

PICTURE_TURNS = 3  # for which a picture stays in view
MAX_PICTURES = 10
MAX_OPENING = 200  # passages


async def handouts(store: Files, request: Request, turns: Sequence[PastTurn], window: int) -> tuple[Handout, ...]:
    """The request's own files share a third of the window, and the others a sixth."""
    files = await visible(store, request)
    in_view = {*request.files, *(name for turn in turns[-PICTURE_TURNS:] for name in turn.files)}
    pictures = [file for file in files if file.contents.kind == "picture" and file.name in in_view][-MAX_PICTURES:]
    told = [Handout(file.id, file.name, "picture", file.name) for file in pictures]
    readable = [file for file in files if file.contents.kind != "picture"]
    tables, own = named_tables(readable), sum(file.name in request.files for file in readable)
    for file in readable:
        sent = file.name in request.files
        room = window // 3 // own if sent else window // 6 // (len(readable) - own)
        if file.contents.kind == "document":
            told.append(await _document(store, file, room if sent else 0))
        else:
            named = [(table, view.name) for of, table, view in tables if of is file]
            whole, short = ("\n\n".join(_table(*pair, hints) for pair in named) for hints in (True, False))
            told.append(
                Handout(file.id, file.name, "table", whole if estimate(whole) <= room else excerpt(short, room))
            )
    return tuple(told)


def _table(table: Table, name: str, hints: bool) -> str:
    columns = (
        f"{_identifier(column.name)} {column.type.partition('(')[0]}"
        + (f": {column.values}" if hints and column.values else "")
        for column in table.columns
    )
    heading = wording("executor", "table", name=_identifier(name), rows=table.rows)
    return "\n".join([heading, *columns, *(f"({remark.en})" for remark in table.remarks)])


def _identifier(name: str) -> str:
    """Always quoted: a column may be called Group or Order."""
    return '"' + name.replace('"', '""') + '"'


async def _document(store: Files, file: StoredFile, room: int) -> Handout:
    passages = await store.opening(file.id, MAX_OPENING + 1) if room else []
    shown = []
    for passage in passages[:MAX_OPENING]:
        room -= estimate(passage.text + passage.heading + file.name) + 5
        if room < 0:
            break
        shown.append((file.name, passage))
    extent = "document_whole" if shown and len(shown) == len(passages) else "document_opening" if shown else "document"
    text, labels = quoted(shown)
    remarks = [f"({remark.en})" for remark in file.contents.remarks]
    lines = filter(None, [wording("executor", extent, name=file.name), *remarks, text])
    return Handout(file.id, file.name, "document", "\n".join(lines), labels)
