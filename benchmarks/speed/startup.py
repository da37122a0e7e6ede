"""`thrice --help`: how long it takes, and what it imports."""

import time
from argparse import Namespace
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.speed.processes import THRICE, finish
from benchmarks.speed.report import Row, require, spread

HEAVY = set("openai telegram pydantic aiosqlite httpx httpx2 duckdb matplotlib numpy mcp apscheduler".split())


async def measure(options: Namespace, folder: Path) -> AsyncIterator[Row]:
    traced = await finish([*THRICE, "--help"], {"PYTHONPROFILEIMPORTTIME": "1"}, folder)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in traced.err.splitlines()}
    require("bot" in imported, "the interpreter listed no imports")
    times = []
    for _ in range(2 if options.quick else 10):
        began = time.monotonic()
        await finish([*THRICE, "--help"], {}, folder)
        times.append(1000 * (time.monotonic() - began))
    yield Row("wall time", spread(times, "ms"))
    yield Row("heavy modules imported", ", ".join(sorted(imported & HEAVY)) or "none", "none", not imported & HEAVY)
