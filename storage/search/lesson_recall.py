"""Finding the lessons that fit a request, by key words or by meaning."""

import asyncio
import json
import sqlite3
import struct
import time
from collections.abc import Mapping, Sequence
from math import hypot

from core.domain.events import Lesson
from core.domain.records import Embedding, NewLesson
from core.text.keywords import keywords
from storage.db import Database, Execute
from storage.search import lesson_index

UNPROVEN_LIFETIME = 90 * 86_400  # seconds for which a reflection that never helped is recalled
RETIRED = "(harmed >= 3 AND harmed > helped)"
IN_USE = f"chat = ? AND NOT {RETIRED} AND (proven OR helped OR source != 'reflection' OR created > ?)"
LATEST = f"SELECT id FROM lessons WHERE {IN_USE} ORDER BY id DESC LIMIT ?"
MAX_BY_MEANING = 1000  # the latest lessons of a chat


class Recall:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def recall(self, chat: str, text: str, limit: int, meaning: Embedding | None = None) -> list[Lesson]:
        """The best first."""
        found = await self._by_words(chat, text, limit)
        close = await self._by_meaning(chat, meaning, limit) if meaning else []
        return list({lesson.id: lesson for lesson in [*close[:1], *found, *close]}.values())[:limit]

    async def without_vector(self, chat: str, model: str, limit: int) -> dict[int, str]:
        rows = await self._db.execute(
            f"SELECT id, text FROM lessons WHERE id IN (SELECT id FROM ({LATEST})"
            " WHERE NOT EXISTS (SELECT 1 FROM lesson_vectors WHERE lesson = id AND model = ?) LIMIT ?)",
            *(chat, time.time() - UNPROVEN_LIFETIME, MAX_BY_MEANING, model, limit),
        )
        return {row["id"]: row["text"] for row in rows}

    async def set_vectors(self, meanings: Mapping[int, Embedding]) -> None:
        async with self._db.transaction() as execute:
            for lesson, meaning in meanings.items():
                sql = "INSERT OR REPLACE INTO lesson_vectors SELECT id, ?, ?, ? FROM lessons WHERE id = ?"
                await execute(sql, meaning.model, meaning.close, _packed(meaning.vector), lesson)

    async def index(self, execute: Execute, lesson: int) -> None:
        await lesson_index.index(execute, lesson)
        await execute("DELETE FROM lesson_vectors WHERE lesson = ?", lesson)

    async def resembling(self, execute: Execute, new: NewLesson) -> list[sqlite3.Row]:
        """Candidates for a merge, retired ones included."""
        if not keywords(new.text):
            return await execute("SELECT * FROM lessons WHERE chat = ? AND text = ?", new.chat, new.text)
        return [match.row for match in await lesson_index.matches(execute, new.chat, new.text)][:10]

    async def _by_words(self, chat: str, text: str, limit: int) -> list[Lesson]:
        found = await lesson_index.matches(self._db.execute, chat, text, IN_USE, chat, time.time() - UNPROVEN_LIFETIME)
        found = [match for match in found if match.enough]
        # Behind a strong hit, a weak one is more likely chance than a second subject.
        needed = min(found[0].evidence / 2, lesson_index.MOST) if found else 0
        return [as_lesson(match.row) for match in found if match.evidence >= needed][:limit]

    async def _by_meaning(self, chat: str, meaning: Embedding, limit: int) -> list[Lesson]:
        wanted = _packed(meaning.vector)
        rows = await self._db.execute(
            f"SELECT id, close, vector FROM ({LATEST}) JOIN lesson_vectors ON lesson = id"
            " WHERE model = ? AND length(vector) = ?",
            *(chat, time.time() - UNPROVEN_LIFETIME, MAX_BY_MEANING, meaning.model, len(wanted)),
        )
        closest = await asyncio.to_thread(_closest, wanted, meaning.close, rows) if rows else []
        sql = "SELECT lessons.* FROM json_each(?) CROSS JOIN lessons ON lessons.id = value"
        return [as_lesson(row) for row in await self._db.execute(sql, json.dumps(closest[:limit]))]


def as_lesson(row: sqlite3.Row) -> Lesson:
    return Lesson(
        **{name: row[name] for name in ("id", "text", "run", "chat", "user", "source", "helped", "harmed", "created")},
        proven=bool(row["proven"]),
        retired=bool(dict(row).get("retired")),
    )


def _packed(vector: Sequence[float]) -> bytes:
    length = hypot(*vector) or 1
    return struct.pack(f"<{len(vector)}e", *(value / length for value in vector))


def _closest(wanted: bytes, close: float, rows: list[sqlite3.Row]) -> list[int]:
    import numpy

    stored = numpy.frombuffer(b"".join(row["vector"] for row in rows), "<f2").reshape(len(rows), -1)
    cosines = numpy.einsum("ij,j", stored, numpy.frombuffer(wanted, "<f2"), dtype="f4").tolist()
    ranked = sorted(zip(cosines, rows, strict=True), key=lambda entry: -entry[0])
    return [row["id"] for cosine, row in ranked if cosine >= max(close, row["close"])]
