"""The clock: schedules and housekeeping on APScheduler. Its jobs live in memory and are rebuilt from our table."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import Context
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.commands.context import AppContext
from bot.commands.schedules import fire, next_due
from core.domain.records import Request, Schedule
from core.runtime.engine import Declined

log = logging.getLogger(__name__)

HOUSEKEEPING_SECONDS = 3600
RESYNC_SECONDS = 60  # also wakes the timer, which stands still while the machine sleeps
LATE_AFTER = 60

Job = Callable[[], Awaitable[object]]


class Scheduler:
    def __init__(
        self,
        app: AppContext,
        serves: Callable[[str], bool],
        admits: Callable[[Request], Awaitable[bool]] | None = None,
    ) -> None:
        self._desk, self._serves, self._admits = app, serves, admits
        self._timer = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "max_instances": 2})
        self._turn = asyncio.Lock()
        self._open = True

    @asynccontextmanager
    async def running(self, *chores: Job) -> AsyncIterator[None]:
        store = self._desk.store
        store.schedules.on_due = self._set
        for chore in (self._expire, *chores):
            self._timer.add_job(chore, "interval", seconds=HOUSEKEEPING_SECONDS)
        self._timer.add_job(self._rebuild, "interval", seconds=RESYNC_SECONDS)
        self._timer.start()
        try:
            await self._rebuild()
            yield
        finally:
            self._open = False
            async with self._turn:  # shutting down cancels a job in mid-air
                self._timer.shutdown(wait=False)

    async def _expire(self) -> None:
        await self._desk.store.erasure.expire(self._desk.settings.retention_days)

    async def _rebuild(self) -> None:
        """Another process may have added one."""
        for schedule in await self._desk.store.schedules.of(None):
            self._set(schedule)

    def _set(self, schedule: Schedule) -> None:
        if self._open and schedule.due and self._serves(schedule.request.chat):
            at, name = datetime.fromtimestamp(schedule.due, UTC), str(schedule.id)
            # In a context of its own, or the timer would go on logging under the number of the run that set this.
            Context().run(
                self._timer.add_job, self._ring, "date", run_date=at, args=[schedule.id], id=name, replace_existing=True
            )

    async def _ring(self, number: int) -> None:
        """The table decides: a job may have outlived a pause or a deletion. The rebuild sets a failed one again."""
        schedules = self._desk.store.schedules
        async with self._turn:
            schedule = await schedules.get(number) if self._open else None
            if not (schedule and schedule.due and schedule.due <= time.time()):
                return
            if self._admits and not await self._admits(schedule.request):
                await schedules.set_due(number, None)
                return
            missed = schedule.due if time.time() - schedule.due > LATE_AFTER else None
            try:
                # Named after its time, so that a crash before the table has moved on starts no second run.
                await fire(self._desk, schedule, f"schedule:{number}:{schedule.due:.0f}", missed)
            except Declined as declined:
                log.warning("Schedule %d has to wait: %s", number, declined.problem.code)
                return
            await schedules.advance(schedule, await next_due(self._desk, schedule))
