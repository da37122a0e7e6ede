"""A TOOL_FILES file whose tools keep a ledger, so that a test can count and hold them across restarts."""

import asyncio

SOURCE = '''
import asyncio
from pathlib import Path

from core import tool

HERE = Path(__file__).parent


async def enter(line):
    with (HERE / "ledger.txt").open("a", encoding="utf-8") as ledger:
        ledger.write(line + "\\n")
    name = line.split()[0]
    while (HERE / f"hold-{name}").exists():
        await asyncio.sleep(0.01)
    if (HERE / f"break-{name}").exists():
        raise ConnectionError("the service is down")


@tool
async def search(query: str) -> str:
    """Search the web."""
    await enter(f"search {query}")
    return f"facts about {query}"


@tool
async def dump(size: int, letter: str = "x") -> str:
    """Return a long text."""
    await enter(f"dump {size}")
    return f"start {letter * size} end"


@tool(effect=True)
async def refund(order_id: str, amount: float) -> str:
    """Refund an order."""
    await enter(f"refund {order_id} {amount:g}")
    return f"refunded {amount:g} for {order_id}"


@tool(effect=True, approver="requester")
async def subscribe(topic: str) -> str:
    """Subscribe the user to a topic."""
    await enter(f"subscribe {topic}")
    return f"subscribed to {topic}"
'''


class Shop:
    def __init__(self, folder):
        self._folder = folder
        self.file = folder / "shop_tools.py"
        self.file.write_text(SOURCE, encoding="utf-8")

    @property
    def ledger(self):
        path = self._folder / "ledger.txt"
        return path.read_text(encoding="utf-8").splitlines() if path.exists() else []

    def hold(self, tool):
        """Calls of this tool begin, and then hang."""
        (self._folder / f"hold-{tool}").touch()

    def release(self, tool):
        (self._folder / f"hold-{tool}").unlink()

    def break_down(self, tool):
        (self._folder / f"break-{tool}").touch()

    def mend(self, tool):
        (self._folder / f"break-{tool}").unlink()

    async def began(self, count=1):
        async with asyncio.timeout(20):
            while len(self.ledger) < count:  # noqa: ASYNC110  (the tool may run in another process)
                await asyncio.sleep(0.01)
