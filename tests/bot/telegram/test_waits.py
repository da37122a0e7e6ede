import sqlite3
from contextlib import closing

import pytest

from tests.bot.telegram.harness import ANONYMOUS, COLLEAGUE, GROUP, MEMBER, OWNER, plan, prompt, texts
from tests.fakes.openai_server import call

REFUND = call("refund", order_id="A1", amount=5)
QUESTION = call("ask_user", question="Which size?", options=["Small", "Large"])
CLOSED, NOT_YOURS = "This is no longer available.", "This button is not for you."


def asking(tg, chat):
    (sent,) = [m for m in tg.messages(chat) if {"Approve", "Small", "批准"} & set(m.buttons)]
    return sent


async def test_a_question_is_answered_by_its_button_once(bot, tg, ai):
    ai.script("executor", QUESTION, "Large it is.")
    await bot.say("/react order tea")
    question = asking(tg, OWNER)
    for forged in ("reject:1:0", "approve:1:0", "option:1:2"):
        assert await bot.press(question, data=forged) == CLOSED
    tg.press(question, "Large")
    assert await bot.press(question, "Small") == CLOSED
    assert (question.text, question.buttons) == ("Which size?\n▶ Large", {})
    assert ai.requests[-1]["messages"][-1]["content"] == "Large" and texts(tg)[-1] == "Large it is."


async def test_a_typed_reply_answers_after_a_restart_and_commands_do_not(bot, tg, ai):
    ai.script("executor", QUESTION, "Meanwhile.", "Medium it is.")
    await bot.say("/react order tea")
    await bot.restart()
    assert (await bot.say("/direct something else")).text == "Meanwhile."
    question = asking(tg, OWNER)
    assert (await bot.say("中杯")).text == "Medium it is."
    assert ai.requests[-1]["messages"][-1]["content"] == "中杯" and bot.endings == ["done", "done"]
    assert (question.text, question.buttons) == ("Which size?\n▶ 中杯", {})


async def test_only_the_requester_answers_and_only_in_that_topic(bot, tg, ai):
    ai.script("executor", QUESTION, "Done.")
    await bot.say("/react order tea", chat=GROUP, topic=42, user=MEMBER)
    assert await bot.press(asking(tg, GROUP), "Small", user=OWNER) == NOT_YOURS
    assert await bot.say("Large", chat=GROUP, topic=42, user=COLLEAGUE) is None
    assert await bot.say("Large", chat=GROUP, topic=43, user=MEMBER) is None
    answer = await bot.say("Large", chat=GROUP, topic=42, user=MEMBER)
    assert (answer.text, answer.topic) == ("Done.", 42)


async def test_new_closes_an_open_question(bot, tg, ai):
    ai.script("executor", QUESTION, "Hello.")
    await bot.say("/react order tea")
    await bot.say("/new")
    assert (await bot.say("hello")).text == "Hello." and bot.endings == ["stopped", "done"]


async def test_the_owner_approves_in_private_and_the_effect_runs_once(bot, tg, ai, shop):
    ai.script("executor", REFUND, "Refunded.")
    note = await bot.say("/react my private reasons, refund A1", chat=GROUP, user=MEMBER)
    await bot.restart()
    await bot.settled()
    (approval,) = tg.messages(OWNER)
    assert "User3 (3)" in approval.text and "order_id: A1" in approval.text and "my private reasons" in approval.text
    assert "refund needs the owner's approval. I have asked them." in texts(tg, GROUP)

    for user in (MEMBER, OWNER):
        assert await bot.press(note, data="approve:1", user=user) == NOT_YOURS
    assert await bot.press(await bot.say("/help", user=COLLEAGUE), data="approve:1", user=COLLEAGUE) == NOT_YOURS
    assert await bot.press(approval, data="option:1:0") == CLOSED
    assert await bot.say("yes", chat=GROUP, user=MEMBER) is None
    assert shop.ledger == []

    for label in ("Approve", "Approve", "Reject"):
        tg.press(approval, label)
    await bot.settled()
    assert shop.ledger == ["refund A1 5"] and texts(tg, GROUP)[-1] == "Refunded."
    assert approval.text.endswith("▶ Approved") and not approval.buttons and len(tg.messages(OWNER)) == 1
    assert "Approved User1 (1)" in (await bot.say("/trace", chat=GROUP, user=MEMBER)).text


