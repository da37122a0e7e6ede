"""Questions and approvals that runs are waiting for."""

import sqlite3
import time

from core.domain.events import Answered, WaitKind, decode, encode
from core.domain.records import Wait
from storage.database import SqlTable


class WaitTable(SqlTable):
    async def open(self, run: int, key: str, about: WaitKind, expires: float) -> Wait | None:
        rows = await self._db.execute(
            "INSERT INTO waits (run, key, about, expires) SELECT ?1, ?2, ?3, ?4"
            " WHERE EXISTS (SELECT 1 FROM waits WHERE run = ?1 AND key = ?2)"
            " OR NOT EXISTS (SELECT 1 FROM waits WHERE run = ?1 AND (open AND about = ?3 AND about = 'question'"
            " OR json_extract(answer, '$.decision') IN ('expired', 'rejected')"
            " AND json_extract(answer, '$.text') = ''))"
            " ON CONFLICT (run, key) DO UPDATE SET key = key RETURNING *",
            *(run, key, about, expires),
        )
        return next(map(_wait, rows), None)

    async def get(self, wait: int) -> Wait | None:
        return next(map(_wait, await self._db.execute("SELECT * FROM waits WHERE id = ?", wait)), None)

    async def pending(self, worker: str, chat: str, topic: int, user: str) -> list[Wait]:
        """Return the open waits of one person's runs in one topic, newest first."""
        rows = await self._db.execute(
            "SELECT waits.* FROM waits CROSS JOIN runs ON runs.id = waits.run WHERE open AND expires > ?"
            " AND worker = ? AND chat = ? AND topic = ? AND user = ? ORDER BY +waits.id DESC",
            *(time.time(), worker, chat, topic, user),
        )
        return [_wait(row) for row in rows]

    async def answered_by(self, origin: str) -> bool:
        return bool(await self._db.execute("SELECT 1 FROM waits WHERE origin = ?", origin))

    async def resolve(self, wait: int, answer: Answered, origin: str | None) -> int | None:
        rows = await self._db.execute(
            "UPDATE waits SET open = 0, answer = ?, origin = ? WHERE id = ? AND open AND (rejection IS NULL OR ?)"
            " RETURNING run",
            *(encode(answer), origin, wait, answer.decision == "rejected"),
        )
        return next((run for (run,) in rows), None)

    async def begin_rejection(self, wait: int, answer: Answered, rejecter: str, seconds: float) -> bool:
        """Keep the wait open for a reason, and only for that. When the time is up, `answer` stands."""
        rows = await self._db.execute(
            "UPDATE waits SET rejection = ?1, rejecter = ?2, expires = iif(rejection IS NULL, ?3 + ?4, expires)"
            " WHERE id = ?5 AND open AND expires > ?3 RETURNING 1",
            *(encode(answer), rejecter, time.time(), seconds, wait),
        )
        return bool(rows)

    async def awaiting_reason(self, rejecter: str) -> list[Wait]:
        """Return the waits that this person may still give a reason for, the last rejected first."""
        sql = "SELECT * FROM waits WHERE open AND rejecter = ? AND expires > ? ORDER BY +expires DESC"
        return [_wait(row) for row in await self._db.execute(sql, rejecter, time.time())]

    async def expire(self, worker: str) -> list[int]:
        rows = await self._db.execute(
            "UPDATE waits SET open = 0, answer = coalesce(rejection, ?) WHERE open AND expires <= ?"
            " AND (SELECT worker FROM runs WHERE id = run) = ? RETURNING run",
            *(encode(Answered("expired")), time.time(), worker),
        )
        return [run for (run,) in rows]


def _wait(row: sqlite3.Row) -> Wait:
    answer = row["answer"] and decode(row["answer"])
    return Wait(row["id"], row["run"], row["about"], answer if isinstance(answer, Answered) else None)
