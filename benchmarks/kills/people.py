"""The people in the chats. They keep asking, answering and approving, whether or not the bot is alive."""

import asyncio
import re
from collections import defaultdict
from random import Random
from typing import NamedTuple

from benchmarks.kills.jobs import KINDS, Job, fact
from tests.fakes.telegram import FakeTelegram, Sent


class Seat(NamedTuple):
    user: int
    chat: int
    topic: int | None = None


USERS, GROUP = (1, 2, 3, 4, 5), -100
OWNER = USERS[0]
SEATS = [*(Seat(user, user) for user in USERS), Seat(2, GROUP, 11), Seat(8, GROUP, 12)]
OPEN_PER_SEAT = 2
TICK = 0.1


class People:
    def __init__(self, tg: FakeTelegram, draw: Random) -> None:
        self.asking = True
        self.content = asyncio.Event()  # they have stopped asking, and every request has its ending
        self.jobs: dict[Job, Seat] = {}
        self.replies: defaultdict[Job, list[Sent]] = defaultdict(list)  # answers, their parts, and other endings
        self._tg, self._draw = tg, draw
        self._by_message: dict[tuple[int, int | None], Job] = {}
        self._seen: set[Sent] = set()
        self._settled: set[str] = set()

    def has_ending(self, job: Job) -> bool:
        return any("Trace" in sent.buttons for sent in self.replies[job])

    async def act(self) -> None:
        while True:
            for sent in self._tg.messages():
                if sent not in self._seen and not sent.silent:
                    self._seen.add(sent)
                    self._read(sent)
            waiting = [job for job in self.jobs if not self.has_ending(job)]
            session = self._draw.choice(SEATS)
            here = [job.kind for job in waiting if self.jobs[job] == session]
            if self.asking and len(here) < OPEN_PER_SEAT:
                # With two questions open, a typed reply could rightly go to either.
                self._ask(session, self._draw.choice([kind for kind in KINDS if kind not in here]))
            elif not self.asking and not waiting:
                self.content.set()
            await asyncio.sleep(TICK)

    def _ask(self, session: Seat, kind: str) -> None:
        job = Job(len(self.jobs) + 1, kind)
        self.jobs[job] = session
        update = self._tg.say(job.request, *session)
        self._by_message[session.chat, update["message"]["message_id"]] = job

    def _read(self, sent: Sent) -> None:
        if marked := re.search(r"answer (\d+):", sent.text):
            self.replies[list(self.jobs)[int(marked[1]) - 1]].append(sent)
        elif "Trace" in sent.buttons:
            self.replies[self._by_message[sent.chat, sent.reply_to]].append(sent)
        elif "Approve" in sent.buttons:
            for _ in range(self._draw.choice([1, 1, 2])):  # some people tap twice
                self._tg.press(sent, "Approve", OWNER)
        elif "neither" in sent.buttons and sent.text not in self._settled:
            self._settled.add(sent.text)
            job = self._by_message[sent.chat, sent.reply_to]
            session, reply = self.jobs[job], fact(f"{job.number}reply")
            if self._draw.random() < 0.5:
                self._tg.press(sent, reply, session.user)
            else:
                self._tg.say(reply, *session, reply_to=sent)
