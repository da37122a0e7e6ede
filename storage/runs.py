"""Runs and their events."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import asdict

from core.events import Event, Finished, ModelCalled, PastTurn, Routed, decode, encode
from core.ports import Request, RunRecord, Status
from storage.db import Database


class RunTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def create(self, request: Request, worker: str) -> RunRecord:
        (row,) = await self._db.execute(
            "INSERT INTO runs (chat, topic, user, origin, message, mode, request, worker, created)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
            *(request.chat, request.topic, request.user, request.origin, request.message, request.mode),
            *(json.dumps(asdict(request), ensure_ascii=False), worker, time.time()),
        )
        return _record(row)

    async def get(self, run: int) -> RunRecord | None:
        return await self._latest("id = ?", run)

    async def by_origin(self, origin: str) -> RunRecord | None:
        return await self._latest("origin = ?", origin)

    async def by_message(self, chat: str, message: int) -> RunRecord | None:
        return await self._latest("chat = ? AND message = ?", chat, message)

    async def recent(self, chat: str | None, user: str | None, limit: int, offset: int = 0) -> list[RunRecord]:
        """Newest first. None means any chat, or any user."""
        given = {column: value for column, value in (("chat", chat), ("user", user)) if value is not None}
        where = " AND ".join(f"{column} = ?" for column in given) or "true"
        sql = f"SELECT * FROM runs WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?"
        return _records(await self._db.execute(sql, *given.values(), limit, offset))

    async def unfinished(self, worker: str, chat: str | None = None) -> list[RunRecord]:
        sql = "SELECT * FROM runs WHERE status != 'finished' AND worker = ? AND chat = coalesce(?, chat) ORDER BY +id"
        return _records(await self._db.execute(sql, worker, chat))

    async def take_over(self, worker: str) -> list[RunRecord]:
        """What the last process of this name left. Only the holder of the name's lock may call this."""
        await self._db.execute(
            "UPDATE runs SET crashes = crashes + 1, status = 'queued'"
            " WHERE status != 'finished' AND status = 'running' AND worker = ?",
            worker,
        )
        return await self.unfinished(worker)

    async def set_status(self, run: int, status: Status) -> None:
        await self._db.execute("UPDATE runs SET status = ? WHERE id = ? AND status != 'finished'", status, run)

    async def finish(self, run: int, finished: Finished) -> None:
        async with self._db.transaction() as execute:
            sql = "UPDATE runs SET status = 'finished', stop_reason = ?, answer = ?, unverified = ? WHERE id = ?"
            await execute(sql, finished.stop_reason, finished.answer, json.dumps(finished.unverified), run)
            await execute("UPDATE waits SET open = 0 WHERE run = ?", run)

    async def rate(self, run: int, rating: int) -> None:
        await self._db.execute("UPDATE runs SET rating = ? WHERE id = ?", rating, run)

    async def append(self, run: int, event: Event) -> Event:
        data = self._db.clean(encode(event))
        stored = decode(data)
        tokens, cost = (event.tokens, event.cost) if isinstance(event, ModelCalled) else (0, 0.0)
        async with self._db.transaction() as execute:
            await execute(
                "INSERT INTO events (run, key, kind, data) VALUES (?, ?, ?, ?)", run, event.key, event.kind, data
            )
            await execute(
                "UPDATE runs SET crashes = 0, tokens = tokens + ?, cost = cost + ?, mode = coalesce(?, mode)"
                " WHERE id = ?",
                *(tokens, cost, event.mode if isinstance(event, Routed) else None, run),
            )
        return stored

    async def events(self, run: int) -> list[Event]:
        return [
            decode(data) for (data,) in await self._db.execute("SELECT data FROM events WHERE run = ? ORDER BY id", run)
        ]

    async def conversation(self, run: RunRecord, turns: int) -> list[PastTurn]:
        """The answered requests before this one. A retry sees what the first try saw, and later replaces it."""
        rows = await self._db.execute(
            "SELECT * FROM runs WHERE chat = ?1 AND topic = ?2 AND id < ?3 AND answer != '' AND id > (SELECT"
            " coalesce(max(after_run), 0) FROM conversations WHERE chat = ?1 AND topic = ?2 AND after_run < ?3)"
            " ORDER BY id DESC LIMIT ?4",
            *(run.request.chat, run.request.topic, run.family, turns),
        )
        latest = {}
        for row in reversed(rows):
            past = _record(row)
            text = "\n\n".join(filter(None, [past.request.quote and f"> {past.request.quote}", past.request.text]))
            latest[past.family] = PastTurn(
                text, row["answer"], past.mode, past.request.files, tuple(json.loads(row["unverified"]))
            )
        return list(latest.values())

    async def start_conversation(self, chat: str, topic: int) -> None:
        sql = "INSERT OR IGNORE INTO conversations SELECT ?, ?, coalesce(max(id), 0) FROM runs"
        await self._db.execute(sql, chat, topic)

    async def spent(self, user: str, since: float) -> tuple[int, float]:
        sql = "SELECT total(tokens), total(cost) FROM runs WHERE user = ? AND created >= ?"
        ((tokens, cost),) = await self._db.execute(sql, user, since)
        return int(tokens), cost

    async def _latest(self, where: str, *parameters: object) -> RunRecord | None:
        rows = await self._db.execute(f"SELECT * FROM runs WHERE {where} ORDER BY id DESC LIMIT 1", *parameters)
        return _record(rows[0]) if rows else None


def _record(row: sqlite3.Row) -> RunRecord:
    columns = ("status", "worker", "created", "mode", "stop_reason", "rating", "crashes")
    fields = json.loads(row["request"])
    request = Request(**{**fields, "files": tuple(fields.get("files", ()))})
    return RunRecord(row["id"], request, **{name: row[name] for name in columns})


def _records(rows: Iterable[sqlite3.Row]) -> list[RunRecord]:
    return [_record(row) for row in rows]
