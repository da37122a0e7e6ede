import json
import sqlite3
from contextlib import closing
from importlib.resources import files

from core.domain.trajectory import Trajectory
from core.memory.lesson_ranking import recall_lessons
from storage.search.history import RunFilter
from storage.store import open_store

# As format 1 wrote them.
EVENTS = [
    {"key": "context", "kind": "prepared", "at": 0, "history": [], "instructions": "", "tools": [], "limits": {}}
    | {"router_model": False, "lessons": [{"id": 1, "text": "Mind the gap.", "run": 1, "chat": "1", "proven": True}]},
    {"key": "route1", "kind": "routed", "at": 0.1, "mode": "react", "reason": "arithmetic"},
    {"key": "tool1", "kind": "tool_finished", "at": 1, "tool": "calculator", "outcome": "invalid", "output": "no"},
    {"key": "end", "kind": "finished", "at": 2.5, "answer": "退款已到账", "stop_reason": "done", "problem": None},
]


async def test_the_first_format_opens_whole_and_its_runs_are_searched_and_counted(tmp_path):
    with closing(sqlite3.connect(tmp_path / "thrice.db")) as db, db:
        db.executescript(
            files("storage").joinpath("migrations/001_initial.sql").read_text() + "PRAGMA user_version = 1"
        )
        db.execute(
            "INSERT INTO runs (chat, topic, user, request, worker, created, status, mode, stop_reason, answer)"
            " VALUES ('1', 0, '7', ?, 'w', 0, 'finished', 'react', 'done', '退款已到账')",
            [json.dumps({"text": "platform sums", "chat": "1", "user": "7"})],
        )
        for event in EVENTS:
            db.execute("INSERT INTO events VALUES (NULL, 1, ?, ?, ?)", [event["key"], event["kind"], json.dumps(event)])
        db.execute("INSERT INTO lessons VALUES (1, '1', 1, 'k', 'Mind the gap.', 1, 0)")
        db.execute("INSERT INTO lesson_index (rowid, terms) VALUES (1, 'mind gap platform sums')")
    async with open_store(tmp_path) as store:
        (record,) = await store.history.find(RunFilter("1", "7", "react", True, "退款 platform"), 5)
        assert Trajectory(record, await store.runs.events(1)).lessons[0].proven
        (lesson,) = await recall_lessons(store.lessons, "1", "Which platform?", 3)
        assert (lesson.text, lesson.user, lesson.source) == ("Mind the gap.", "7", "reflection")
        await store.runs.rate(1, -1)
        stats = await store.stats(RunFilter())
        assert (stats.modes[0].seconds, stats.tasks[0].name, stats.tools[0].wrong) == (2.5, "arithmetic", 1)
