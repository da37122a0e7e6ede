"""Schedules that wait for the user to choose or confirm their time."""

import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from core.domain.records import Request
from storage.database import SqlTable
from storage.tables.runs import as_request

KEPT_FOR = 7 * 86_400  # seconds
MAX_DRAFTS = 20  # of one person in one chat; a new one pushes out the oldest


@dataclass(frozen=True)
class ScheduleDraft:
    id: int
    request: Request
    wording: str
    specs: tuple[str, ...]  # to choose from; none until a model has read the wording


class ScheduleDraftTable(SqlTable):
    async def add(self, request: Request, wording: str, specs: Sequence[str]) -> ScheduleDraft:
        """Add a draft, or return the one with the request's origin."""
        rows = await self._db.execute(
            "INSERT INTO schedule_drafts (chat, user, origin, request, wording, specs, created)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (origin) DO UPDATE SET origin = origin RETURNING *",
            *(request.chat, request.user, request.origin, json.dumps(asdict(request), ensure_ascii=False)),
            *(wording, json.dumps(specs), time.time()),
        )
        own = "SELECT id FROM schedule_drafts WHERE chat = ? AND user = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        await self._db.execute(
            f"DELETE FROM schedule_drafts WHERE id IN ({own})", request.chat, request.user, MAX_DRAFTS
        )
        return _draft(rows[0])

    async def get(self, draft: int) -> ScheduleDraft | None:
        sql = "SELECT * FROM schedule_drafts WHERE id = ? AND created > ?"
        return next(map(_draft, await self._db.execute(sql, draft, time.time() - KEPT_FOR)), None)

    async def offer(self, draft: int, specs: Sequence[str]) -> ScheduleDraft | None:
        sql = "UPDATE schedule_drafts SET specs = ? WHERE id = ? RETURNING *"
        return next(map(_draft, await self._db.execute(sql, json.dumps(specs), draft)), None)

    async def delete(self, draft: int) -> None:
        await self._db.execute("DELETE FROM schedule_drafts WHERE id = ?", draft)


def _draft(row: sqlite3.Row) -> ScheduleDraft:
    return ScheduleDraft(row["id"], as_request(row["request"]), row["wording"], tuple(json.loads(row["specs"])))
