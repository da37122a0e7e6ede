"""Listing and searching past runs."""

import time
from dataclasses import dataclass

from core.domain.records import RunRecord
from storage.database import SqlTable
from storage.search.full_text import all_words_query, tags
from storage.tables.runs import as_record

NOT_STOPPED = "(stop_reason IS NOT 'stopped')"  # a run that a person stopped has not failed


@dataclass(frozen=True)
class RunFilter:
    """Which runs to select. A field that is None selects any."""

    chat: str | None = None
    user: str | None = None
    mode: str | None = None
    succeeded: bool | None = None
    words: str = ""

    def condition(self) -> tuple[str, list[object]]:
        given = {name: value for name, value in vars(self).items() if value is not None and name != "words"}
        tests = [f"{name} = ?" for name in given]
        if self.succeeded is not None:
            tests.append(f"status = 'finished' AND {NOT_STOPPED}")
        return " AND ".join(tests) or "true", list(given.values())


class HistoryTable(SqlTable):
    async def find(self, selection: RunFilter, limit: int, offset: int = 0) -> list[RunRecord]:
        """Return the selected runs, newest first."""
        where, given = selection.condition()
        if not selection.words:
            sql = f"SELECT * FROM runs WHERE {where} ORDER BY id DESC"
        elif wanted := all_words_query(selection.words):
            scope = [f"tags: {tag}" for tag in tags(selection.chat, selection.user, selection.mode).split()]
            sql = (
                "SELECT runs.* FROM run_index CROSS JOIN runs ON runs.id = run_index.rowid"
                f" WHERE {where} AND run_index MATCH ? ORDER BY run_index.rowid DESC"
            )
            given.append(" AND ".join([wanted, *scope]))
        else:
            return []
        return [as_record(row) for row in await self._db.execute(f"{sql} LIMIT ? OFFSET ?", *given, limit, offset)]

    async def finished_after(self, chat: str | None, run: int, limit: int) -> list[RunRecord]:
        """Return the finished runs with a higher number than `run`, oldest first."""
        where, given = RunFilter(chat).condition()
        sql = f"SELECT * FROM runs WHERE {where} AND id > ? AND status = 'finished' ORDER BY id LIMIT ?"
        return [as_record(row) for row in await self._db.execute(sql, *given, run, limit)]

    async def save_search(self, chat: str, text: str) -> int:
        sql = "INSERT INTO searches (chat, text, created) VALUES (?, ?, ?) RETURNING id"
        ((search,),) = await self._db.execute(sql, chat, text, time.time())
        return int(search)

    async def saved_search(self, chat: str, search: int) -> str | None:
        rows = await self._db.execute("SELECT text FROM searches WHERE id = ? AND chat = ?", search, chat)
        return next((text for (text,) in rows), None)
