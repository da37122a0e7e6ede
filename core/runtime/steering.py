"""Steering: words that a person adds to a run in progress.

They are stored first, and copied into the journal as soon as the run is at work. Each model call then records how many
it was given, so a replay has them from the same step.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from core.domain.events import Role, Steered
from core.domain.messages import Message
from core.domain.ports import Steers
from core.domain.records import Request
from core.domain.step_keys import StepKey
from core.domain.trajectory import Trajectory
from core.prompts import prompt_message
from core.runtime.journal import Journal

MAX_STEERS = 5  # in one run
MAX_STEER = 1000  # characters; they are never cut to fit a window


class Steering:
    """Passes stored steering to the journals of runs that are at work."""

    def __init__(self, table: Steers) -> None:
        self._table = table
        self._journals: dict[int, Journal] = {}
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def lock(self, run: int) -> asyncio.Lock:
        """Nothing is added to a run while this is held."""
        return self._locks.setdefault(run, asyncio.Lock())

    async def add(self, run: int, steer: Steered, origin: str | None) -> bool:
        """Store the steering. Return False if the run has ended."""
        async with self.lock(run):
            if not await self._table.add(run, steer, origin):
                return False
            if journal := self._journals.get(run):
                await self.copy_to(journal)
            return True

    @asynccontextmanager
    async def passing_to(self, journal: Journal) -> AsyncIterator[None]:
        run = journal.trajectory.record.id
        async with self.lock(run):
            await self.copy_to(journal)
            self._journals[run] = journal
        try:
            yield
        finally:
            del self._journals[run]

    async def copy_to(self, journal: Journal) -> None:
        for number, steer in enumerate(await self._table.of(journal.trajectory.record.id), 1):
            await journal.record(StepKey().child("steer", number), steer)


def with_steering(messages: Sequence[Message], role: Role, steers: Sequence[Steered]) -> Sequence[Message]:
    """Put the steering before the model's own turns. After them, it would look new at every step."""
    if not steers:
        return messages
    added = "\n".join(f"- {steer.text}" for steer in steers)
    note = prompt_message(
        role if role in ("evaluator", "replanner", "reflector") else "executor", "steering", added=added
    )
    position = next((index for index, message in enumerate(messages) if message.purpose == "work"), len(messages))
    return [*messages[:position], note, *messages[position:]]


def follow_up(trajectory: Trajectory) -> Request:
    """Return a request made of the steering that came too late for the run's answer."""
    first = trajectory.record.request
    return Request(
        text="\n".join(steer.text for steer in trajectory.late_steers()),
        origin=f"steering:{trajectory.record.id}",
        chat=first.chat,
        topic=first.topic,
        user=first.user,
        name=first.name,
        in_group=first.in_group,
        anonymous=first.anonymous,
        mode="auto" if first.recipe else first.mode,
        model=first.model,
        language=first.language,
        zone=first.zone,
        progress=first.progress,
        approve_plan=first.approve_plan,
    )
