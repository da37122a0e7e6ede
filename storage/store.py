"""All the tables, over one connection."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from storage.chats import ChatTable
from storage.db import Database, Scrub, open_database
from storage.effects import EffectTable
from storage.files import FileTable
from storage.inbox import InboxTable
from storage.lessons import LessonTable
from storage.outbox import OutboxTable
from storage.people import PeopleTable
from storage.runs import RunTable
from storage.waits import WaitTable


class SqliteStore:
    outages = (sqlite3.OperationalError, OSError)

    def __init__(self, db: Database, folder: Path) -> None:
        self.clean = db.clean
        self.runs = RunTable(db)
        self.waits = WaitTable(db)
        self.effects = EffectTable(db)
        self.lessons = LessonTable(db)
        self.files = FileTable(db, folder.absolute() / "files")
        self.chats = ChatTable(db)
        self.people = PeopleTable(db)
        self.inbox = InboxTable(db)
        self.outbox = OutboxTable(db)


@asynccontextmanager
async def open_store(folder: Path, scrub: Scrub = str) -> AsyncIterator[SqliteStore]:
    async with open_database(folder / "thrice.db", scrub) as db:
        yield SqliteStore(db, folder)
