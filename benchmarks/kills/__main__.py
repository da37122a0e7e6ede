"""Kill the real bot at random moments under mixed traffic: python -m benchmarks.kills [--kills 100] [--seed N]

The seed fixes the draws, not the machine's timing, so two runs are alike but not the same.
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from benchmarks.kills import jobs, report
from benchmarks.kills.model import ROLES, Model
from benchmarks.kills.people import GROUP, USERS, People
from benchmarks.kills.remains import Life, examine
from bot.settings import Settings
from tests.command import PATIENCE, Process
from tests.fakes.openai_server import FakeOpenAI
from tests.fakes.telegram import FakeTelegram

DURING_START = 0.15  # share of the kills
WORKING_SECONDS = (0.1, 4.0)
DRAIN_SECONDS = 300  # a group takes only 20 messages a minute
SETTLE_SECONDS = 3  # for duplicates that would follow the last answer


def environment(ai: FakeOpenAI, tg: FakeTelegram) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name.lower() not in Settings.model_fields}
    return inherited | {
        "OPENAI_BASE_URL": ai.url,
        "OPENAI_API_KEY": ai.key,
        **{f"MODEL_{role.upper()}": role for role in ROLES},
        "TELEGRAM_API_URL": tg.url,
        "TELEGRAM_BOT_TOKEN": tg.token,
        "ALLOWED_USERS": ",".join(map(str, USERS)),
        "ALLOWED_CHATS": str(GROUP),
        "TOOL_FILES": jobs.__file__,
        "TOOLS": "look_up,pay,ask_user",
        "DATA_DIR": "data",
    }


async def polling(tg: FakeTelegram, since: int) -> None:
    await tg.until(lambda: any(call.method == "getUpdates" for call in tg.calls[since:]), PATIENCE)


async def measure(kills: int, seed: int, folder: Path) -> bool:
    draw, model, lives = Random(seed), Model(Random(f"{seed} model")), []
    # No flood limits in the fake: the bot paces itself as ever, but forgets what it has sent when it is killed.
    async with FakeOpenAI() as ai, FakeTelegram(limits=False) as tg:
        ai.respond = model.respond
        people = People(tg, Random(f"{seed} people"))
        traffic = asyncio.create_task(people.act())
        start_seconds = 1.0
        for number in range(kills + 1):
            began, calls = time.monotonic(), len(tg.calls)
            async with Process("run", environment=environment(ai, tg), folder=folder) as bot:
                if early := number < kills and draw.random() < DURING_START:
                    await asyncio.sleep(draw.random() * start_seconds)
                else:
                    await polling(tg, calls)
                    start_seconds = time.monotonic() - began
                    await (asyncio.sleep(draw.uniform(*WORKING_SECONDS)) if number < kills else drain(people))
                ended = await bot.kill()
            remains = await asyncio.to_thread(examine, folder / "data")
            lives.append(Life(began, time.monotonic(), early, ended.code, ended.err, remains))
            answered = Counter(map(people.has_ending, people.jobs))
            print(f"life {number + 1}: {answered[True]} answered, {answered[False]} open", file=sys.stderr)
        if traffic.done():
            traffic.result()
        traffic.cancel()
    return report.print_all(lives, people, model, tg, jobs.payments(folder))


async def drain(people: People) -> None:
    people.asking = False
    with suppress(TimeoutError):
        await asyncio.wait_for(people.content.wait(), DRAIN_SECONDS)
    await asyncio.sleep(SETTLE_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description="Kill the bot at random moments, and count what that costs.")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if asyncio.run(measure(arguments.kills, arguments.seed, Path(folder))) else 1)


if __name__ == "__main__":
    main()
