"""From a message to the idle bot until its first sign of life: typing, a card or the answer."""

import time
from argparse import Namespace
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import median

from benchmarks.speed.model import Model
from benchmarks.speed.processes import fall_quiet, open_bot
from benchmarks.speed.report import Row, at_most
from benchmarks.speed.tasks import GREETING, Task, chain
from tests.command import PATIENCE
from tests.fakes.telegram import FakeTelegram

LATENCY = 0.5  # over the target, so that a quick model cannot hide a silent bot
TARGET_MS = 300


async def measure(options: Namespace, folder: Path) -> AsyncIterator[Row]:
    tries = 2 if options.quick else 10
    users = range(1, 2 * tries + 1)  # a chat each, so that none is held back by its own last message
    cases = (("a greeting", GREETING, users[:tries]), ("a tool use", chain(0), users[tries:]))
    async with Model(latency=LATENCY) as model, open_bot(model, users, folder) as (tg, _):
        for case, task, askers in cases:
            delays = [await _delay_ms(tg, task, user) for user in askers]
            yield at_most(f"{case}, median", median(delays), TARGET_MS, "ms")
            yield at_most(f"{case}, worst of {tries}", max(delays), TARGET_MS, "ms")


async def _delay_ms(tg: FakeTelegram, task: Task, user: int) -> float:
    began = time.monotonic()
    tg.say(task.question, user=user)
    await tg.message(task.answer, user, PATIENCE)
    await fall_quiet(tg, 0.15)
    return 1000 * (next(c.time for c in tg.calls if c.params.get("chat_id") == user and c.status == 200) - began)
