"""Runs schedules and housekeeping with APScheduler. Its jobs live in memory and are rebuilt from the database."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import Context
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.commands.context import AppContext
from bot.commands.schedules import next_due, start_scheduled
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
        self._app, self._serves, self._admits = app, serves, admits
        self._timer = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "max_instances": 2})
        self._lock = asyncio.Lock()
        self._open = True

    @asynccontextmanager
    async def running(self, *chores: Job) -> AsyncIterator[None]:
        store = self._app.store
        store.schedules.on_due = self._add_job
        for chore in (partial(store.erasure.expire, self._app.settings.retention_days), *chores):
            self._timer.add_job(chore, "interval", seconds=HOUSEKEEPING_SECONDS)
        self._timer.add_job(self._rebuild, "interval", seconds=RESYNC_SECONDS)
        self._timer.start()
        try:
            await self._rebuild()
            yield
        finally:
            self._open = False
            async with self._lock:  # shutting down would cancel a job that is running
                self._timer.shutdown(wait=False)

    async def _rebuild(self) -> None:
        """Add a job for every stored schedule, since another process may have added one."""
        for schedule in await self._app.store.schedules.of(None):
            self._add_job(schedule)

    def _add_job(self, schedule: Schedule) -> None:
        if self._open and schedule.due and self._serves(schedule.request.chat):
            at, name = datetime.fromtimestamp(schedule.due, UTC), str(schedule.id)
            # In a context of its own, or the timer would go on logging under the number of the run that set this.
            job = {"run_date": at, "args": [schedule.id], "id": name, "replace_existing": True}
            Context().run(self._timer.add_job, self._run_due, "date", **job)

    async def _run_due(self, number: int) -> None:
        """Start a schedule's run if the database still says that it is due. `_rebuild` retries one that fails."""
        schedules = self._app.store.schedules
        async with self._lock:
            schedule = await schedules.get(number) if self._open else None
            if not (schedule and schedule.due and schedule.due <= time.time()):
                return
            if self._admits and not await self._admits(schedule.request):
                await schedules.set_due(number, None)
                return
            missed = schedule.due if time.time() - schedule.due > LATE_AFTER else None
            try:
                # Named after its time, so that a crash before the table has moved on starts no second run.
                await start_scheduled(self._app, schedule, f"schedule:{number}:{schedule.due:.0f}", missed)
            except Declined as declined:
                log.warning("Schedule %d has to wait: %s", number, declined.problem.code)
                return
            await schedules.advance(schedule, await next_due(self._app, schedule))
