"""Who has been asked what was wrong with an answer."""

from core.domain.records import FileOwner
from storage.db import Database

WHOSE = "chat = ? AND topic = ? AND user = ?"
# Whichever was asked last gets the reply.
LATER_QUESTION = (
    "SELECT 1 FROM waits CROSS JOIN runs ON runs.id = waits.run WHERE open AND waits.expires > asked.expires"
    " AND about != 'approval' AND (runs.chat, runs.topic, runs.user) = (asked.chat, asked.topic, asked.user)"
)


class CorrectionTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def ask(self, who: FileOwner, run: int, expires: float) -> None:
        sql = "INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?, NULL)"
        await self._db.execute(sql, who.chat, who.topic, who.user, run, expires)

    async def awaited(self, who: FileOwner, origin: str | None, now: float) -> int | None:
        """The run in question. A reply that is handled again after a crash finds it again."""
        sql = (
            f"SELECT run FROM corrections AS asked WHERE {WHOSE} AND (origin IS NULL AND expires > ?"
            f" AND NOT EXISTS ({LATER_QUESTION}) OR origin = ?)"
        )
        return next((run for (run,) in await self._db.execute(sql, who.chat, who.topic, who.user, now, origin)), None)

    async def close(self, who: FileOwner, origin: str | None = None, run: int | None = None) -> None:
        sql = f"UPDATE corrections SET origin = ? WHERE {WHOSE} AND run = coalesce(?, run)"
        await self._db.execute(sql, origin or "", who.chat, who.topic, who.user, run)
