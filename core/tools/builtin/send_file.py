"""Sending the user a text file or a spreadsheet."""

from core.files.queries.export import export
from core.tools.chat_files import save_file, table_views
from core.tools.decorator import Output, ToolContext, builtin

CUE = r"\b(export|download|csv|xlsx|excel)\b|(as|in) a file|导出|下载|存成|发.{0,6}文件"


@builtin(order=110, cue=CUE, runs_sql=True)
async def send_file(context: ToolContext, name: str, content: str = "", query: str = "") -> Output:
    """Send the user a .md, .txt, .csv or .xlsx file, made from either content or a SELECT."""
    name, data, summary = await export(await table_views(context), name, content, query)
    return Output(f"{name} is sent with the answer: {summary}", made=await save_file(context, name, data))
