"""Measure recall, history and a whole run on a large database: python -m benchmarks.scale [--plans]

The texts are made of those in benchmarks/data/recall_tune.jsonl, so each of their words is in hundreds of lessons.
The model is a scripted server on loopback, whose own CPU time is counted in a run's. --plans also prints the query
plans that scan a table or sort.
"""

import asyncio
import json
import random
import sqlite3
import statistics
import sys
import time
from contextlib import AsyncExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench
from benchmarks.recall import read
from bot.app import open_data, open_engine
from bot.settings import Settings
from bot.terminal.ask import StepsOnly
from core.domain.events import Precedent
from core.domain.records import Embedding
from core.memory.lesson_index import lesson_entries
from core.memory.lesson_ranking import MAX_VECTORS, recall_lessons
from core.memory.lesson_retirement import is_active
from core.memory.precedents import precedent_terms
from storage.search.full_text import tags, tokens
from storage.search.history import RunFilter
from tests.fakes.openai_server import FakeOpenAI

RUNS, LESSONS, PRECEDENTS, DAYS, PAGE, DIMENSIONS = 100_000, 10_000, 500, 80, 9, 1536
MODES = ("direct", "react", "plan", "reflect", "deep")
ROWS = read([Path(__file__).parent / "data/recall_tune.jsonl"])
RULES, QUERIES = ([row[name] for row in ROWS if name in row] for name in ("lesson", "query"))
PAGES = {
    "plain": (RunFilter("0"), 0),
    "page 100": (RunFilter("0"), 99 * PAGE),
    "page 10,000": (RunFilter("0"), 9999 * PAGE),
    "by mode": (RunFilter("0", mode="plan"), 0),
    "failed": (RunFilter("0", succeeded=False), 0),
    "common word": (RunFilter("0", words="the"), 0),
    "common word, page 100": (RunFilter("0", words="the"), 99 * PAGE),
    "rare word": (RunFilter("0", words="ref200"), 0),
    "Chinese word": (RunFilter("0", words="退款"), 0),
    "Chinese character": (RunFilter("0", words="的"), 0),
    "common word, failed": (RunFilter("0", succeeded=False, words="the"), 0),
    "member": (RunFilter("0", "3"), 0),
    "member, searching": (RunFilter("0", "3", words="the"), 0),
    "member with no runs": (RunFilter("0", "new"), 0),
}


def fill(path, chats, size):
    chance, now = random.Random(1), time.time()
    runs, entries, lessons = [], [], []
    words = {text: tokens(text) for text in RULES + QUERIES}
    for run in range(1, size + 1):
        chat, user, mode = str(run % chats), str(chance.randrange(7)), chance.choice(MODES)
        text, answer, created = chance.choice(QUERIES), chance.choice(RULES), now - DAYS * 86_400 * (1 - run / size)
        request = json.dumps({"text": f"{text} ref{run}", "chat": chat, "user": user}, ensure_ascii=False)
        runs.append((run, chat, user, request, created, mode, "done" if chance.random() > 0.05 else "error", answer))
        entries.append((run, tags(chat, user, mode), f"{words[text]} ref{run} {words[answer]}"))
        if run % (RUNS // LESSONS) == 0:
            lessons.append((str(len(lessons) % chats), run, f"{answer} ref{run}", text, created))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -200000")
        db.create_function("lesson_entries", 2, lesson_entries)
        db.executemany(
            "INSERT INTO runs (id, chat, user, request, created, mode, stop_reason, answer, topic, worker, status)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, '', 'finished')",
            runs,
        )
        db.executemany("INSERT INTO run_index (rowid, tags, words) VALUES (?, ?, ?)", entries)
        db.execute("INSERT INTO events (run, key, kind, data) SELECT id, 'end', 'finished', '{}' FROM runs")
        db.executemany("INSERT INTO lessons (chat, run, text, about, created) VALUES (?, ?, ?, ?, ?)", lessons)
        columns = ", ".join(f"json_extract(value, '$[{column}]')" for column in range(4))
        db.execute(
            f"INSERT INTO lesson_terms SELECT lessons.id, chat, {columns}"
            " FROM lessons, json_each(lesson_entries(text, about))"
        )


async def timed(calls):
    """The median and the worst of each list of calls. They take turns, so that all meet the same load."""
    times = {name: [] for name in calls}
    for turn in zip(*calls.values(), strict=True):
        for name, call in zip(calls, turn, strict=True):
            wall, cpu = time.perf_counter(), time.process_time()
            await call()
            times[name].append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)))
    for name, (_warming_up, *taken) in times.items():
        wall, cpu = (f"{statistics.median(each):6.1f} {max(each):6.1f}" for each in zip(*taken, strict=True))
        print(f"  {name:36} wall {wall}   CPU {cpu}", flush=True)