async def test_a_requester_approves_what_is_theirs_to_approve(bot, tg, ai, shop):
    ai.script("executor", call("subscribe", topic="tea"), "Subscribed.")
    await bot.say("/react subscribe me", chat=GROUP, user=COLLEAGUE)
    approval = asking(tg, GROUP)
    assert await bot.press(approval, "Approve", user=OWNER) == NOT_YOURS
    assert await bot.press(await bot.say("/help", user=COLLEAGUE), data="approve:1", user=COLLEAGUE) == NOT_YOURS
    assert await bot.press(approval, "Approve", user=COLLEAGUE) == "Approved"
    assert shop.ledger == ["subscribe tea"] and not tg.messages(OWNER)


async def test_a_rejection_ends_the_run_and_the_owner_is_asked_in_their_language(bot, tg, ai, shop):
    await bot.say("/settings language zh")
    ai.script("executor", REFUND)
    await bot.say("/react refund A1", user=COLLEAGUE)
    await bot.press(asking(tg, OWNER), "拒绝")
    await bot.press(tg.messages(OWNER)[-1], "不说明原因")
    assert "refund was rejected and did not run" in texts(tg, COLLEAGUE)[-1]
    assert bot.endings == ["rejected"] and shop.ledger == []


@pytest.mark.parametrize("while_down", [False, True])
async def test_an_approval_expires(bot, tg, ai, shop, while_down):
    ai.script("executor", REFUND)
    await bot.say("/react refund A1", user=COLLEAGUE)
    approval = asking(tg, OWNER)
    if while_down:
        await bot.stop()
        tg.press(approval, "Approve")
    with closing(sqlite3.connect(bot.folder / "thrice.db", isolation_level=None)) as db:
        await bot.until(lambda: _expire(db))
    if while_down:
        await bot.start()
    await bot.until(lambda: bot.endings == ["timeout"])
    assert await bot.press(approval, data="approve:1") == CLOSED
    assert "WAIT_TIMEOUT" in texts(tg, COLLEAGUE)[-1] and shop.ledger == []
    assert approval.text.endswith("▶ Expired") and not approval.buttons


def _expire(db):
    """Never blocks: the bot's own transaction needs this event loop to end."""
    db.execute("PRAGMA busy_timeout = 0")
    try:
        return db.execute("UPDATE waits SET expires = 0").rowcount
    except sqlite3.OperationalError:
        return 0


async def test_stopping_a_waiting_run_withdraws_its_approval(bot, tg, ai):
    ai.script("executor", REFUND)
    await bot.say("/react refund A1", user=COLLEAGUE)
    approval = asking(tg, OWNER)
    await bot.say("/stop", user=COLLEAGUE)
    assert approval.text.endswith(CLOSED) and not approval.buttons


async def test_a_retry_or_an_edit_does_not_repeat_an_effect(bot, tg, ai, shop):
    ai.script("executor", *[REFUND, "Refunded."] * 3)
    request = tg.say("/react refund A1")
    await bot.settled()
    await bot.press(asking(tg, OWNER), "Approve")
    await bot.press(tg.messages()[-1], "Retry")
    await bot.press(tg.messages()[-1], "ReAct")
    tg.edit(request, "/react please refund A1")
    await bot.settled()
    assert bot.endings == ["done"] * 3 and shop.ledger == ["refund A1 5"]


async def test_an_effect_that_was_cut_off_is_reported_and_not_repeated(bot, tg, ai, shop):
    shop.hold("refund")
    ai.script("executor", REFUND, "Refunded, I think.")
    await bot.say("/react refund A1")
    tg.press(asking(tg, OWNER), "Approve")
    await shop.began()
    await bot.restart()
    await bot.settled()
    assert "outcome unknown" in texts(tg)[-1] and shop.ledger == ["refund A1 5"]


async def test_an_approval_spells_out_invisible_characters(bot, tg, ai):
    ai.script("executor", call("refund", order_id="A1\u202e9", amount=5))
    await bot.say("/react refund")
    assert r"A1\u202e9" in asking(tg, OWNER).text


