"""Many private chats write to the real bot at once, and each needs one tool use."""

import time
from argparse import Namespace
from bisect import bisect_left
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.speed.memory import memory_mb
from benchmarks.speed.model import Model
from benchmarks.speed.processes import fall_quiet, open_bot
from benchmarks.speed.report import Row, at_most
from benchmarks.speed.tasks import chain
from tests.command import PATIENCE
from tests.fakes.telegram import Call

LATENCY = 0.5
RATE, SLACK = 30, 1.5
MESSAGES = {"sendMessage", "sendDocument", "sendPhoto", "editMessageText", "editMessageReplyMarkup"}
MESSAGES |= {"sendRichMessage", "sendMediaGroup"}
SIGNALS = {"sendChatAction", "sendMessageDraft"}


async def measure(options: Namespace, folder: Path) -> AsyncIterator[Row]:
    users = range(1, (30 if options.quick else 200) + 1)
    tasks = {user: chain(user) for user in users}

    def answered() -> dict[int, float]:
        sent = (call for call in reversed(tg.calls) if call.method == "sendMessage" and call.status == 200)
        return {c.params["chat_id"]: c.time for c in sent if tasks[c.params["chat_id"]].answer in c.params["text"]}

    async with Model(latency=LATENCY) as model, open_bot(model, users, folder) as (tg, pid):
        began = time.monotonic()
        for user, task in tasks.items():
            tg.say(task.question, user=user)
        await tg.until(lambda: len(answered()) == len(users), PATIENCE)
        await fall_quiet(tg, 1.5)
        peak = memory_mb(pid, "VmHWM")
    last = max(answered().values())
    messages = [call for call in tg.calls if call.method in MESSAGES]
    cards = sum(call.status == 200 and call.time <= last for call in messages) - len(users)
    for what, count in (("the answers alone", len(users)), (f"those and {cards} card writes", len(users) + cards)):
        yield at_most(f"{len(users)} answered, against {what}", last - began, SLACK * count / RATE, "s", 1)
    yield Row(f"until the last of all {len(messages)} messages and edits", f"{messages[-1].time - began:.1f} s")
    yield at_most("most messages and edits in any second", busiest_second(messages), RATE)
    yield Row("the same with typing", str(busiest_second([c for c in tg.calls if c.method in MESSAGES | SIGNALS])))
    yield at_most("replies of 429", sum(call.status == 429 for call in tg.calls), 0)
    yield at_most("peak RSS", peak, 150, "MB")


def busiest_second(calls: list[Call]) -> int:
    times = sorted(call.time for call in calls)
    return max(bisect_left(times, start + 1) - place for place, start in enumerate(times))
