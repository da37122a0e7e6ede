"""Growth: of memory over many runs in one process, and of the database with the length of a run."""

import json
import sqlite3
import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path

from benchmarks.speed.model import Model
from benchmarks.speed.processes import evaluate, finish, settings_for
from benchmarks.speed.report import Row, at_most
from benchmarks.speed.tasks import chain

STEPS = (4, 8, 16, 32)
FLAT_PERCENT = 5
LINEAR_RATIO = 1.25  # growth with the square of the steps would give 4


async def measure(options: Namespace, folder: Path) -> AsyncIterator[Row]:
    runs, each = (200, 10) if options.quick else (10_000, 40)
    async with Model() as model:
        command = [sys.executable, "-m", "benchmarks.speed.soak_worker", str(runs)]
        sizes = json.loads((await finish(command, settings_for(model, folder), folder)).out)
        yield Row(f"RSS in MB at each tenth of {runs} runs", " ".join(f"{size:.1f}" for size in sizes))
        # Caches fill at first.
        yield at_most(
            "growth from the second tenth to the last", 100 * (sizes[-1] / sizes[1] - 1), FLAT_PERCENT, "%", 1
        )

        data, per_run = folder / "steps", {}
        settings = {"DATA_DIR": str(data), "TOOLS": "calculator", "MAX_STEPS": str(max(STEPS) + 1)}
        # Every table starts with an empty page, and the runs that fill those would seem to cost less.
        await evaluate(model, [chain(number) for number in range(each)], "react", folder, **settings)
        for steps in STEPS:
            before = _stored(data)
            await evaluate(model, [chain(number, steps) for number in range(each)], "react", folder, **settings)
            size, events = (now - then for now, then in zip(_stored(data), before, strict=True))
            per_run[steps] = size / each
            yield Row(
                f"stored for {steps} steps ({size / each / 1024:.1f} kB a run)", f"{size / events:.0f} B an event"
            )
    # By differences, or a run's fixed cost would hide the growth.
    early, late = ((per_run[high] - per_run[low]) / (high - low) for low, high in (STEPS[:2], STEPS[-2:]))
    yield at_most("bytes of a late step over those of an early one", late / early, LINEAR_RATIO, digits=2)


def _stored(data: Path) -> tuple[int, int]:
    """Bytes in use, with the indexes, and events."""
    with closing(sqlite3.connect(data / "thrice.db")) as db:
        return db.execute(
            "SELECT (page_count - freelist_count) * page_size, (SELECT count(*) FROM events)"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
