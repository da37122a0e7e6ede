import asyncio
from itertools import islice
from unittest.mock import AsyncMock, call

import pytest

from core.support.retry import backoff, retry


def test_pauses_double_up_to_the_longest() -> None:
    assert list(islice(backoff(1, 5), 5)) == [1, 2, 4, 5, 5]


async def test_the_handler_chooses_each_wait(monkeypatch: pytest.MonkeyPatch) -> None:
    sleep = AsyncMock()
    monkeypatch.setattr(asyncio, "sleep", sleep)
    flaky = AsyncMock(side_effect=[OSError(), OSError(), "done"])
    assert await retry(flaky, backoff(1), lambda _, pause: pause + 10) == "done"
    assert sleep.await_args_list == [call(11), call(12)]


async def test_the_last_error_is_raised_when_the_pauses_run_out() -> None:
    broken = AsyncMock(side_effect=[OSError("first"), OSError("last")])
    with pytest.raises(OSError, match="last"):
        await retry(broken, [0], lambda _, pause: pause)


async def test_the_handler_gives_up_by_raising() -> None:
    def give_up(error: Exception, _: float) -> float:
        raise error

    broken = AsyncMock(side_effect=OSError())
    with pytest.raises(OSError):
        await retry(broken, backoff(0), give_up)
    assert broken.await_count == 1
