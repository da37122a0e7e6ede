"""The process that the soak watches: the real engine without Telegram, whose limits would make this take too long."""

import asyncio
import json
import sys
from collections.abc import Iterator

from benchmarks.harness import Bench, open_bench
from benchmarks.speed.memory import memory_mb
from benchmarks.speed.report import require
from benchmarks.speed.tasks import chain

RUNS_PER_CHAT = 5  # new chats keep coming, so whatever is kept for each one shows
CHATS_AT_ONCE = 20


async def converse(bench: Bench, chats: Iterator[int]) -> None:
    for chat in chats:
        for turn in range(RUNS_PER_CHAT):
            task = chain(chat * RUNS_PER_CHAT + turn)
            ending = (await bench.run(task.question, "auto", str(chat + 1), conversation=True, memory=True)).finished
            require(ending.answer == task.answer, f"{task.question} ended as {ending}")


async def main(runs: int) -> None:
    per_tenth, sizes = runs // RUNS_PER_CHAT // 10, []
    async with open_bench() as bench:
        for tenth in range(10):
            chats = iter(range(tenth * per_tenth, (tenth + 1) * per_tenth))
            await asyncio.gather(*(converse(bench, chats) for _ in range(CHATS_AT_ONCE)))
            sizes.append(memory_mb("self", "VmRSS"))
    print(json.dumps(sizes))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
