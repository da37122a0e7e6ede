from bot.commands import waits
from tests.bot.telegram.harness import COLLEAGUE, OWNER, prompt, styled, texts
from tests.fakes.openai_server import call

REFUND = call("refund", order_id="A1", amount=5)
CLOSED = "This is no longer available."


async def approval_for(bot, tg, ai, *replies, text="/react refund A1", user=COLLEAGUE):
    ai.script("executor", *replies)
    await bot.say(text, user=user)
    return next(sent for sent in reversed(tg.messages(OWNER)) if "Approve" in sent.buttons)


async def test_an_approval_shows_the_request_what_was_found_the_reason_and_the_arguments(unstarted, tg, ai):
    await unstarted.start(tool_calls="text")
    ai.script("executor", "Action: ask_user\nAction Input: Which order?")
    await unstarted.say("/react It leaks.\n• amount: 1", user=COLLEAGUE)
    refund = 'Thought: It is within 30 days.\nAction: refund\nAction Input: {"order_id": "A1", "amount": 5}'
    approval = await approval_for(unstarted, tg, ai, "Action: search\nAction Input: A1", refund, text="A1")
    quoted = ["It leaks. • amount: 1\nWhich order? → A1", "facts about A1", "It is within 30 days."]
    assert styled(approval, "expandable_blockquote") == quoted
    assert approval.text.endswith("I will run refund with exactly these arguments:\n• order_id: A1\n• amount: 5.0")


async def test_the_model_gets_the_reason_even_across_a_restart(bot, tg, ai, shop):
    approval = await approval_for(bot, tg, ai, REFUND, "Please send a photo.")
    await bot.press(approval, "Reject")
    assert list(approval.buttons) == ["No reason"] and await bot.press(approval, data="approve:1") == CLOSED
    await bot.restart()
    await bot.say("We need a photo.")
    assert '"We need a photo."' in prompt(ai) and approval.text.endswith("▶ Rejected: We need a photo.")
    told = "Please send a photo.\n\n⚠ refund was rejected and did not run. The reason: We need a photo."
    assert texts(tg, COLLEAGUE)[-1] == told and bot.endings == ["rejected"] and shop.ledger == []


async def test_a_reason_may_lead_to_another_call_but_never_to_the_same_question(bot, tg, ai, shop):
    smaller = call("refund", order_id="A1", amount=2)
    approval = await approval_for(bot, tg, ai, REFUND, REFUND, smaller, "Refunded 2.")
    await bot.press(approval, "Reject")
    await bot.say("At most 2.", reply_to=approval)
    assert len(tg.messages(OWNER)) == 2
    await bot.press(tg.messages(OWNER)[-1], "Approve")
    assert texts(tg, COLLEAGUE)[-1] == "Refunded 2." and bot.endings == ["done"] and shop.ledger == ["refund A1 2"]


async def test_a_reply_chooses_among_rejections_and_a_stray_one_reaches_no_model(bot, tg, ai):
    first = await approval_for(bot, tg, ai, REFUND)
    second = await approval_for(bot, tg, ai, REFUND, "Sorry.")
    assert "not passed on" in (await bot.say("fine by me", reply_to=first)).text
    await bot.press(first, "Reject")
    await bot.press(second, "Reject")
    await bot.say("Too late.", reply_to=first)
    assert bot.endings == ["rejected", "waiting"]
    await bot.press(second, "No reason")
    assert bot.endings == ["rejected"] * 2 and len(ai.requests) == 3


async def test_with_no_reason_in_time_the_rejection_stands(bot, tg, ai, monkeypatch):
    monkeypatch.setattr(waits, "REASON_SECONDS", 0)
    approval = await approval_for(bot, tg, ai, REFUND)
    await bot.press(approval, "Reject")
    await bot.until(lambda: approval.text.endswith("▶ Rejected") and bot.endings == ["rejected"])


async def test_a_reject_button_of_an_earlier_version_rejects_at_once(bot, tg, ai):
    await bot.press(await approval_for(bot, tg, ai, REFUND), data="reject:1")
    assert bot.endings == ["rejected"]


async def test_an_id_that_a_small_model_made_up_becomes_one_question(unstarted, tg, ai, shop):
    await unstarted.start(model_profile="small", tool_calls="native")
    guess = call("refund", order_id="12345", amount=5)
    ai.script("executor", guess, guess, REFUND)
    assert (await unstarted.say("/react I want my money back", user=COLLEAGUE)).text == "What is your order id?"
    await unstarted.restart()
    await unstarted.say("it is a-1", user=COLLEAGUE)
    assert 'They answered: "it is a-1"' in prompt(ai) and "Do not guess" in prompt(ai)
    assert ["order_id: A1" in text for text in texts(tg, OWNER)] == [True]
    assert {"refund", "ask_user", "hand_over"} <= {tool["function"]["name"] for tool in ai.requests[0]["tools"]}


async def test_a_small_model_explains_a_rejection_with_no_tools(unstarted, tg, ai):
    await unstarted.start(model_profile="small", tool_calls="native")
    await unstarted.press(await approval_for(unstarted, tg, ai, REFUND, "Send a photo."), "Reject")
    await unstarted.say("We need a photo.")
    assert "We need a photo." in prompt(ai) and not ai.requests[-1].get("tools")
    assert texts(tg, COLLEAGUE)[-1].startswith("Send a photo.") and unstarted.endings == ["rejected"]


async def test_code_hands_over_for_a_small_model_when_a_person_is_plainly_asked_for(unstarted, tg, ai, shop):
    await unstarted.start(model_profile="small")
    await unstarted.say("Could I speak to a human, please?", user=COLLEAGUE)
    assert unstarted.endings == ["handed_over"] and not ai.requests
    assert "Could I speak to a human" in texts(tg, OWNER)[-1]
