"""`thrice tool`: one call, outside any run."""

import sys
from collections.abc import Sequence
from pathlib import Path

from bot.app import open_data, open_tools, share_files
from bot.commands.context import TERMINAL
from bot.settings import Settings, SettingsError
from bot.terminal.display import Display, printable
from bot.terminal.session import OUTSIDE_CONVERSATION, attach, owner
from core.domain.errors import AskUser, HandOver, ToolError
from core.domain.records import Request, ToolResult
from core.tools.decorator import ToolContext
from core.tools.invoke import invoke, observation


async def run_tool(settings: Settings, name: str, arguments: str, paths: Sequence[Path]) -> int:
    """Run a tool and print its result. Typing the command counts as the owner's approval."""
    display, caller = Display(lambda: sys.stderr), owner(settings.terminal_language, OUTSIDE_CONVERSATION)
    async with open_data(settings) as store, open_tools(settings) as tools:
        share_files(settings, store)
        await tools.ready()
        registry = tools.registry()
        tool = registry.find(name)
        if tool is None:
            raise SettingsError(f"There is no tool named {name}. The tools are: {', '.join(t.name for t in registry)}.")
        files = await attach(store, caller, paths, display)
        request = Request(
            text="",
            chat=TERMINAL,
            user=TERMINAL,
            zone=settings.timezone,
            files=files,
            chat_files=not files,
            language=settings.terminal_language,
        )
        context = ToolContext(store, request, tools.settings)
        try:
            result = await invoke(tool, tool.bind(arguments), settings.tool_timeout, context)
        except ToolError as error:
            result = ToolResult("invalid", str(error))
        except (AskUser, HandOver):
            result = ToolResult("invalid", f"{tool.name} works only inside a run.")
        print(printable(store.clean(observation(result.outcome, result.output))))
        for made in (result.made, *(result.report.charts if result.report else ())):
            file = await store.files.get(made.file) if made else None
            if file:
                display.note(f"📎 {file.path}")
    return 0 if result.outcome == "ok" else 1
