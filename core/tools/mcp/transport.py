"""The channel to one MCP server: a child process's pipes, or HTTP."""

import logging
import os
import re
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from core.support.loopback import is_loopback
from core.tools.mcp.config import Server

log = logging.getLogger(__name__)
# It would log a traceback, quoting the server, for every stray line. What matters becomes the server's problem.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)

MAX_LINE = 10_000
CONNECT_SECONDS = 10

_UNINFORMATIVE = re.compile(r"\W*$|at |Node\.js v|npm (?:error|ERR!) A complete log")


class Channel:
    def __init__(self, server: Server, on_close: Callable[[], None]) -> None:
        self._server, self._on_close = server, on_close
        self._stderr_reader: threading.Thread | None = None
        self._last_error = ""

    async def last_error(self) -> str:
        """Return the last line on stderr, or the last HTTP refusal."""
        if self._stderr_reader:
            await anyio.to_thread.run_sync(self._stderr_reader.join, 0.5)
        return self._last_error

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        """Messages are relayed because the client tells nobody when an idle server goes away."""
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            try:
                async for message in incoming:
                    await sender.send(message)
            except (anyio.BrokenResourceError, anyio.ClosedResourceError):
                pass
            finally:
                sender.close()
                self._on_close()

        with sender, receiver:
            async with AsyncExitStack() as stack:
                incoming, outgoing = await self._streams(stack)
                async with anyio.create_task_group() as group:
                    group.start_soon(relay)
                    yield receiver, outgoing
                    group.cancel_scope.cancel()

    async def _streams(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if server.transport == "sse":
            return await stack.enter_async_context(sse_client(server.url, httpx_client_factory=self._http))
        if server.transport == "http":
            http = await stack.enter_async_context(await anyio.to_thread.run_sync(self._http))
            return await stack.enter_async_context(streamable_http_client(server.url, http_client=http))
        read_end, write_end = os.pipe()
        self._stderr_reader = threading.Thread(target=self._read_stderr, args=(read_end,), daemon=True)
        self._stderr_reader.start()
        process = StdioServerParameters(
            command=server.command, args=server.args, env=server.env, cwd=server.cwd or None
        )
        with os.fdopen(write_end, "w") as stderr:
            return await stack.enter_async_context(stdio_client(process, stderr))

    def _http(self, headers: object = None, timeout: object = None, auth: object = None) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._last_error = f"HTTP {response.status_code}" if response.is_error else ""

        return httpx2.AsyncClient(
            headers=self._server.headers,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=not is_loopback(urlsplit(self._server.url).hostname or ""),
            event_hooks={"response": [note]},
        )

    def _read_stderr(self, pipe: int) -> None:
        with os.fdopen(pipe, encoding="utf-8", errors="replace") as stderr:
            while line := stderr.readline(MAX_LINE):
                log.debug("MCP server %s: %s", self._server.name, line.rstrip())
                if not _UNINFORMATIVE.match(line.strip()):
                    self._last_error = line.strip()
