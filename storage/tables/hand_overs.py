"""Conversations between the owner and a person whose run was handed over. Their messages are not kept here."""

import time
from dataclasses import dataclass
from typing import Literal

from core.domain.records import RunRecord
from storage.database import SqlTable

Ending = Literal["closed", "idle", "no_access", "erased"]
COLUMNS = "run, chat, topic, user, language, owner, active, ending"


@dataclass(frozen=True)
class HandOverRecord:
    run: int
    chat: str
    topic: int
    user: str
    language: str  # the person's
    owner: str
    active: float  # when it began, or last carried a message
    ending: Ending | None

    @property
    def person(self) -> tuple[str, int, str]:
        return self.chat, self.topic, self.user


class HandOverTable(SqlTable):
    async def open(self, record: RunRecord, owner: str) -> None:
        """A run is handed over once, so a replay reopens nothing."""
        request = record.request
        await self._db.execute(
            f"INSERT OR IGNORE INTO hand_overs ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            *(record.id, request.chat, request.topic, request.user, request.language, owner, time.time()),
        )

    async def get(self, run: int | None) -> HandOverRecord | None:
        return next(iter(await self._select("run = ?", run)), None)

    async def open_with(self, chat: str, topic: int, user: str) -> list[HandOverRecord]:
        """Return one person's open hand-overs in one topic, newest first."""
        where = "NOT announced AND ending IS NULL AND chat = ? AND topic = ? AND user = ? ORDER BY +run DESC"
        return await self._select(where, chat, topic, user)

    async def current(self) -> list[HandOverRecord]:
        """Return those that are open, or whose ending has not been announced."""
        return await self._select("NOT announced")

    async def touch(self, run: int) -> None:
        await self._db.execute("UPDATE hand_overs SET active = ? WHERE run = ?", time.time(), run)

    async def end(self, run: int, ending: Ending) -> None:
        await self._db.execute("UPDATE hand_overs SET ending = ? WHERE run = ? AND ending IS NULL", ending, run)

    async def close_all_with(self, chat: str, topic: int, user: str) -> None:
        sql = "UPDATE hand_overs SET ending = 'closed' WHERE ending IS NULL AND chat = ? AND topic = ? AND user = ?"
        await self._db.execute(sql, chat, topic, user)

    async def mark_announced(self, run: int) -> None:
        async with self._db.transaction() as execute:
            await execute("UPDATE hand_overs SET announced = 1 WHERE run = ?", run)
            await execute(
                "DELETE FROM hand_overs WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = ?1)", run
            )

    async def run_of_relayed(self, key: str) -> int | None:
        """Return the run under which the message with this outbox key was passed on, if it was."""
        rows = await self._db.execute("SELECT run FROM outbox WHERE key IN (?1 || ':0', ?1 || ':file:0')", key)
        return next((run for (run,) in rows), None)

    async def undelivered(self, run: int, chat: str) -> int:
        sql = "SELECT count(*) FROM outbox WHERE payload IS NOT NULL AND chat = ? AND run = ?"
        return int((await self._db.execute(sql, chat, run))[0][0])

    async def stored_bytes(self, run: int) -> int:
        return int((await self._db.execute("SELECT total(size) FROM files WHERE run = ?", run))[0][0])

    async def _select(self, where: str, *parameters: object) -> list[HandOverRecord]:
        rows = await self._db.execute(f"SELECT {COLUMNS} FROM hand_overs WHERE {where}", *parameters)
        return [HandOverRecord(*row) for row in rows]
