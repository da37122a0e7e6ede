"""Retries a write while the disk is full or the database is locked."""

import logging
import sqlite3
from collections.abc import Awaitable, Callable
from itertools import repeat

from core.support.retry import retry

log = logging.getLogger(__name__)

STORAGE_PAUSE = 5


async def until_stored(write: Callable[[], Awaitable[object]]) -> None:
    await retry(write, repeat(STORAGE_PAUSE), _on_write_error)


def _on_write_error(error: Exception, pause: float) -> float:
    if not isinstance(error, sqlite3.OperationalError):
        raise error
    log.error("DATA_DIR cannot be written (%s); trying again in %d s", error, pause)
    return pause
