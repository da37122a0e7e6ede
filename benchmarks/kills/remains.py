"""What a killed process left in its database."""

import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.kills.model import fingerprint
from core.domain.events import ModelCalled, decode

AT_WORK = "status IN ('running', 'queued')"


@dataclass(frozen=True)
class Remains:
    integrity: str = "ok"
    runs: int = 0
    interrupted: set[int] = field(default_factory=set)  # jobs
    replies: set[str] = field(default_factory=set)  # of the finished model calls of unfinished runs


@dataclass(frozen=True)
class Life:
    began: float
    ended: float
    killed_early: bool
    exit_code: int
    log: str
    remains: Remains


def examine(data: Path) -> Remains:
    """On a copy: opening the original would do the recovery that the next start has to do."""
    with tempfile.TemporaryDirectory() as folder:
        for file in data.glob("thrice.db*"):
            shutil.copy(file, folder)
        try:
            with closing(sqlite3.connect(Path(folder, "thrice.db"))) as db:
                return _read(db)
        except sqlite3.DatabaseError as error:
            return Remains(str(error))


def _read(db: sqlite3.Connection) -> Remains:
    integrity = "; ".join(line for (line,) in db.execute("PRAGMA integrity_check"))
    if db.execute("PRAGMA user_version").fetchone() == (0,):  # killed before it had made its tables
        return Remains(integrity)
    requests = " ".join(request for (request,) in db.execute(f"SELECT request FROM runs WHERE {AT_WORK}"))
    rows = db.execute("SELECT data FROM events JOIN runs ON runs.id = run WHERE status != 'finished'")
    events = (decode(data) for (data,) in rows)
    replies = [event.reply for event in events if isinstance(event, ModelCalled) and event.reply]
    return Remains(
        integrity,
        runs=db.execute("SELECT count(*) FROM runs").fetchone()[0],
        interrupted={int(number) for number in re.findall(r"job (\d+)", requests)},
        replies={fingerprint(r.calls[0].name, r.calls[0].arguments) if r.calls else r.text for r in replies},
    )
