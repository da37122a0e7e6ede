import pytest

from core.recipes.watches import says_silent
from tests.bot.telegram.harness import prompt, texts
from tests.bot.telegram.test_schedules import down_until_overdue
from tests.fakes.openai_server import Fail, call

LOW = call("sql", query="SELECT item, stock FROM stock ORDER BY stock")
SEARCH = call("search", query="tea")


@pytest.fixture
def fire(bot, tg, ai):
    """Restart the bot with the watch overdue. Return the Telegram methods called, and the count of model calls."""
    seconds = iter(range(1, 60, 3))
    start = {}

    async def fire(*replies):
        calls, requests, runs = len(tg.calls), len(ai.requests), len(bot.endings)
        ai.script("executor", *replies)
        await down_until_overdue(bot, 60 * next(seconds), **start)
        assert len(bot.endings) == runs + 1
        sent = [made.method for made in tg.calls[calls:] if made.method.startswith(("send", "edit"))]
        return sent, len(ai.requests) - requests

    start["model_router"] = "router"
    return fire


async def upload(bot, tg, name, kettles):
    tg.upload(name, f"item,stock\nKettle,{kettles}\nTeapot,75\n".encode())
    await bot.settled()


async def test_a_watch_calls_the_model_only_when_its_data_changes_and_speaks_only_with_news(bot, tg, ai, fire):
    await upload(bot, tg, "stock.csv", 41)
    await bot.say("/watch hourly | Tell me if any stock is low")
    assert await fire(LOW, "**[silent]**") == ([], 2)
    assert await fire() == ([], 0)
    assert await fire() == ([], 0)

    await upload(bot, tg, "stock.csv", 3)
    assert await fire(LOW, "Kettles are down to 3.") == (["sendMessage"], 2)
    assert "Kettles are down" in texts(tg)[-1] and "41" in prompt(ai, -2)
    assert len(bot.rows("SELECT 1 FROM events WHERE run = 4 AND kind = 'tool_started'")) == 1
    assert await fire() == ([], 0)

    await upload(bot, tg, "january.csv", 60)
    assert await fire(call("sql", query="SELECT item, stock FROM january"), "[SILENT]") == ([], 2)
    assert "Kettles are down" in prompt(ai)
    assert await fire() == ([], 0)

    ai.script("executor", "Fine.")
    await bot.say("/direct Anything?")
    assert "SILENT" not in prompt(ai) and "Kettles are down" in prompt(ai)
    listing = await bot.say("/schedules")
    assert "/watch Tell me" in listing.text
    await bot.press(listing, "Delete")
    assert not bot.rows("SELECT 1 FROM schedules")


async def test_a_newer_file_that_the_model_passed_over_costs_no_further_call(bot, tg, fire):
    await upload(bot, tg, "stock.csv", 41)
    await upload(bot, tg, "other_shop.csv", 7)
    await bot.say("/watch hourly | Tell me if anything in stock.csv is low")
    assert await fire(LOW, "[SILENT]") == ([], 2)
    assert await fire() == ([], 0)


async def test_a_failure_is_told_once_until_the_watch_has_worked_again(bot, tg, shop, fire):
    await bot.say("/watch hourly | Tell me of news about tea")
    shop.break_down("search")
    assert await fire(SEARCH, "[SILENT]") == (["sendMessage"], 2)
    assert "service is down" in texts(tg)[-1]
    assert await fire() == ([], 0)
    shop.mend("search")
    assert await fire(Fail(400, "no")) == ([], 1)
    assert await fire("[SILENT]") == ([], 1)  # the model had not seen the result yet
    shop.break_down("search")
    assert await fire() == (["sendMessage"], 0)
    assert await fire() == ([], 0)


async def test_an_ambiguous_time_is_asked_about_and_still_sets_a_watch(bot, fire):
    question = await bot.say("/watch every day at 4:30 | Tell me of news about tea")
    await bot.press(question, "16:30")
    assert await fire("[SILENT]") == ([], 1)


async def test_a_watch_needs_a_time_and_a_task_in_words(bot):
    for text in ("/watch", "/watch hourly", "/watch hourly | /run weekly"):
        assert "Write /watch" in (await bot.say(text)).text


@pytest.mark.parametrize(
    "text", ["[SILENT]", "Silent.", "`[SILENT]`", "【SILENT】", r"\[SILENT\]", "No change. [SILENT]"]
)
def test_the_mark_is_read_however_it_is_written(text):
    assert says_silent(text)


@pytest.mark.parametrize("text", ["", "The alarm is silent.", "Silent Hill is on sale", "Not [SILENT]: stock is low"])
def test_other_answers_are_told(text):
    assert not says_silent(text)
