"""The owner's MCP servers, connected in the background."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Self

from core.tools.decorator import Tool
from core.tools.mcp.config import Server

if TYPE_CHECKING:
    from core.tools.mcp.connection import Connection

READY_SECONDS = 20.0  # after that, a slow server joins when it can


class McpServers:
    def __init__(self, servers: Sequence[Server], reserved: Collection[str] = ()) -> None:
        self._servers, self._reserved = servers, reserved
        self._connections: list[Connection] = []
        self._tasks: list[asyncio.Task[None]] = []
        self.tools: tuple[Tool, ...] = ()  # the same tuple until a server's tools change
        self._starting: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        if self._servers:
            self._starting = asyncio.create_task(self._start())
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._starting:
            self._starting.cancel()
            for connection in self._connections:
                connection.stop()
            await asyncio.wait([self._starting, *self._tasks])

    async def ready(self) -> None:
        """Wait until each server has been tried once, for `READY_SECONDS` from the start at most."""
        if self._starting and not self._starting.done():
            await asyncio.wait([self._starting])

    @property
    def problems(self) -> dict[str, str]:
        """For each server that is down, the reason."""
        known = {each.server.name: each.problem for each in self._connections if each.problem or each.tried.is_set()}
        problems = {server.name: known.get(server.name, "still starting") for server in self._servers}
        return {name: problem for name, problem in problems.items() if problem}

    async def _start(self) -> None:
        await asyncio.to_thread(import_module, "core.tools.mcp.tools")  # takes a second
        from core.tools.mcp.connection import Connection
        from core.tools.mcp.tools import named_tools

        def update_tools() -> None:
            self.tools = named_tools(self._connections, self._reserved)

        self._connections = [Connection(server, update_tools) for server in self._servers]
        self._tasks = [asyncio.create_task(each.run()) for each in self._connections]
        with suppress(TimeoutError):
            async with asyncio.timeout(READY_SECONDS):
                for connection in self._connections:
                    await connection.tried.wait()
