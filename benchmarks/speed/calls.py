"""Model calls for the simplest requests, in auto."""

from argparse import Namespace
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.speed.model import Model
from benchmarks.speed.processes import evaluate
from benchmarks.speed.report import Row, at_most
from benchmarks.speed.tasks import GREETING, chain


async def measure(options: Namespace, folder: Path) -> AsyncIterator[Row]:
    for case, task, limit in (("a greeting", GREETING, 1), ("one tool use", chain(0), 2)):
        async with Model() as model:
            await evaluate(model, [task], "auto", folder)
        yield at_most(case, len(model.spans), limit)
