import pytest

from tests.bot.telegram.harness import OWNER, plan, prompt, styled, texts, verdict
from tests.fakes.openai_server import Fail, call

BUTTONS = {"en": ["Trace", "Retry", "Save", "👍", "👎"], "zh-hans": ["轨迹", "重试", "保存", "👍", "👎"]}
TITLES = {
    "react": ("ReAct", "ReAct"),
    "plan": ("Plan", "规划"),
    "reflect": ("Reflect", "反思"),
    "deep": ("Deep", "深度"),
}


async def test_a_direct_answer_is_one_message_with_its_buttons(bot, tg, ai):
    ai.script("executor", "Hello there.")
    answer = await bot.say("hello")
    assert texts(tg) == ["Hello there."]
    assert list(answer.buttons) == ["Trace", "Retry", "👍", "👎"]  # no steps to save
    assert (answer.reply_to, answer.silent) == (1, False)
    (sent,) = [each.params for each in tg.calls if each.method == "sendMessage"]
    assert sent["link_preview_options"] == {"is_disabled": True}


@pytest.mark.parametrize("mode", TITLES)
async def test_each_mode_shows_a_card_and_then_answers_in_both_languages(bot, tg, ai, mode):
    for run, (language, title) in enumerate(zip(BUTTONS, TITLES[mode], strict=True), 1):
        ai.script("planner", plan("Beijing", "Shanghai"))
        ai.script("executor", *([call("search", query="Beijing")] if mode in ("react", "reflect") else []), "上海 wins")
        ai.script("evaluator", verdict(9))
        await bot.say(f"/{mode}比较北京和上海", language=language)
        card, answer = tg.messages()[-2:]
        assert card.text.startswith(title) and f"#{run}" in card.text and card.silent
        assert "Beijing" in card.text
        assert (answer.text, list(answer.buttons)) == ("上海 wins", BUTTONS[language])
        assert "比较北京和上海" in prompt(ai) and f"/{mode}" not in prompt(ai)
    assert bot.endings == ["done", "done"]


async def test_the_card_is_live_and_ends_folded(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", ["I need the figure.", call("search", query="Beijing")], "Very big.")
    tg.say("/react How big is Beijing?")
    card = await bot.until(lambda: next((m for m in tg.messages() if "… Searching the web: Beijing" in m.text), None))
    assert "I need the figure." in card.text and list(card.buttons) == ["Stop"]
    shop.release("search")
    await bot.settled()
    assert tg.messages()[0] is card and not card.buttons
    assert "model calls 2 · tool calls 1" in card.text
    assert styled(card, "expandable_blockquote") == ["✓ Searching the web: Beijing"]


async def test_auto_says_why_and_when_it_moves_up(bot, tg, ai):
    ai.script("executor", *[call("calculator", expression="(3 + 5) * 12")] * 3, "96")
    ai.script("planner", plan("a", "b"))
    await bot.say("(3 + 5) * 12")
    card, answer = tg.messages()
    assert card.text.startswith("Plan · switched from ReAct") and answer.text == "96"


async def test_a_lesson_is_named_on_a_later_card_after_a_restart(bot, tg, ai):
    ai.script("executor", "草稿", "定稿", "七天")
    ai.script("evaluator", verdict(4, "没有提到期限"), verdict(9))
    ai.script("reflector", "写退款说明时要写明期限。")
    await bot.say("/reflect 写一段退款说明")
    await bot.restart()
    await bot.say("/react 退款说明怎么写")
    assert "Using 1 lesson from #1" in tg.messages()[-2].text
    assert "写明期限" in prompt(ai)


async def test_progress_as_messages_sends_each_step_silently(unstarted, tg, ai):
    await unstarted.start(progress="messages")
    ai.script("planner", plan("Beijing", "Shanghai"))
    ai.script("executor", "Shanghai.")
    answer = await unstarted.say("/plan Which is bigger?")
    title, steps, *calls, last = tg.messages()
    assert title.text.startswith("Plan") and "2 Look up Shanghai" in steps.text and last is answer
    assert sorted(sent.text for sent in calls) == [f"✓ Searching the web: {c}" for c in ("Beijing", "Shanghai")]
    assert all(sent.silent and len(sent.versions) == 1 for sent in [title, steps, *calls])


async def test_quiet_progress_sends_only_the_answer(unstarted, tg, ai):
    await unstarted.start(progress="quiet")
    ai.script("executor", call("search", query="tea"), "Tea. " * 200)
    await unstarted.say("/react What is tea?")
    assert len(tg.messages()) == 1 and not tg.drafts


async def test_success_claimed_after_a_failed_tool_is_contradicted(bot, tg, ai, shop):
    shop.break_down("refund")
    ai.script("executor", call("refund", order_id="A1", amount=5), "All done, refunded!")
    await bot.press(await bot.say("/react refund A1"), "Approve")
    assert "refund(A1, 5.0) failed" in texts(tg)[-1] and "the service is down" in texts(tg)[-1]
    assert bot.endings == ["tool_failure"]


async def test_a_model_error_names_the_setting(bot, ai):
    ai.script("executor", Fail(401, "Incorrect API key"))
    answer = await bot.say("hello")
    assert "OPENAI_API_KEY" in answer.text and "Retry" in answer.buttons


async def test_a_run_that_is_out_of_budget_tells_what_is_known(unstarted, tg, ai):
    await unstarted.start(max_model_calls=1)
    ai.script("executor", call("search", query="tea"))
    await unstarted.say("/react What is tea?")
    assert "MAX_MODEL_CALLS" in texts(tg, OWNER)[-1] and "facts about tea" in texts(tg, OWNER)[-1]
