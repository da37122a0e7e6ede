"""Retrying with exponential backoff."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def backoff(first: float, longest: float = math.inf) -> Iterator[float]:
    """Yield pauses in seconds without end, each twice the one before, up to `longest`."""
    pause = first
    while True:
        yield pause
        pause = min(2 * pause, longest)


async def retry(
    call: Callable[[], Awaitable[T]], pauses: Iterable[float], on_error: Callable[[Exception, float], float]
) -> T:
    """Return the result of `call`, trying again after each of the pauses. The last try's error is raised.

    `on_error` gets the error and the next pause. It returns the seconds to wait, or raises to give up.
    """
    for pause in pauses:
        try:
            return await call()
        except Exception as error:
            seconds = on_error(error, pause)
        await asyncio.sleep(seconds)
    return await call()
