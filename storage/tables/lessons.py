"""Lessons, with their key words and vectors. The rules for ranking, merging and retiring are in core/memory."""

import json
import sqlite3
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from core.domain.events import Lesson
from core.domain.records import Embedding, LessonGroup, LessonTerm, NewLesson
from core.memory.lesson_index import pack_vector
from core.memory.lesson_retirement import is_retired
from storage.database import Database, Execute

ACTIVE = "is_active(source, proven, helped, harmed, created)"
GROUPS: dict[LessonGroup, str] = {
    "all": "true",
    "facts": "source = 'told'",
    "recalled": f"source != 'told' AND {ACTIVE}",
}
LATEST_ACTIVE = f"SELECT id FROM lessons WHERE chat = ? AND {ACTIVE} ORDER BY id DESC LIMIT ?"
IN_GIVEN_ORDER = "json_each(?) AS given CROSS JOIN lessons ON lessons.id = given.value"


class LessonTable:
    def __init__(self, db: Database, execute: Execute | None = None) -> None:
        self._db = db
        self._execute = execute or db.execute

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator["LessonTable"]:
        async with self._db.transaction() as execute:
            yield LessonTable(self._db, execute)

    async def insert(self, new: NewLesson, limit: int) -> int | None:
        rows = await self._execute(
            "INSERT INTO lessons (chat, user, speaker, source, run, key, text, about, created)"
            " SELECT ?, ?, ?, ?, ?, ?, ?, ?, ? WHERE (SELECT count(*) FROM lessons WHERE chat = ?1) < ? RETURNING id",
            *(new.chat, new.user, new.speaker, new.source, new.run, new.key, new.text, new.about, time.time(), limit),
        )
        if not rows:
            return None
        await self._index(rows[0]["id"])
        return int(rows[0]["id"])

    async def update(self, lesson: Lesson, about: str) -> None:
        await self._execute(
            "UPDATE lessons SET text = ?, speaker = ?, source = ?, harmed = ?, created = ?, about = ? WHERE id = ?",
            *(lesson.text, lesson.speaker, lesson.source, lesson.harmed, lesson.created, about, lesson.id),
        )
        await self._execute("DELETE FROM lesson_terms WHERE lesson = ?", lesson.id)
        await self._execute("DELETE FROM lesson_vectors WHERE lesson = ?", lesson.id)
        await self._index(lesson.id)

    async def prove(self, lesson: int) -> None:
        await self._execute("UPDATE lessons SET proven = 1 WHERE id = ?", lesson)

    async def credit(self, run: int, lessons: Sequence[int], verdict: int) -> None:
        async with self._db.transaction() as execute:
            for (earlier,) in await execute("SELECT credit FROM runs WHERE id = ? AND credit != ?", run, verdict):
                await execute("UPDATE runs SET credit = ? WHERE id = ?", verdict, run)
                await execute(
                    "UPDATE lessons SET helped = max(helped + ?, 0), harmed = max(harmed + ?, 0)"
                    " WHERE id IN (SELECT value FROM json_each(?))",
                    *((verdict > 0) - (earlier > 0), (verdict < 0) - (earlier < 0), json.dumps(lessons)),
                )

    async def delete(self, lesson: int) -> None:
        await self._execute("DELETE FROM lessons WHERE id = ?", lesson)

    async def get(self, lesson: int) -> Lesson | None:
        return next(iter(await self.get_many([lesson])), None)

    async def get_many(self, lessons: Sequence[int]) -> list[Lesson]:
        return await self._select(IN_GIVEN_ORDER, json.dumps(lessons))

    async def recent(self, chat: str | None, limit: int, offset: int = 0) -> list[Lesson]:
        where, given = ("true", ()) if chat is None else ("chat = ?", (chat,))
        return await self._select(f"lessons WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?", *given, limit, offset)

    async def written_by_people(self, chat: str, limit: int, offset: int = 0) -> list[Lesson]:
        """Return the chat's facts and corrections, newest first."""
        where = "chat = ? AND source != 'reflection'"
        return await self._select(f"lessons WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?", chat, limit, offset)

    async def facts(self, chat: str, limit: int) -> tuple[list[Lesson], int]:
        of_chat = f"lessons WHERE chat = ? AND {GROUPS['facts']}"
        rows = await self._execute(
            f"SELECT *, (SELECT count(*) FROM {of_chat}) AS total"
            f" FROM {of_chat} ORDER BY created DESC, id DESC LIMIT ?",
            *(chat, chat, limit),
        )
        return [_lesson(row) for row in rows], rows[0]["total"] if rows else 0

    async def has_any(self, chat: str, among: LessonGroup) -> bool:
        return bool(await self._execute(f"SELECT 1 FROM lessons WHERE chat = ? AND {GROUPS[among]} LIMIT 1", chat))

    async def by_text(self, chat: str, text: str) -> list[Lesson]:
        return await self._select("lessons WHERE chat = ? AND text = ?", chat, text)

    async def by_key(self, run: int | None, key: str | None) -> int | None:
        rows = await self._execute("SELECT id FROM lessons WHERE run = ? AND key = ?", run, key)
        return rows[0]["id"] if rows else None

    async def about(self, lesson: int) -> str:
        ((about,),) = await self._execute("SELECT about FROM lessons WHERE id = ?", lesson)
        return str(about)

    async def postings(self, chat: str, terms: Sequence[str], limit: int) -> dict[str, dict[int, float]]:
        rows = await self._execute(
            "SELECT value, (SELECT json_group_array(json_array(lesson, weight)) FROM (SELECT lesson, weight"
            " FROM lesson_terms WHERE chat = ? AND term = value ORDER BY weight DESC, lesson DESC LIMIT ?))"
            " FROM json_each(?)",
            *(chat, limit, json.dumps(terms, ensure_ascii=False)),
        )
        # Reversed, so that a term in both a lesson and its request keeps the higher weight.
        return {term: dict(reversed(json.loads(found))) for term, found in rows if found != "[]" and term in terms}

    async def with_terms(
        self, lessons: Sequence[int], terms: Sequence[str], limit: int, among: LessonGroup
    ) -> list[tuple[Lesson, list[LessonTerm]]]:
        rows = await self._execute(
            "SELECT lessons.*, (SELECT json_group_array(json_array(term, own, weight, share)) FROM lesson_terms"
            " WHERE lesson = lessons.id AND +term IN (SELECT value FROM json_each(?))) AS terms"
            f" FROM {IN_GIVEN_ORDER} WHERE {GROUPS[among]} LIMIT ?",
            *(json.dumps(terms, ensure_ascii=False), json.dumps(lessons), limit),
        )
        return [(_lesson(row), [LessonTerm(*entry) for entry in json.loads(row["terms"])]) for row in rows]

    async def vectors(
        self, chat: str, model: str, size: int, latest: int, among: LessonGroup
    ) -> list[tuple[int, float, bytes]]:
        rows = await self._execute(
            f"SELECT id, close, vector FROM ({LATEST_ACTIVE}) JOIN lessons USING (id)"
            f" JOIN lesson_vectors ON lesson = id WHERE model = ? AND length(vector) = ? AND {GROUPS[among]}",
            *(chat, latest, model, size),
        )
        return list(map(tuple, rows))

    async def without_vector(self, chat: str, model: str, latest: int, limit: int) -> dict[int, str]:
        rows = await self._execute(
            f"SELECT id, text FROM lessons WHERE id IN (SELECT id FROM ({LATEST_ACTIVE})"
            " WHERE NOT EXISTS (SELECT 1 FROM lesson_vectors WHERE lesson = id AND model = ?) LIMIT ?)",
            *(chat, latest, model, limit),
        )
        return {row["id"]: row["text"] for row in rows}

    async def set_vectors(self, embeddings: Mapping[int, Embedding]) -> None:
        sql = "INSERT OR REPLACE INTO lesson_vectors SELECT id, ?, ?, ? FROM lessons WHERE id = ?"
        async with self._db.transaction() as execute:
            for lesson, embedding in embeddings.items():
                await execute(sql, embedding.model, embedding.close, pack_vector(embedding.vector), lesson)

    async def _select(self, source: str, *parameters: object) -> list[Lesson]:
        return [_lesson(row) for row in await self._execute(f"SELECT lessons.* FROM {source}", *parameters)]

    async def _index(self, lesson: int) -> None:
        entry = ", ".join(f"json_extract(value, '$[{index}]')" for index in range(4))
        source = "lessons, json_each(lesson_entries(text, about)) WHERE lessons.id = ?"
        await self._execute(f"INSERT INTO lesson_terms SELECT lessons.id, chat, {entry} FROM {source}", lesson)


def _lesson(row: sqlite3.Row) -> Lesson:
    return Lesson(
        **{name: row[name] for name in ("id", "text", "run", "chat", "user", "source", "helped", "harmed", "created")},
        proven=bool(row["proven"]),
        retired=is_retired(row["source"], row["helped"], row["harmed"]),
        speaker=row["speaker"],
    )