async def open_on(stack, ai):
    folder = Path(stack.enter_context(TemporaryDirectory()))
    settings = Settings(
        _env_file=None, data_dir=folder, openai_base_url=ai.url, openai_api_key=ai.key, model_executor="m"
    )
    store = await stack.enter_async_context(open_data(settings))
    engine = await stack.enter_async_context(open_engine(settings, store, StepsOnly(), "benchmark"))
    return folder / "thrice.db", Bench(store, engine)


def print_plans(path, statements):
    with closing(sqlite3.connect(path)) as db:
        db.create_function("is_active", -1, is_active)
        plans = {tuple(step[3] for step in db.execute(f"EXPLAIN QUERY PLAN {sql}")): sql for sql in statements}
    for plan, sql in plans.items():
        if any("TEMP" in step or (step.startswith("SCAN") and "VIRTUAL" not in step) for step in plan):
            print(sql[:150], *plan, sep="\n    ")


async def measure(ai, chats):
    print(f"{RUNS} runs and {LESSONS} lessons in {chats} chat(s); median and worst in ms")
    async with AsyncExitStack() as stack:
        (_, empty), (small_path, small), (path, full) = [await open_on(stack, ai) for _ in range(3)]
        fill(small_path, 1, RUNS // 100)  # an empty one has no lessons to read, show and credit
        fill(path, chats, RUNS)
        store, statements = full.store, []
        for run in range(1, PRECEDENTS + 1):
            precedent = Precedent(run * chats, QUERIES[run % len(QUERIES)], "direct", "", ())
            await store.precedents.put("0", precedent, precedent_terms(precedent.request), PRECEDENTS)
        for bench in (small, full):
            await bench.store.conversations.restart("0", 0)  # or the first run would summarise the past
        if "--plans" in sys.argv:
            await store.runs._db._connection.set_trace_callback(statements.append)
        recall = partial(recall_lessons, store.lessons, "0")
        long = [" ".join(random.Random(seed).sample(QUERIES, 50)) for seed in range(10)]
        meaning = Embedding("m", [random.gauss(0, 1) for _ in range(DIMENSIONS)])
        await timed({"recall": [partial(recall, text, 3) for text in QUERIES]})
        await timed({"recall, 1,500 characters": [partial(recall, text, 3) for text in long]})
        await store.lessons.set_vectors(
            dict.fromkeys(await store.lessons.without_vector("0", "m", MAX_VECTORS, MAX_VECTORS), meaning)
        )
        await timed({"recall, by meaning too": [partial(recall, text, 3, meaning) for text in QUERIES[:20]]})
        pages = {name: partial(store.history.find, among, PAGE, offset) for name, (among, offset) in PAGES.items()}
        await timed({f"history, {name}": [page] * 8 for name, page in pages.items()})
        ask = partial(Bench.run, mode="auto", chat="0", memory=True, conversation=True)
        benches = {"run, empty database": empty, "run, a hundredth as full": small, "run, full database": full}
        await timed({name: [partial(ask, bench, text) for text in QUERIES] for name, bench in benches.items()})
        print_plans(path, [sql for sql in statements if sql.startswith(("SELECT", "UPDATE", "DELETE", "INSERT"))])


async def main():
    async with FakeOpenAI() as ai:
        ai.respond = lambda body: '{"score": 9, "reason": "Fine."}'
        for chats in (1, 200):
            await measure(ai, chats)


if __name__ == "__main__":
    asyncio.run(main())
