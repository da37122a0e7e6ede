"""Lessons and their record: adding, merging, counting and retiring."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Sequence

from core.domain.events import Lesson
from core.domain.records import NewLesson
from core.memory.copied_text import borrows
from core.memory.duplicates import says_the_same
from storage.db import Execute
from storage.search.lesson_recall import RETIRED, Recall, as_lesson

MAX_LESSONS = 20_000  # in one chat
MAX_ABOUT = 2000  # characters kept of the request


class LessonTable(Recall):
    async def add(self, new: NewLesson, outside: Sequence[str] = ()) -> int | None:
        if len(outside) > 0 and await asyncio.to_thread(borrows, new.text, outside, new.about):
            return None
        async with self._db.transaction() as execute:
            if known := await execute("SELECT id FROM lessons WHERE run = ? AND key = ?", new.run, new.key):
                return int(known[0][0])
            told = new.source != "reflection"
            twins = (row for row in await self.resembling(execute, new) if _same(row, new, told))
            lesson = (
                await _merge(execute, twin, new, told) if (twin := next(twins, None)) else await _insert(execute, new)
            )
            if lesson:
                await self.index(execute, lesson)
        return lesson

    async def prove(self, lesson: int) -> None:
        await self._db.execute("UPDATE lessons SET proven = 1 WHERE id = ?", lesson)

    async def credit(self, run: int, lessons: Sequence[int], verdict: int) -> None:
        async with self._db.transaction() as execute:
            for (earlier,) in await execute("SELECT credit FROM runs WHERE id = ? AND credit != ?", run, verdict):
                await execute("UPDATE runs SET credit = ? WHERE id = ?", verdict, run)
                await execute(
                    "UPDATE lessons SET helped = max(helped + ?, 0), harmed = max(harmed + ?, 0)"
                    " WHERE id IN (SELECT value FROM json_each(?))",
                    *((verdict > 0) - (earlier > 0), (verdict < 0) - (earlier < 0), json.dumps(lessons)),
                )

    async def recent(self, chat: str | None, limit: int, offset: int = 0) -> list[Lesson]:
        """Newest first. None means any chat."""
        where, given = ("true", ()) if chat is None else ("chat = ?", (chat,))
        sql = f"SELECT *, {RETIRED} AS retired FROM lessons WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?"
        return [as_lesson(row) for row in await self._db.execute(sql, *given, limit, offset)]

    async def get(self, lesson: int) -> Lesson | None:
        rows = await self._db.execute(f"SELECT *, {RETIRED} AS retired FROM lessons WHERE id = ?", lesson)
        return next(map(as_lesson, rows), None)

    async def delete(self, lesson: int) -> None:
        await self._db.execute("DELETE FROM lessons WHERE id = ?", lesson)


def _same(row: sqlite3.Row, new: NewLesson, told: bool) -> bool:
    return says_the_same(row["text"], new.text, strictly=told or row["source"] != "reflection")


async def _insert(execute: Execute, new: NewLesson) -> int | None:
    rows = await execute(
        "INSERT INTO lessons (chat, user, source, run, key, text, about, created) SELECT ?, ?, ?, ?, ?, ?, ?, ?"
        " WHERE (SELECT count(*) FROM lessons WHERE chat = ?1) < ? RETURNING id",
        *(new.chat, new.user, new.source, new.run, new.key, new.text, new.about[:MAX_ABOUT], time.time(), MAX_LESSONS),
    )
    return next((int(lesson) for (lesson,) in rows), None)


async def _merge(execute: Execute, twin: sqlite3.Row, new: NewLesson, told: bool) -> int:
    """The older lesson keeps its number and record. A person's word for it ends its retirement."""
    about = "\n".join(dict.fromkeys(filter(None, [*twin["about"].split("\n"), *new.about.split("\n")])))[:MAX_ABOUT]
    await execute("UPDATE lessons SET about = ?, created = ? WHERE id = ?", about, time.time(), twin["id"])
    if told:
        await execute("UPDATE lessons SET source = ?, harmed = 0 WHERE id = ?", new.source, twin["id"])
    return int(twin["id"])
