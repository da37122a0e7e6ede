"""Querying the chat's tables."""

from core.files.queries.engine import answer, capped
from core.files.queries.result_units import scale_note
from core.tools.chat_files import chat_tables
from core.tools.decorator import ToolContext, builtin


@builtin(order=80, needs="table", only_looks_up=True, runs_sql=True)
async def sql(context: ToolContext, query: str) -> str:
    """Run one DuckDB SELECT over all rows of the user's tables."""
    tables = [(table, view) for _, table, view in await chat_tables(context)]
    result = await capped(answer, [view for _, view in tables], query, context.small_model)
    return "\n".join(filter(None, [result, scale_note(tables, query)]))
