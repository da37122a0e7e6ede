"""Who has been asked what was wrong with an answer."""

from core.domain.records import FileOwner
from storage.database import SqlTable

OF_PERSON = "chat = ? AND topic = ? AND user = ?"
# If a run has asked the same person something since, the reply goes to that run.
LATER_QUESTION = (
    "SELECT 1 FROM waits CROSS JOIN runs ON runs.id = waits.run WHERE open AND waits.expires > asked.expires"
    " AND about != 'approval' AND (runs.chat, runs.topic, runs.user) = (asked.chat, asked.topic, asked.user)"
)


class CorrectionTable(SqlTable):
    async def ask(self, person: FileOwner, run: int, expires: float) -> None:
        sql = "INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?, NULL)"
        await self._db.execute(sql, person.chat, person.topic, person.user, run, expires)

    async def awaited(self, person: FileOwner, origin: str | None, now: float) -> int | None:
        """Return the run that this person was asked about, also for a reply that is handled again after a crash."""
        sql = (
            f"SELECT run FROM corrections AS asked WHERE {OF_PERSON} AND (origin IS NULL AND expires > ?"
            f" AND NOT EXISTS ({LATER_QUESTION}) OR origin = ?)"
        )
        rows = await self._db.execute(sql, person.chat, person.topic, person.user, now, origin)
        return rows[0]["run"] if rows else None

    async def close(self, person: FileOwner, origin: str | None = None, run: int | None = None) -> None:
        sql = f"UPDATE corrections SET origin = ? WHERE {OF_PERSON} AND run = coalesce(?, run)"
        await self._db.execute(sql, origin or "", person.chat, person.topic, person.user, run)
