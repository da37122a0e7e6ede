"""Invitations, and the people who have accepted one. Only the digest of an invitation's code is stored."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from storage.database import SqlTable

PersonRole = Literal["owner", "colleague"]
INVITATION_LIFETIME = 86_400


@dataclass(frozen=True)
class Person:
    user: str
    name: str
    role: PersonRole


class PeopleTable(SqlTable):
    async def all(self) -> list[Person]:
        return [Person(*row) for row in await self._db.execute("SELECT user, name, role FROM people ORDER BY rowid")]

    async def remove(self, user: str) -> None:
        async with self._db.transaction(durable=True) as execute:
            await execute("DELETE FROM people WHERE user = ?", user)
            await execute("DELETE FROM invitations WHERE used_by = ?", user)

    async def invite(self, role: PersonRole) -> str:
        code = secrets.token_hex(16)
        sql = "INSERT INTO invitations (digest, role, expires) VALUES (?, ?, ?)"
        await self._db.execute(sql, _digest(code), role, time.time() + INVITATION_LIFETIME)
        return code

    async def cancel_owner_invitations(self) -> None:
        await self._db.execute("DELETE FROM invitations WHERE role = 'owner'")

    async def redeem(self, code: str, user: str, name: str) -> bool:
        async with self._db.transaction(durable=True) as execute:
            rows = await execute(
                "UPDATE invitations SET used_by = ?"
                " WHERE digest = ? AND used_by IS NULL AND expires > ? RETURNING role",
                *(user, _digest(code), time.time()),
            )
            for (role,) in rows:
                await execute("INSERT OR REPLACE INTO people VALUES (?, ?, ?)", user, name, role)
        return bool(rows)


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode("utf-8", "replace")).hexdigest()