async def test_an_anonymous_admin_may_answer_but_never_approves(bot, tg, ai, shop):
    ai.script("executor", QUESTION, call("subscribe", topic="tea"), "Subscribed.")
    await bot.say("/react subscribe us", chat=GROUP, **ANONYMOUS)
    assert "Which size?\n• Small\n• Large" in texts(tg, GROUP)
    note = await bot.say("Small", chat=GROUP, **ANONYMOUS)
    assert await bot.press(note, data="approve:2", user=ANONYMOUS["from"]["id"]) == NOT_YOURS
    await bot.press(asking(tg, OWNER), "Approve")
    assert shop.ledger == ["subscribe tea"]


async def test_a_reply_edits_the_plan_and_only_its_last_version_can_be_approved(bot, tg, ai, shop):
    await bot.say("/settings plan_approval on", chat=GROUP)
    ai.script("planner", plan("Beijing", "Shanghai"), plan("Beijing", "Tokyo"))
    ai.script("executor", "Tokyo.")
    await bot.say("/plan Which is bigger?", chat=GROUP, user=MEMBER)
    first = asking(tg, GROUP)
    assert await bot.say("lunch, anyone?", chat=GROUP, user=MEMBER) is None
    await bot.say("Tokyo, not Shanghai", chat=GROUP, user=MEMBER, reply_to=first)
    assert "Tokyo, not Shanghai" in prompt(ai) and "2. Look up Shanghai" in first.text
    assert await bot.press(first, data="approve:1", user=MEMBER) == CLOSED and shop.ledger == []
    await bot.press(asking(tg, GROUP), "Approve", user=MEMBER)
    assert sorted(shop.ledger) == ["search Beijing", "search Tokyo"] and texts(tg)[-1] == "Tokyo."


async def test_the_owner_decides_on_an_anonymous_plan(bot, tg, ai, shop):
    await bot.say("/settings plan_approval on", chat=GROUP)
    ai.script("planner", plan("Beijing", "Shanghai"))
    await bot.say("/plan Which is bigger?", chat=GROUP, **ANONYMOUS)
    assert "for Group100" in asking(tg, OWNER).text
    await bot.press(asking(tg, OWNER), "Reject")
    assert "The plan was rejected" in texts(tg, GROUP)[-1] and shop.ledger == []


async def test_with_no_owner_an_effect_says_so_and_does_not_run(unstarted, tg, ai, shop):
    await unstarted.start(allowed_users="")
    ai.script("executor", REFUND)
    await unstarted.say("/react refund A1", chat=GROUP, user=MEMBER)
    assert any("has none yet" in text for text in texts(tg)) and shop.ledger == []


async def test_a_change_that_the_planner_cannot_make_is_reported(bot, ai):
    ai.script("planner", plan("tea"), "no", "no")
    await bot.say("/settings plan_approval on")
    assert "could not make that change" not in (await bot.say("/plan go")).text
    assert "could not make that change" in (await bot.say("coffee instead")).text


async def test_the_owner_is_asked_in_their_own_language(bot, tg, ai, shop):
    ai.script("executor", "你好", REFUND)
    await bot.say("你好", language="zh-hans")
    await bot.say("/react refund A1", user=COLLEAGUE)
    assert "批准" in asking(tg, OWNER).buttons


async def test_a_message_sent_before_a_question_is_not_its_answer(bot, tg, ai):
    ai.script("executor", [call("ask_user", question="Name?"), call("ask_user", question="Order id?")], "Four.")
    await bot.say("/react go")
    await bot.stop()
    tg.say("kumquat")
    tg.say("what is 2+2?")
    await bot.start()
    await bot.settled()
    assert bot.endings == ["waiting", "done"]


async def test_an_approval_that_never_reached_the_owner_is_withdrawn(bot, tg, ai, shop):
    tg.block(OWNER)
    ai.script("executor", REFUND)
    await bot.say("/react refund A1", user=COLLEAGUE)
    await bot.say("/stop", user=COLLEAGUE)
    tg.unblock(OWNER)
    await bot.say("/start")
    assert not any("exactly these arguments" in text for text in texts(tg))
    assert any("cannot write to the owner" in text for text in texts(tg, COLLEAGUE))
    tg.refused.clear()
