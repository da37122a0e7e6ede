"""Past runs whose mode or plan is worth following, and finding those like a new request."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from core.domain.events import Precedent
from core.memory.copied_text import borrows
from core.text.words import terms
from storage.db import Database

KEPT = 500  # the latest of a chat, so that a look-up costs the same however many runs there are
MAX_TERMS = 40
ALIKE = 0.5  # the share of key words that two requests have in common

_precedent = TypeAdapter(Precedent)


class PrecedentTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def put(self, chat: str, precedent: Precedent, outside: Sequence[str] = ()) -> None:
        if len(outside) > 0 and await asyncio.to_thread(borrows, "\n".join(precedent.plan), outside, precedent.request):
            precedent = replace(precedent, plan=())
        found, run = _terms(precedent.request), precedent.run
        async with self._db.transaction() as execute:
            await execute("DELETE FROM precedents WHERE run = ?", run)
            data = _precedent.dump_json(precedent).decode()
            await execute("INSERT INTO precedents VALUES (?, ?, ?, ?)", run, chat, len(found), data)
            sql = "INSERT INTO precedent_terms SELECT ?, value, ? FROM json_each(?)"
            await execute(sql, chat, run, json.dumps(found, ensure_ascii=False))
            older = "SELECT run FROM precedents WHERE chat = ? ORDER BY run DESC LIMIT -1 OFFSET ?"
            await execute(f"DELETE FROM precedents WHERE run IN ({older})", chat, KEPT)

    async def drop(self, run: int) -> None:
        await self._db.execute("DELETE FROM precedents WHERE run = ?", run)

    async def similar(self, chat: str, text: str) -> list[Precedent]:
        if not (found := _terms(text)):
            return []
        rows = await self._db.execute(
            "SELECT data FROM (SELECT run, count(*) AS shared FROM precedent_terms"
            " WHERE chat = ? AND term IN (SELECT value FROM json_each(?)) GROUP BY run)"
            " CROSS JOIN precedents USING (run) WHERE 2.0 * shared / (size + ?) >= ? ORDER BY run DESC LIMIT 10",
            *(chat, json.dumps(found, ensure_ascii=False), len(found), ALIKE),
        )
        return [_precedent.validate_json(data) for (data,) in rows]


def _terms(text: str) -> list[str]:
    return list(dict.fromkeys(term.removesuffix("s") for term in terms(text)))[:MAX_TERMS]
