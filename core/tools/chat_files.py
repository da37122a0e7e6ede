"""How tools read the chat's tables and store files for the user."""

from core.domain.events import GeneratedFile
from core.domain.records import FileOwner
from core.files.catalogue import NamedTable, named_tables, visible_files
from core.files.queries.engine import View
from core.tools.decorator import ToolContext


async def chat_tables(context: ToolContext) -> list[NamedTable]:
    """Return the tables that the request may query, earlier versions included."""
    return named_tables(await visible_files(context.store.files, context.request, context.run, earlier=True))


async def table_views(context: ToolContext) -> list[View]:
    return [view for _, _, view in await chat_tables(context)]


async def save_file(context: ToolContext, name: str, data: bytes, lacks_font: bool = False) -> GeneratedFile:
    request = context.request
    owner = FileOwner(request.chat, request.topic, request.user)
    stored = await context.store.files.save(owner, name, data, context.run)
    return GeneratedFile(stored.id, stored.name, lacks_font)
