"""The engine as the front ends wire it, with an audience that only takes notes."""

import asyncio
import json
from contextlib import AsyncExitStack

from bot.app import open_data, open_engine
from bot.settings import load_settings
from core.domain.events import Answered
from core.domain.records import Request


def verdict(score, reason="Name the price."):
    return json.dumps({"score": score, "reason": reason})


def steps(*listed):
    """A planner's reply from (text, depends_on) or (text, depends_on, tool, arguments)."""
    keys = ("step", "depends_on", "tool_hint", "arguments")
    return json.dumps([{"id": n, **dict(zip(keys, step, strict=False))} for n, step in enumerate(listed, 1)])


def text_of(body):
    return "\n".join(message.get("content") or "" for message in body["messages"])


def sent_to(ai, model):
    return [body for body in ai.requests if body["model"] == model]


class Workbench:
    def __init__(self):
        self.asked, self.previews, self.concluded = [], [], []
        self.on_event = None
        self.engine = None
        self._stack = AsyncExitStack()

    async def start(self):
        settings = load_settings()
        self.store = await self._stack.enter_async_context(open_data(settings))
        self.engine = await self._stack.enter_async_context(open_engine(settings, self.store, self, "test"))
        self.engine.resume(await self.store.runs.take_over(self.engine.worker))

    async def close(self):
        await self._stack.aclose()
        self.engine = None

    async def restart(self):
        await self.close()
        await self.start()

    async def submit(self, text, mode="auto", chat="1", **fields):
        if self.engine is None:
            await self.start()
        return await self.engine.submit(Request(text=text, mode=mode, chat=chat, **{"user": chat, **fields}))

    async def settled(self, record):
        async with asyncio.timeout(60):
            await self.engine.idle(record.request.chat)
        return await self.engine.trajectory(await self.store.runs.get(record.id))

    async def run(self, text, mode="auto", **fields):
        return await self.settled(await self.submit(text, mode, **fields))

    async def reply(self, trajectory, decision, text=""):
        assert await self.engine.answer(self.asked[-1].wait, Answered(decision, text, "owner"))
        return await self.settled(trajectory.record)

    def preview(self, trajectory, text):
        self.previews.append(text)

    async def progress(self, trajectory, event):
        if self.on_event:
            await self.on_event(trajectory, event)

    async def ask(self, trajectory, asked):
        if asked not in self.asked:
            self.asked.append(asked)

    async def conclude(self, trajectory):
        self.concluded.append(trajectory.record.id)
