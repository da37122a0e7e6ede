"""Does one correction stick? Through the real bot and the configured model; Telegram is a stand-in.

python -m benchmarks.learning RULES UNRELATED, with an empty DATA_DIR. Each rule is taught by 👎 and a reply. After /new
and a restart it is asked for in other words and numbers, in that chat and in one that was taught nothing.
"""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from bot.app import open_data
from bot.owner_files import read_json_lines
from bot.settings import load_settings
from bot.telegram.service import serve
from core.domain.trajectory import Trajectory
from core.review.scoring import is_correct
from storage.search.history import RunFilter
from tests.fakes.telegram import FakeTelegram

TAUGHT, UNTAUGHT = 1, 2
PATIENCE = 3600


@asynccontextmanager
async def running():
    bot = asyncio.create_task(serve(load_settings()))
    yield
    bot.cancel()
    await asyncio.wait([bot])


async def reply(tg, user, act):
    seen = len(tg.messages(user))
    act()
    return (await tg.until(lambda: tg.messages(user)[seen:], PATIENCE))[0]


async def ask(tg, user, text):
    await reply(tg, user, lambda: tg.say("/new", user))
    return await reply(tg, user, lambda: tg.say(text, user))


async def teach(tg, rule):
    answer = await ask(tg, TAUGHT, f"/direct {rule['first']}")
    await reply(tg, TAUGHT, lambda: tg.press(answer, "👎", TAUGHT))
    await reply(tg, TAUGHT, lambda: tg.say(rule["correction"], TAUGHT))


async def score(tg, store, user, rows):
    """For each row, whether it was answered rightly and whether a lesson was recalled."""
    results = []
    for row in rows:
        await ask(tg, user, row["question"])
        (record,) = await store.history.find(RunFilter(str(user)), 1)
        run = Trajectory(record, await store.runs.events(record.id))
        results.append((is_correct(row["question"], run.finished.answer, row["answer"]), bool(run.lessons)))
        print(user, *results[-1], record.mode, row["answer"], repr(run.finished.answer[:120]), flush=True)
    return results


def summary(name, results):
    right, reminded = (sum(result[index] for result in results) for index in range(2))
    return f"{name}: {right}/{len(results)} right; {reminded} were given a lesson"


async def main(rules, unrelated):
    async with FakeTelegram() as tg:
        os.environ.update(TELEGRAM_BOT_TOKEN=tg.token, TELEGRAM_API_URL=tg.url, ALLOWED_USERS=f"{TAUGHT},{UNTAUGHT}")
        os.environ.update(PROGRESS="quiet", TOOL_FILES=str(Path(__file__).with_name("population_search.py")))
        async with running():
            for rule in rules:
                await teach(tg, rule)
        async with running(), open_data(load_settings()) as store:
            on, off = [await score(tg, store, user, rules) for user in (TAUGHT, UNTAUGHT)]
            others = await score(tg, store, TAUGHT, unrelated)
            # With no lesson recalled the prompt is the same, so only these can lose by memory.
            touched = [row for row, (_, reminded) in zip(unrelated, others, strict=True) if reminded]
            without = await score(tg, store, UNTAUGHT, touched)
    print(summary("House rules, taught", on), summary("House rules, untaught", off), sep="\n")
    print(summary("Unrelated, taught", others), summary("  those given one", [r for r in others if r[1]]), sep="\n")
    print(summary("  the same, untaught", without))


if __name__ == "__main__":
    taught = read_json_lines(Path(sys.argv[1]), ["first", "correction", "question", "answer"])
    asyncio.run(main(taught, read_json_lines(Path(sys.argv[2]), ["question", "answer"])))
