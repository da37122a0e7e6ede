import pytest

from core.runtime.steering import MAX_STEER, MAX_STEERS
from tests.bot.telegram.harness import COLLEAGUE, GROUP, MEMBER, OWNER, plan, prompt, texts
from tests.fakes.openai_server import call


@pytest.fixture(autouse=True)
def model(ai):
    ai.respond = lambda body: "Fine."


async def start_search(bot, tg, ai, shop, **how):
    """Return the card of a run that is held in its tool."""
    shop.hold("search")
    ai.script("executor", call("search", query="tea"))
    tg.say("/react Look up tea", **how)
    await shop.began()
    return await bot.until(lambda: next((sent for sent in tg.messages() if "#1" in sent.text), None))


async def told(bot, tg, text, expected, **how):
    earlier = sum(expected in text for text in texts(tg))
    tg.say(text, **how)
    await bot.until(lambda: sum(expected in text for text in texts(tg)) > earlier)


async def test_a_reply_to_the_card_joins_the_run_across_a_restart_and_a_plain_message_waits(bot, tg, ai, shop):
    card = await start_search(bot, tg, ai, shop)
    await told(bot, tg, "only *green* tea", "Added to #1", reply_to=card)
    await bot.until(lambda: any("↪ Added: only *green* tea" in text for text in texts(tg)))
    tg.say("hello")
    await bot.handled()
    await bot.restart()
    shop.release("search")
    await bot.settled()
    assert prompt(ai, 1).count("only *green* tea") == 1 and "hello" not in prompt(ai, 1)
    assert bot.endings == ["done", "done"]
    assert "Added by" in (await bot.say("/trace 1")).text
    assert "has ended" in (await bot.say("/steer more", reply_to=card)).text
    assert "Nothing of yours" in (await bot.say("/steer more")).text

    await bot.press(await bot.say("/forget all"), "Yes, delete all")
    assert bot.rows("SELECT * FROM steers") == []


async def test_only_the_requester_and_the_owner_steer_and_only_in_the_run_s_chat(bot, tg, ai, shop):
    card = await start_search(bot, tg, ai, shop, user=COLLEAGUE, chat=GROUP)
    await told(bot, tg, "/steer from a member", "Nothing of yours", user=MEMBER, chat=GROUP, reply_to=card)
    await told(bot, tg, "/steer from elsewhere", "Nothing of yours", user=COLLEAGUE)
    await told(bot, tg, "/steer from elsewhere", "Nothing of yours", user=OWNER)
    await told(bot, tg, "/steer from the owner", "Added to #1", user=OWNER, chat=GROUP)
    shop.release("search")
    await bot.settled()
    assert bot.rows("SELECT text FROM steers") == [("from the owner",)] and "from the owner" in prompt(ai)


async def test_limits_are_stated_and_a_stopped_run_keeps_its_steering_for_a_retry(bot, tg, ai, shop):
    await start_search(bot, tg, ai, shop)
    await told(bot, tg, "/steer", "Say what to add")
    await told(bot, tg, "/steer " + "x" * (MAX_STEER + 1), f"at most {MAX_STEER} characters")
    for number in range(MAX_STEERS):
        await told(bot, tg, f"/steer wish {number}", "Added to #1")
    await told(bot, tg, "/steer one more", f"at most {MAX_STEERS} additions")
    ending = await bot.say("/stop")
    assert "before it could use “wish 0”" in ending.text and bot.endings == ["stopped"]
    await bot.say("/direct", reply_to=ending)
    assert "Look up tea\n\nwish 0" in prompt(ai)


async def test_a_run_that_waits_for_approval_is_told_afterwards(bot, tg, ai, shop):
    ai.script("executor", call("refund", order_id="A1", amount=20))
    asking = await bot.say("/react Refund A1")
    assert "still waiting for approval" in (await bot.say("/steer apologise too")).text and shop.ledger == []
    await bot.press(asking, "Approve")
    assert "apologise too" in prompt(ai) and bot.endings == ["done"]


async def test_steering_is_not_the_answer_to_a_question_but_a_reply_is(bot, tg, ai):
    ai.script("executor", call("ask_user", question="Which order?"))
    question = await bot.say("/react Find my order")
    assert "still waiting for an answer" in (await bot.say("/steer be brief")).text
    await bot.say("A17", reply_to=question)
    assert "be brief" in prompt(ai) and ai.requests[-1]["messages"][-1]["content"] == "A17"


async def test_steering_edits_a_plan_that_waits_for_approval(bot, tg, ai):
    await bot.say("/settings plan_approval on")
    ai.script("planner", plan("tea"), plan("coffee"))
    await bot.say("/plan Look up drinks")
    await bot.say("/steer coffee instead")
    assert "coffee instead" in prompt(ai) and any("Look up coffee" in text for text in texts(tg))


async def test_a_queued_run_is_steered_from_its_first_call(unstarted, tg, ai, shop):
    bot = unstarted
    await bot.start()
    await start_search(bot, tg, ai, shop, user=COLLEAGUE, chat=GROUP)
    tg.say("/direct Greet me", user=MEMBER, chat=GROUP)
    await told(bot, tg, "/steer in French", "#2, which is waiting its turn", user=MEMBER, chat=GROUP)
    shop.release("search")
    await bot.settled()
    assert ["in French" in prompt(ai, number) for number in range(3)] == [False, False, True]


async def test_a_steered_recipe_is_planned_afresh(bot, tg, ai, shop):
    ai.script("executor", call("search", query="tea"))
    await bot.say("/react Look up tea")
    await bot.say("/save tea")
    shop.hold("search")
    tg.say("/run tea")
    await shop.began(2)
    await told(bot, tg, "/steer coffee too", "Added to #2")
    ai.script("executor", call("search", query="coffee"))
    shop.release("search")
    await bot.settled()
    assert shop.ledger[-1] == "search coffee" and "coffee too" in prompt(ai) and bot.endings == ["done", "done"]
