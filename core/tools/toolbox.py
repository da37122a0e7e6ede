"""Which tools a request may use, and which of them the model is told about."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from core.domain.events import FileKind
from core.domain.messages import ToolSpec
from core.domain.records import Request
from core.prompts import prompt_text
from core.routing import route
from core.routing.instruction import read
from core.tools.decorator import Tool, ToolSettings
from core.tools.mcp.servers import McpServers
from core.tools.registry import Registry, builtin_tools, traits_of
from core.tools.selection import choose


class Toolbox:
    """The built-in tools, the owner's and those of MCP servers, limited to the `allowed` names if any are given."""

    def __init__(
        self, own: Sequence[Tool] = (), allowed: Collection[str] | None = None, settings: ToolSettings | None = None
    ) -> None:
        self.servers: McpServers | None = None
        self.settings = settings or ToolSettings()
        self._own, self._allowed = own, allowed
        self._cached_registry = lru_cache(maxsize=1)(self._build_registry)

    @property
    def names(self) -> list[str]:
        """The names of the built-in tools and the owner's, allowed or not."""
        return [*builtin_tools(), *(tool.name for tool in self._own)]

    async def ready(self) -> None:
        if self.servers:
            await self.servers.ready()

    def registry(self) -> Registry:
        return self._cached_registry(self.servers.tools if self.servers else ())

    def find(self, name: str, request: Request) -> Tool | None:
        """Return the tool if the request may call it, whether or not it was offered."""
        tool = self.registry().find(name)
        return tool if tool and _is_available(tool, request) else None

    def offered(
        self, request: Request, files: Collection[FileKind] = (), *, small_model: bool = False, plans: bool = False
    ) -> list[Tool]:
        """Return the tools to list in the prompt, given the chat's kinds of file and whether the mode plans."""
        tools = [
            tool
            for tool in self.registry()
            if _is_available(tool, request)
            and tool.traits.needs in (None, *files)
            and tool.traits.relevant(request, small_model, plans)
        ]
        if small_model and self._allowed is None:
            return self._for_small_model(tools, request, files)
        return tools

    def limit(
        self, tools: Sequence[Tool], about: str, window: int, *, small_model: bool = False
    ) -> tuple[list[Tool], list[Tool]]:
        """Split the tools into those to list and those that `find_tools` looks up. Built-in ones are all listed."""
        look_up = self.registry().find("find_tools")
        if look_up is None:  # the owner has named the tools to allow, and not this one
            return list(tools), []
        added = [tool for tool in tools if tool.name not in builtin_tools()]
        own = [tool.spec.name for tool in self._own]
        chosen = choose([tool.spec for tool in added], own, about, window, small_model)
        others = [tool for tool in added if tool.spec.name not in chosen]
        if not others:
            return list(tools), []
        return [*(tool for tool in tools if tool not in others), look_up], others

    def _build_registry(self, mcp_tools: tuple[Tool, ...]) -> Registry:
        # A server that is down may be the one with a tool that is allowed by name.
        strict = self.servers is None
        return Registry([*builtin_tools().values(), *mcp_tools, *self._own], self._allowed, strict)

    def _for_small_model(self, tools: list[Tool], request: Request, files: Collection[FileKind]) -> list[Tool]:
        added = [tool for tool in self.registry() if tool not in builtin_tools().values()]
        has_owner_tools = not all(map(_is_general_look_up, added))
        # Asked to write, or about an attached file, a small model would search instead.
        hide_look_ups = bool(files and request.files) or route(request.text).mode == "reflect"
        cued = cued_tools(request.text)

        def is_shown(tool: Tool) -> bool:
            if tool.traits.cue and tool.name not in cued:
                return False
            if hide_look_ups and _is_general_look_up(tool):
                return False
            if tool.traits.small_models == "with_owner_tools":
                return has_owner_tools
            return tool.traits.small_models == "always"

        return list(filter(is_shown, tools))


def offered_spec(tool: Tool, files: Collection[FileKind]) -> ToolSpec:
    """Return what a model is shown of a tool, given the chat's kinds of file."""
    spec, hidden = tool.spec, tool.traits.table_argument
    if tool.effect:
        return replace(spec, description=f"{spec.description} {prompt_text('executor', 'needs_approval')}")
    if not hidden or "table" in files:
        return spec
    properties = {name: schema for name, schema in spec.parameters["properties"].items() if name != hidden}
    return ToolSpec(spec.name, spec.description.rpartition("\n\n")[0], {**spec.parameters, "properties": properties})


def cued_tools(text: str) -> set[str]:
    """Return the names of the built-in tools whose cue words are in a request."""
    words = read(text).whole
    return {name for name, tool in builtin_tools().items() if tool.traits.cue and re.search(tool.traits.cue, words)}


def _is_general_look_up(tool: Tool) -> bool:
    traits = traits_of(tool.name)  # by name, to include an owner's own `search`
    return traits.only_looks_up and not traits.needs


def _is_available(tool: Tool, request: Request) -> bool:
    if tool.effect and not request.attended:  # nobody could approve it
        return False
    if request.recipe and (tool.effect or tool.traits.lasting):  # planned afresh, its request would do them again
        return False
    return tool.traits.available(request)
