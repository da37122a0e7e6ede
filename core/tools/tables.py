"""Tools over the chat's tables, and for handing the user a file."""

import re
from dataclasses import replace
from typing import Literal
from zlib import crc32

from core.events import Made
from core.files.catalogue import named_tables, visible
from core.ports import Holder
from core.queries.chart import draw
from core.queries.engine import View, run_query
from core.queries.export import export
from core.tools.base import ChatTool, Output, Workspace


@ChatTool
async def sql(workspace: Workspace, query: str) -> str:
    """Run one DuckDB SELECT over all rows of the user's tables."""
    return await run_query(await _views(workspace), query, workspace.small_model)


@ChatTool
async def chart(
    workspace: Workspace, query: str, kind: Literal["auto", "bar", "line", "pie"] = "auto", title: str = ""
) -> Output:
    """Send the user a chart of a SELECT whose first column is the labels and the others numbers."""
    drawn = await draw(await _views(workspace), query, kind, title)
    # Named after what it shows, so that one drawn again is delivered once.
    name = re.sub(r"\W+", "_", title)[:40].strip("_") or "chart"
    made = await _keep(workspace, f"{name}_{crc32(drawn.data.encode()):08x}.png", drawn.png)
    data = "" if workspace.small_model else drawn.data
    return Output(
        f"{data}\nThe chart is sent with the answer. {drawn.warning}".strip(),
        made=replace(made, lacks_font=bool(drawn.warning)),
    )


@ChatTool
async def send_file(workspace: Workspace, name: str, content: str = "", query: str = "") -> Output:
    """Send the user a .md, .txt, .csv or .xlsx file, made from either content or a SELECT."""
    name, data, holds = await export(await _views(workspace), name, content, query)
    return Output(f"{name} is sent with the answer: {holds}", made=await _keep(workspace, name, data))


async def _views(workspace: Workspace) -> list[View]:
    return [view for _, _, view in named_tables(await visible(workspace.store.files, workspace.request))]


async def _keep(workspace: Workspace, name: str, data: bytes) -> Made:
    request = workspace.request
    kept = await workspace.store.files.keep(
        Holder(request.chat, request.topic, request.user), name, data, workspace.run
    )
    return Made(kept.id, kept.name)
