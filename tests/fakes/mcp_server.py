"""A small MCP server, as a script: over stdio, or with `http` or `sse` on a port that it prints."""

import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


async def in_pages(context, call_next):
    if Path(f"forgot-{os.getpid()}").exists():  # noqa: ASYNC240
        raise MCPError(-32000, "Who are you?")
    result = await call_next(context)
    if context.method != "tools/list":
        return result
    start = int((context.params or {}).get("cursor") or 0)
    more = {"nextCursor": str(start + 3)} if result["tools"][start + 3 :] else {}
    return {**result, "tools": result["tools"][start : start + 3], **more}


server = MCPServer("fake", middleware=[in_pages], log_level="ERROR")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


@server.tool(name="env.get")
def variable(name: str) -> str:
    return str(os.getpid()) if name == "pid" else os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers[name]


@server.tool()
def picture() -> Image:
    return Image(data=b"dots", format="png")


@server.tool()
def refuse() -> str:
    raise ToolError("no such order")


@server.tool()
async def hang() -> str:
    Path("hanging").touch()  # noqa: ASYNC240
    await anyio.sleep_forever()


@server.tool()
def die() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
    else:
        print("Welcome! This line is no JSON.", flush=True)
        print("starting up", file=sys.stderr, flush=True)
        server.run()
