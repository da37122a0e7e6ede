import asyncio
import sqlite3

import pytest

from bot.settings import SettingsError, load_settings
from bot.telegram import disk_retry
from bot.telegram.inbound.update_queue import UpdateQueue
from bot.telegram.service import serve
from storage.tables.inbox import InboxTable
from storage.tables.outbox import OutboxTable
from tests.bot.telegram.harness import texts
from tests.fakes.openai_server import call


async def nothing(*_):
    pass


def fail_once(monkeypatch, table, name):
    real, faults = getattr(table, name), [sqlite3.OperationalError("database or disk is full")]

    async def failing(*arguments):
        if faults:
            raise faults.pop()
        return await real(*arguments)

    monkeypatch.setattr(table, name, failing)


async def test_an_update_is_stored_before_it_is_confirmed_and_outlives_the_process(bot, tg, ai, monkeypatch):
    stored = []
    tg.on_confirm = lambda update: stored.extend(bot.rows("SELECT payload ->> '$.message.text' FROM inbox"))
    with monkeypatch.context() as patch:
        patch.setattr(UpdateQueue, "receive", lambda *_: None)
        tg.say("hello")
        await bot.until(lambda: tg.confirmed)
        await bot.stop()
    assert stored == [("hello",)]
    ai.script("executor", "Hello.")
    await bot.start()
    await bot.settled()
    assert texts(tg) == ["Hello."]


async def test_a_redelivered_update_runs_once(bot, tg, ai):
    ai.script("executor", "Hello.")
    update = tg.say("hello")
    await bot.settled()
    await bot.restart()
    tg.redeliver(update)
    await bot.settled()
    assert texts(tg) == ["Hello."] and bot.endings == ["done"]


async def test_updates_that_are_handled_again_after_a_crash_do_nothing_twice(bot, tg, ai, shop, monkeypatch):
    shop.hold("search")
    ai.script("executor", call("search", query="tea"), call("ask_user", question="Size?"))
    ai.script("executor", call("ask_user", question="Milk?"))
    with monkeypatch.context() as patch:
        patch.setattr(InboxTable, "handled", nothing)
        tg.say("/react find tea")
        await shop.began()
        for text, reply in (("/stop", "Stopped"), ("/react order tea", "Size?"), ("Large", "Milk?"), ("/help", "/new")):
            tg.say(text)
            await tg.message(reply, timeout=60)
        await bot.stop()
    await bot.start()
    await bot.settled()
    assert bot.endings == ["stopped", "waiting"] and len(set(texts(tg))) == len(texts(tg))


async def test_a_run_resumes_at_its_step_on_the_same_card(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", call("dump", size=3), call("search", query="tea"), "Found.")
    tg.say("/react find tea")
    tg.say("/direct hello")
    await bot.until(lambda: any("Searching the web: tea" in text for text in texts(tg)))
    await bot.stop()
    shop.release("search")
    ai.script("executor", "Hello.")
    await bot.start()
    await bot.settled()
    card, *answers = texts(tg)
    assert "done" in card and answers == ["Found.", "Hello."]
    assert shop.ledger.count("dump 3") == 1 and len(ai.requests) == 4


@pytest.mark.parametrize(("table", "write"), [(InboxTable, "handled"), (OutboxTable, "add"), (OutboxTable, "sent")])
async def test_a_full_disk_loses_and_repeats_nothing(bot, tg, monkeypatch, caplog, table, write):
    monkeypatch.setattr(disk_retry, "STORAGE_PAUSE", 0)
    fail_once(monkeypatch, table, write)
    await bot.say("/help")
    assert len(tg.messages()) == 1 and "DATA_DIR cannot be written" in caplog.text


async def test_an_update_that_cannot_be_stored_is_not_confirmed(bot, tg, monkeypatch):
    fail_once(monkeypatch, InboxTable, "add")
    assert "/new" in (await bot.say("/help")).text


async def test_a_second_bot_on_the_same_data_is_refused(bot):
    with pytest.raises(SettingsError, match="DATA_DIR: another"):
        await serve(load_settings())
    assert await bot.say("/help")


async def test_a_second_poller_is_explained_and_outlasted(bot, tg, caplog):
    tg.fail("getUpdates", 409, "terminated by other getUpdates request")
    await bot.until(lambda: "another program is polling" in caplog.text)
    assert await bot.say("/help")


async def test_a_start_waits_for_the_network(unstarted, tg, caplog):
    tg.fail("getMe", 502, "Bad Gateway")
    await unstarted.start()
    assert "TELEGRAM_PROXY" in caplog.text and await unstarted.say("/help")


async def test_a_revoked_token_ends_the_bot_and_is_named(bot, tg):
    service, bot.task = bot.task, None
    tg.revoke_token()
    with pytest.raises(SettingsError, match="TELEGRAM_BOT_TOKEN") as raised:
        await asyncio.wait_for(service, 60)
    assert tg.token not in str(raised.value)
