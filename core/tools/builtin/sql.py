"""Querying the chat's tables."""

from core.files.queries.engine import answer, capped
from core.tools.chat_files import table_views
from core.tools.decorator import ToolContext, builtin


@builtin(order=80, needs="table", only_looks_up=True, runs_sql=True)
async def sql(context: ToolContext, query: str) -> str:
    """Run one DuckDB SELECT over all rows of the user's tables."""
    return await capped(answer, await table_views(context), query, context.small_model)
