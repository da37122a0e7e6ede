"""The real engine and the configured model, with nobody watching."""

from contextlib import asynccontextmanager

from bot.app import open_data, open_engine
from bot.settings import load_settings
from bot.terminal.ask import StepsOnly
from core.domain.records import Request


class Bench:
    def __init__(self, store, engine):
        self.store, self.engine = store, engine
        self.models = engine._services.models

    async def run(self, text, mode, chat, **fields):
        fields = {"attended": False, "progress": "quiet", "memory": False, "conversation": False, **fields}
        record = await self.engine.submit(Request(text=text, mode=mode, chat=chat, user=chat, **fields))
        await self.engine.idle(chat)
        return await self.engine.trajectory(record)


@asynccontextmanager
async def open_bench():
    settings = load_settings()
    async with open_data(settings) as store, open_engine(settings, store, StepsOnly(), "benchmark") as engine:
        yield Bench(store, engine)
