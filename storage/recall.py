"""Finding the lessons that fit a request, by key words or by meaning."""

import asyncio
import sqlite3
import struct
import time
from collections.abc import Mapping, Sequence
from math import hypot

from core.events import Lesson
from core.ports import Meaning, NewLesson
from storage.db import Database, Execute
from storage.terms import any_of, terms

UNPROVEN_LIFETIME = 90 * 86_400  # seconds for which a reflection that never helped is recalled
RETIRED = "(harmed >= 3 AND harmed > helped)"
IN_USE = f"chat = ? AND NOT {RETIRED} AND (proven OR helped OR source != 'reflection' OR created > ?)"
MAX_BY_MEANING = 2000  # the latest lessons of a chat
CLOSE = 0.5  # cosine


class Recall:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def recall(self, chat: str, text: str, limit: int, meaning: Meaning | None = None) -> list[Lesson]:
        """The best first."""
        found = await self._by_words(chat, text, limit)
        close = await self._by_meaning(chat, meaning, limit) if meaning else []
        return list({lesson.id: lesson for lesson in [*close[:1], *found, *close]}.values())[:limit]

    async def without_vector(self, chat: str, model: str, limit: int) -> dict[int, str]:
        rows = await self._db.execute(
            f"SELECT id, text FROM (SELECT * FROM lessons WHERE {IN_USE} ORDER BY id DESC LIMIT ?)"
            " WHERE NOT EXISTS (SELECT 1 FROM lesson_vectors WHERE lesson = id AND model = ?) LIMIT ?",
            *(chat, time.time() - UNPROVEN_LIFETIME, MAX_BY_MEANING, model, limit),
        )
        return {row["id"]: row["text"] for row in rows}

    async def set_vectors(self, meanings: Mapping[int, Meaning]) -> None:
        async with self._db.transaction() as execute:
            for lesson, meaning in meanings.items():
                sql = "INSERT OR REPLACE INTO lesson_vectors SELECT id, ?, ? FROM lessons WHERE id = ?"
                await execute(sql, meaning.model, _packed(meaning.vector), lesson)

    async def index(self, execute: Execute, lesson: int) -> None:
        """By its request too: a lesson often names no topic of its own."""
        ((text, about),) = await execute("SELECT text, about FROM lessons WHERE id = ?", lesson)
        sql = "INSERT OR REPLACE INTO lesson_index (rowid, terms) VALUES (?, ?)"
        await execute(sql, lesson, " ".join(terms(text) + terms(about)))
        await execute("DELETE FROM lesson_vectors WHERE lesson = ?", lesson)

    async def resembling(self, execute: Execute, new: NewLesson) -> list[sqlite3.Row]:
        """Candidates for a merge, retired ones included."""
        if not (query := any_of(terms(new.text))):
            return await execute("SELECT * FROM lessons WHERE chat = ? AND text = ?", new.chat, new.text)
        return await execute(
            "SELECT lessons.* FROM lesson_index JOIN lessons ON lessons.id = lesson_index.rowid"
            " WHERE lesson_index MATCH ? AND chat = ? ORDER BY rank LIMIT 10",
            *(query, new.chat),
        )

    async def _by_words(self, chat: str, text: str, limit: int) -> list[Lesson]:
        if not (query := any_of(terms(text))):
            return []
        rows = await self._db.execute(
            "SELECT lessons.*, 0 AS retired FROM lesson_index JOIN lessons ON lessons.id = lesson_index.rowid"
            f" WHERE lesson_index MATCH ? AND {IN_USE} ORDER BY rank, id DESC LIMIT ?",
            *(query, chat, time.time() - UNPROVEN_LIFETIME, limit),
        )
        return [as_lesson(row) for row in rows]

    async def _by_meaning(self, chat: str, meaning: Meaning, limit: int) -> list[Lesson]:
        wanted = _packed(meaning.vector)
        rows = await self._db.execute(
            f"SELECT *, 0 AS retired FROM lessons JOIN lesson_vectors ON lesson = id WHERE {IN_USE} AND model = ?"
            " AND length(vector) = ? ORDER BY id DESC LIMIT ?",
            *(chat, time.time() - UNPROVEN_LIFETIME, meaning.model, len(wanted), MAX_BY_MEANING),
        )
        closest = await asyncio.to_thread(_closest, wanted, [row["vector"] for row in rows]) if rows else []
        return [as_lesson(rows[index]) for index in closest[:limit]]


def as_lesson(row: sqlite3.Row) -> Lesson:
    return Lesson(
        **{name: row[name] for name in ("id", "text", "run", "chat", "user", "source", "helped", "harmed")},
        proven=bool(row["proven"]),
        retired=bool(row["retired"]),
    )


def _packed(vector: Sequence[float]) -> bytes:
    length = hypot(*vector) or 1
    return struct.pack(f"<{len(vector)}e", *(value / length for value in vector))


def _closest(wanted: bytes, vectors: list[bytes]) -> list[int]:
    import numpy

    stored = numpy.frombuffer(b"".join(vectors), "<f2").reshape(len(vectors), -1).astype("f4")
    cosines = stored @ numpy.frombuffer(wanted, "<f2").astype("f4")
    return [int(index) for index in numpy.argsort(-cosines) if cosines[index] >= CLOSE]
