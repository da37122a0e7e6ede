"""Past runs whose mode or plan is worth following, indexed by the words of their requests."""

import json
from collections.abc import Sequence

from pydantic import TypeAdapter

from core.domain.events import Precedent
from storage.database import SqlTable

_precedent = TypeAdapter(Precedent)


class PrecedentTable(SqlTable):
    async def put(self, chat: str, precedent: Precedent, terms: Sequence[str], keep: int) -> None:
        run, data = precedent.run, _precedent.dump_json(precedent).decode()
        async with self._db.transaction() as execute:
            await execute("DELETE FROM precedents WHERE run = ?", run)
            await execute("INSERT INTO precedents VALUES (?, ?, ?, ?)", run, chat, len(terms), data)
            sql = "INSERT INTO precedent_terms SELECT ?, value, ? FROM json_each(?)"
            await execute(sql, chat, run, json.dumps(terms, ensure_ascii=False))
            older = "SELECT run FROM precedents WHERE chat = ? ORDER BY run DESC LIMIT -1 OFFSET ?"
            await execute(f"DELETE FROM precedents WHERE run IN ({older})", chat, keep)

    async def drop(self, run: int) -> None:
        await self._db.execute("DELETE FROM precedents WHERE run = ?", run)

    async def overlaps(self, chat: str, terms: Sequence[str]) -> list[tuple[int, int, int]]:
        rows = await self._db.execute(
            "SELECT run, shared, size FROM (SELECT run, count(*) AS shared FROM precedent_terms"
            " WHERE chat = ? AND term IN (SELECT value FROM json_each(?)) GROUP BY run)"
            " CROSS JOIN precedents USING (run) ORDER BY run DESC",
            *(chat, json.dumps(terms, ensure_ascii=False)),
        )
        return list(map(tuple, rows))

    async def get_many(self, runs: Sequence[int]) -> list[Precedent]:
        sql = "SELECT data FROM json_each(?) CROSS JOIN precedents ON run = value"
        return [_precedent.validate_json(data) for (data,) in await self._db.execute(sql, json.dumps(runs))]
