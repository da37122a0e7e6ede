"""Lessons, and finding the ones that fit a request."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence

from core.events import Lesson
from core.ports import RunRecord
from storage.borrowing import borrows
from storage.db import Database
from storage.terms import any_of, terms

UNPROVEN_LIFETIME = 90 * 86_400  # seconds for which a lesson that never led to a pass is recalled


class LessonTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, run: RunRecord, key: str, text: str, outside: Sequence[str] = ()) -> int | None:
        """Indexed by its request too: a lesson often names no topic of its own."""
        if len(outside) > 0 and await asyncio.to_thread(borrows, text, outside, run.request.text):
            return None
        async with self._db.transaction() as execute:
            ((lesson,),) = await execute(
                "INSERT INTO lessons (chat, run, key, text, created) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (run, key) DO UPDATE SET key = key RETURNING id",
                *(run.request.chat, run.id, key, text, time.time()),
            )
            words = " ".join(terms(text) + terms(run.request.text))
            await execute("INSERT OR REPLACE INTO lesson_index (rowid, terms) VALUES (?, ?)", lesson, words)
        return int(lesson)

    async def prove(self, lesson: int) -> None:
        await self._db.execute("UPDATE lessons SET proven = 1 WHERE id = ?", lesson)

    async def recall(self, chat: str, text: str, limit: int) -> list[Lesson]:
        query = any_of(terms(text))
        if not query:
            return []
        rows = await self._db.execute(
            "SELECT lessons.* FROM lesson_index JOIN lessons ON lessons.id = lesson_index.rowid"
            " WHERE lesson_index MATCH ? AND chat = ? AND (proven OR created > ?) ORDER BY rank, id DESC LIMIT ?",
            *(query, chat, time.time() - UNPROVEN_LIFETIME, limit * 5),
        )
        distinct = {row["text"]: row for row in rows}
        return [_lesson(row) for row in distinct.values()][:limit]

    async def recent(self, chat: str | None, limit: int, offset: int = 0) -> list[Lesson]:
        """Newest first. None means any chat."""
        sql = "SELECT * FROM lessons WHERE chat = coalesce(?, chat) ORDER BY id DESC LIMIT ? OFFSET ?"
        return [_lesson(row) for row in await self._db.execute(sql, chat, limit, offset)]

    async def get(self, lesson: int) -> Lesson | None:
        return next(map(_lesson, await self._db.execute("SELECT * FROM lessons WHERE id = ?", lesson)), None)

    async def delete(self, lesson: int) -> None:
        await self._db.execute("DELETE FROM lessons WHERE id = ?", lesson)


def _lesson(row: sqlite3.Row) -> Lesson:
    return Lesson(row["id"], row["text"], row["run"], row["chat"], bool(row["proven"]))
