from datetime import UTC, datetime

import pytest

from tests.bot.telegram.harness import COLLEAGUE, GROUP, MEMBER, prompt
from tests.fakes.openai_server import Fail, call


@pytest.fixture(autouse=True)
def model(ai):
    ai.respond = lambda body: "Fine."


def specs(bot):
    return [spec for (spec,) in bot.rows("SELECT spec FROM schedules ORDER BY id")]


async def test_a_bare_hour_is_asked_about_and_the_buttons_work_once_after_a_restart(bot, ai):
    asked = await bot.say("/schedule every Friday at 4:30 | Timesheet")
    assert "04:30" in asked.text and not specs(bot) and not ai.requests
    await bot.restart()
    await bot.press(asked, "16:30")
    await bot.press(asked, data="when:1:0")
    assert specs(bot) == ["cron 30 16 * * 5"] and "Every Friday at 16:30" in asked.text


async def test_the_buttons_are_for_their_own_chat_and_person_and_go_with_forget_all(bot):
    asked = await bot.say("/schedule 明天3点 | 开会", user=MEMBER, chat=GROUP)
    await bot.press(asked, data="when:1:1", user=COLLEAGUE)
    await bot.press(await bot.say("/schedules"), data="when:1:1")
    await bot.press(asked, data="when:1:7", user=MEMBER)
    assert not specs(bot)
    await bot.press(asked, data="when:1:1", user=MEMBER)
    assert datetime.fromtimestamp(bot.rows("SELECT due FROM schedules")[0][0], UTC).hour == 15
    await bot.say("/schedule daily at 5 | Tea")
    await bot.press(await bot.say("/forget all"), "Yes, delete all")
    assert not bot.rows("SELECT 1 FROM schedule_drafts")


async def test_a_model_s_reading_is_set_only_when_confirmed_and_stays_out_of_the_conversation(bot, ai):
    ai.script("executor", "0 12 15 * *")
    offer = await bot.say("/schedule mid-month at lunchtime | Pay the rent")
    assert "On the 15th of every month at 12:00" in offer.text and offer.text.count("•") == 3 and not specs(bot)
    await bot.press(offer, "Set it")
    assert specs(bot) == ["cron 0 12 15 * *"] and "Pay the rent" in offer.text
    await bot.say("Hello")
    assert "lunchtime" not in prompt(ai)


async def test_nonsense_and_a_spent_budget_are_refused_with_examples(bot, ai):
    assert "every Monday 9:00" in (await bot.say("/schedule whenever | x")).text
    await bot.stop()
    await bot.start(daily_tokens=1)
    refusal = (await bot.say("/schedule some day | x")).text
    assert "every Monday 9:00" in refusal and "DAILY_TOKENS" in refusal and len(ai.requests) == 1
    assert not bot.rows("SELECT 1 FROM schedule_drafts")


@pytest.mark.parametrize("when", ["every Friday at 4:30", "30 4 * * 5"])
async def test_the_tool_asks_rather_than_set_a_night_hour(bot, ai, when):
    ai.script("executor", call("schedule", when=when, task="Timesheet"), "Set.")
    asked = await bot.say("Remind me every Friday at 4:30 about my timesheet")
    assert "afternoon" in asked.text and not specs(bot)
    await bot.restart()
    await bot.press(asked, "16:30")
    assert specs(bot) == ["cron 30 16 * * 5"] and bot.endings == ["done"]


async def test_the_model_lists_and_cancels_only_the_user_s_own_in_this_chat(bot, ai):
    await bot.say("/schedule daily at 8am | kumquat")
    await bot.say("/schedule daily at 8am | lychee", user=COLLEAGUE, chat=GROUP)
    await bot.say("/schedule daily at 8am | Stretch", user=MEMBER, chat=GROUP)
    cancels = [call("cancel_schedule", number=number) for number in (1, 2, 3)]
    ai.script("executor", call("list_schedules"), *cancels, "Cancelled.")
    await bot.say("/auto Cancel my morning reminder", user=MEMBER, chat=GROUP)
    assert "Schedule 3: Stretch (Every day at 08:00)" in prompt(ai)
    assert "kumquat" not in prompt(ai) and "lychee" not in prompt(ai)
    assert bot.rows("SELECT id FROM schedules ORDER BY id") == [(1,), (2,)]


async def test_cancelling_after_outside_text_needs_approval(bot, ai):
    await bot.say("/schedule daily at 8am | Stretch")
    ai.script("executor", call("search", query="x"), call("cancel_schedule", number=1))
    await bot.press(await bot.say("/react Look it up"), "Reject")
    assert len(specs(bot)) == 1 and "cancel_schedule" not in str(ai.requests[0])


async def test_with_the_model_down_an_unreadable_time_is_refused_with_examples(bot, ai):
    ai.respond = lambda body: Fail(401)
    assert "every Monday 9:00" in (await bot.say("/schedule whenever | x")).text
    assert bot.endings == ["model_error"]
