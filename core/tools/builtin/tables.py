"""Tools over the chat's tables, and for handing the user a file."""

import re
from dataclasses import replace
from typing import Literal
from zlib import crc32

from core.domain.events import GeneratedFile
from core.domain.records import FileOwner
from core.files.catalogue import named_tables, visible
from core.files.queries.chart import draw
from core.files.queries.engine import View, run_query
from core.files.queries.export import export
from core.tools.decorator import ChatTool, Output, ToolContext


@ChatTool
async def sql(context: ToolContext, query: str) -> str:
    """Run one DuckDB SELECT over all rows of the user's tables."""
    return await run_query(await _views(context), query, context.small_model)


@ChatTool
async def chart(
    context: ToolContext, query: str, kind: Literal["auto", "bar", "line", "pie"] = "auto", title: str = ""
) -> Output:
    """Send the user a chart of a SELECT whose first column is the labels and the others numbers."""
    drawn = await draw(await _views(context), query, kind, title)
    # Named after what it shows, so that one drawn again is delivered once.
    name = re.sub(r"\W+", "_", title)[:40].strip("_") or "chart"
    made = await _keep(context, f"{name}_{crc32(drawn.data.encode()):08x}.png", drawn.png)
    data = "" if context.small_model else drawn.data
    return Output(
        f"{data}\nThe chart is sent with the answer. {drawn.warning}".strip(),
        made=replace(made, lacks_font=bool(drawn.warning)),
    )


@ChatTool
async def send_file(context: ToolContext, name: str, content: str = "", query: str = "") -> Output:
    """Send the user a .md, .txt, .csv or .xlsx file, made from either content or a SELECT."""
    name, data, holds = await export(await _views(context), name, content, query)
    return Output(f"{name} is sent with the answer: {holds}", made=await _keep(context, name, data))


async def _views(context: ToolContext) -> list[View]:
    return [view for _, _, view in named_tables(await visible(context.store.files, context.request))]


async def _keep(context: ToolContext, name: str, data: bytes) -> GeneratedFile:
    request = context.request
    kept = await context.store.files.save(FileOwner(request.chat, request.topic, request.user), name, data, context.run)
    return GeneratedFile(kept.id, kept.name)
