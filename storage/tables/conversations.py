"""What was said in a topic since it was last restarted: a summary of the older turns, and the newer ones whole."""

import json

from core.domain.events import PastTurn
from core.domain.recipes import SILENT
from core.domain.records import Conversation, RunRecord
from storage.database import SqlTable
from storage.tables.runs import as_record

START = "SELECT coalesce(max(after_run), 0) FROM conversations WHERE chat = ?1 AND topic = ?2 AND after_run < ?3"
STEERS = "SELECT text FROM steers WHERE run = runs.id AND NOT late ORDER BY id"
STEERING = f"SELECT group_concat(text, char(10)) FROM ({STEERS})"


class ConversationTable(SqlTable):
    async def before(self, run: RunRecord, turns: int) -> Conversation:
        """Return the conversation that preceded the run's first try. Of a retried request, only the last try shows."""
        place = (run.request.chat, run.request.topic, run.family)
        summaries = await self._db.execute(
            f"SELECT text, since, up_to FROM summaries WHERE chat = ?1 AND topic = ?2 AND up_to < ?3"
            f" AND up_to > ({START}) ORDER BY up_to DESC LIMIT 1",
            *place,
        )
        summary, since, up_to = summaries[0] if summaries else ("", 0, 0)
        rows = await self._db.execute(
            f"SELECT *, ({STEERING}) AS steering FROM runs"
            f" WHERE chat = ?1 AND topic = ?2 AND id < ?3 AND id > max(?4, ({START}))"
            " AND answer NOT IN ('', ?6) AND json_extract(request, '$.comparison') IS NULL"
            " AND json_extract(request, '$.schedule_draft') IS NULL ORDER BY id DESC LIMIT ?5",
            *(*place, up_to, turns, SILENT),
        )
        latest = {}
        for row in reversed(rows):
            past = as_record(row)
            request, unverified = past.request, tuple(json.loads(row["unverified"]))
            quote = f"> {request.quote}" if request.quote else ""
            text = "\n\n".join(filter(None, [quote, request.text, row["steering"]]))
            latest[past.family] = PastTurn(
                text, row["answer"], past.mode, request.files, unverified, past.id, request.quote
            )
        return Conversation(summary, since, tuple(sorted(latest.values(), key=lambda turn: turn.run)))

    async def summarise(self, since: int, up_to: int, text: str) -> None:
        await self._db.execute(
            "INSERT OR REPLACE INTO summaries SELECT id, ?1, chat, topic, ?3 FROM runs"
            " WHERE id = ?2 AND EXISTS (SELECT 1 FROM runs WHERE id = ?1)",
            *(since, up_to, text),
        )

    async def restart(self, chat: str, topic: int) -> None:
        sql = "INSERT OR IGNORE INTO conversations SELECT ?, ?, coalesce(max(id), 0) FROM runs"
        await self._db.execute(sql, chat, topic)
