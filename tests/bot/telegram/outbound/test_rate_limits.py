"""With nothing sped up, against a server that enforces Telegram's flood limits."""

import pytest

from tests.bot.telegram.harness import GROUP, plan, texts
from tests.fakes.telegram import FakeTelegram


@pytest.fixture
def pace():
    pass


@pytest.fixture
async def tg():
    async with FakeTelegram(limits=True) as server:
        yield server


async def test_a_crowd_and_a_busy_group_earn_no_429(unstarted, tg, ai):
    users = range(1, 46)
    await unstarted.start(allowed_users=",".join(map(str, users)))
    ai.respond = lambda body: plan(*"abcdef") if body["model"] == "planner" else "word " * 2000
    tg.say("/plan go", chat=GROUP)
    tg.say("/plan go")
    for user in users[1:]:
        tg.say("/help", user=user)
    await unstarted.settled()
    assert not [call for call in tg.calls if call.status == 429]
    assert all(len(tg.messages(user)) == 1 for user in users[1:])
    assert [" ".join(texts(tg, chat)).count("word") for chat in (GROUP, 1)] == [2000, 2000]
