"""Deleting for good: a chat's data when it asks, and anyone's when it is old."""

import asyncio
import time

from storage.db import Database
from storage.tables.files import FileTable

DAY = 86_400
AT_ONCE = 200  # runs, so that other chats get their turn at the database
SEARCHES_KEPT_FOR = 30 * DAY
BY_CHAT = ("lessons", "schedules", "searches", "corrections", "conversations", "chat_settings", "outbox")
OF_MANY_RUNS = "kind = 'made' AND run IS NULL"  # such as an export, which must not outlast its runs
INDEXES = ("run_index", "passage_index")


class Erasure:
    def __init__(self, db: Database, files: FileTable) -> None:
        self._db, self._files = db, files

    async def forget(self, chat: str) -> None:
        await self._files.delete_where("chat = ?", chat)
        await self._runs("chat = ?", chat)
        for table in BY_CHAT:
            await self._db.execute(f"DELETE FROM {table} WHERE chat = ?", chat)
        await self._leave_no_trace()

    async def expire(self, days: float | None) -> None:
        """With no retention, only the small tables that serve a moment are pruned."""
        now = time.time()
        before = now - days * DAY if days else 0
        await self._db.execute("DELETE FROM past_spending WHERE created < ?", now - 2 * DAY)
        await self._db.execute("DELETE FROM searches WHERE created < ?", max(before, now - SEARCHES_KEPT_FOR))
        await self._files.sweep()
        await self._files.delete_where(f"{OF_MANY_RUNS} AND created < ?", now - DAY)
        if not days:
            return
        old_runs = "status = 'finished' AND created < ?1"
        files = await self._files.delete_where(f"created < ?1 OR run IN (SELECT id FROM runs WHERE {old_runs})", before)
        lessons = await self._db.execute("DELETE FROM lessons WHERE created < ? RETURNING 1", before)
        # One that was learnt again since then outlives the run that it first came from.
        sql = f"UPDATE lessons SET run = NULL, about = '' WHERE run IN (SELECT id FROM runs WHERE {old_runs})"
        await self._db.execute(sql, before)
        await self._db.execute("DELETE FROM outbox WHERE abandoned AND created < ?", before)
        if await self._runs(old_runs, before) or files or lessons:
            await self._files.delete_where(OF_MANY_RUNS)
            await self._leave_no_trace()

    async def _runs(self, where: str, parameter: object) -> bool:
        deleted = False
        while True:
            async with self._db.transaction() as execute:
                rows = await execute(
                    f"DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE {where} LIMIT {AT_ONCE})"
                    " RETURNING user, created, tokens, cost",
                    parameter,
                )
                for row in (row for row in rows if row["created"] > time.time() - 2 * DAY):
                    await execute("INSERT INTO past_spending VALUES (?, ?, ?, ?)", *row)
            if not rows:
                return deleted
            deleted = True
            await asyncio.sleep(0)

    async def _leave_no_trace(self) -> None:
        """An index keeps the words of deleted rows until it is merged, and the log keeps old pages until it is cut."""
        families = "SELECT coalesce(json_extract(request, '$.retry_of'), id) FROM runs"
        await self._db.execute(f"DELETE FROM effects WHERE family NOT IN ({families})")
        for index in INDEXES:
            await self._db.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        await self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
