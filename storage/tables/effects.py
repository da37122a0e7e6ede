"""The record that lets an effect run at most once."""

from core.domain.records import ToolResult
from storage.database import SqlTable


class EffectTable(SqlTable):
    async def find(self, family: int, digest: str) -> ToolResult | None:
        sql = "SELECT outcome, output FROM effects WHERE family = ? AND digest = ?"
        return next((ToolResult(*row) for row in await self._db.execute(sql, family, digest)), None)

    async def begin(self, family: int, digest: str) -> bool:
        async with self._db.transaction(durable=True) as execute:
            sql = "INSERT OR IGNORE INTO effects (family, digest) VALUES (?, ?) RETURNING 1"
            return bool(await execute(sql, family, digest))

    async def end(self, family: int, digest: str, result: ToolResult) -> None:
        async with self._db.transaction(durable=True) as execute:
            sql = "UPDATE effects SET outcome = ?, output = ? WHERE family = ? AND digest = ?"
            await execute(sql, result.outcome, result.output, family, digest)
