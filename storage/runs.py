"""Runs and their events."""

import json
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from core.events import Event, Finished, ModelCalled, Routed, ToolFinished, decode, encode
from core.ports import Request, RunRecord, Status
from storage.db import Database
from storage.tokens import tags, tokens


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
        return as_record(row)

    async def get(self, run: int) -> RunRecord | None:
        return await self._latest("id = ?", run)

    async def by_origin(self, origin: str) -> RunRecord | None:
        return await self._latest("origin = ?", origin)

    async def by_message(self, chat: str, message: int) -> RunRecord | None:
        return await self._latest("chat = ? AND message = ?", chat, message)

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

    async def finish(self, run: int, events: Sequence[Event]) -> None:
        """With the totals that review needs, so that it never has to read all events."""
        finished = next(event for event in reversed(events) if isinstance(event, Finished))
        task = next((event.task for event in events if isinstance(event, Routed) and event.task), None)
        tools = json.dumps([(event.tool, event.outcome) for event in events if isinstance(event, ToolFinished)])
        async with self._db.transaction() as execute:
            for row in await execute(
                "UPDATE runs SET status = 'finished', stop_reason = ?, answer = ?, unverified = ?, seconds = ?,"
                " tools = ?, task = coalesce(?, task), correct = ? WHERE id = ? RETURNING *",
                *(finished.stop_reason, finished.answer, json.dumps(finished.unverified), finished.at, tools, task),
                *(finished.correct, run),
            ):
                request = as_record(row).request
                entry = (
                    tags(request.chat, request.user, row["mode"]),
                    tokens(request.text, request.quote, row["answer"]),
                )
                await execute("INSERT OR REPLACE INTO run_index (rowid, tags, words) VALUES (?, ?, ?)", run, *entry)
            await execute("UPDATE waits SET open = 0 WHERE run = ?", run)

    async def rate(self, run: int, rating: int) -> None:
        await self._db.execute("UPDATE runs SET rating = ? WHERE id = ?", rating, run)

    async def append(self, run: int, event: Event) -> Event:
        """A prompt is stored without the opening that it shares with an earlier one."""
        whole = event
        if isinstance(event, ModelCalled) and event.extends:
            event = replace(event, prompt=event.prompt[event.extends[1] :])
        data = self._db.clean(encode(event))
        sql = "INSERT INTO events (run, key, kind, data) VALUES (?, ?, ?, ?)"
        await self._db.execute(sql, run, event.key, event.kind, data)
        stored = decode(data)
        if isinstance(stored, ModelCalled) and isinstance(whole, ModelCalled):
            return replace(stored, prompt=whole.prompt)
        return stored

    async def events(self, run: int) -> list[Event]:
        events, prompts = [], dict[str, tuple[str, ...]]()
        for (data,) in await self._db.execute("SELECT data FROM events WHERE run = ? ORDER BY id", run):
            if isinstance(event := decode(data), ModelCalled):
                earlier, shared = event.extends or ("", 0)
                event = replace(event, prompt=prompts.get(earlier, ())[:shared] + event.prompt)
                prompts[event.key] = event.prompt
            events.append(event)
        return events

    async def spent(self, user: str, since: float) -> tuple[int, float]:
        both = (
            f"SELECT tokens, cost FROM {table} WHERE user = ?1 AND created >= ?2" for table in ("runs", "past_spending")
        )
        sql = f"SELECT total(tokens), total(cost) FROM ({' UNION ALL '.join(both)})"
        ((used, cost),) = await self._db.execute(sql, user, since)
        return int(used), cost

    async def _latest(self, where: str, *parameters: object) -> RunRecord | None:
        rows = await self._db.execute(f"SELECT * FROM runs WHERE {where} ORDER BY id DESC LIMIT 1", *parameters)
        return as_record(rows[0]) if rows else None


def as_request(stored: str) -> Request:
    fields = json.loads(stored)
    return Request(**{**fields, "files": tuple(fields.get("files", ()))})


def as_record(row: sqlite3.Row) -> RunRecord:
    columns = ("status", "worker", "created", "mode", "stop_reason", "rating", "crashes")
    return RunRecord(row["id"], as_request(row["request"]), **{name: row[name] for name in columns})


def _records(rows: Iterable[sqlite3.Row]) -> list[RunRecord]:
    return [as_record(row) for row in rows]
