"""Outlasting a disk that is full or locked."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable

log = logging.getLogger(__name__)

STORAGE_PAUSE = 5


async def until_stored(write: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await write()
            return
        except sqlite3.OperationalError as error:
            log.error("DATA_DIR cannot be written (%s); trying again in %d s", error, STORAGE_PAUSE)
            await asyncio.sleep(STORAGE_PAUSE)
