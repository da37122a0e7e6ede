import re

import pytest

from bot.telegram.inbound import handlers
from bot.telegram.outbound import rate_limits
from bot.telegram.outbound.rate_limits import RateLimiter
from tests.bot.telegram.harness import COLLEAGUE, GROUP, MEMBER, OWNER, plan, styled, texts
from tests.fakes.openai_server import Raw, call, chunk

LONG = "\n\n".join(f"**Point {number}** " + "word " * 18 + "end." for number in range(90))


def points(tg):
    return [int(number) for number in re.findall(r"Point (\d+)", " ".join(texts(tg)))]


async def test_formatting_never_changes_the_text(bot, ai):
    table = "| 城市 | 人口 | 年 |\n|---|---|---|\n| 北京 | 2184万 | 2022 |"
    ai.script("executor", "set max_steps to 5 <b> 2*3", "**结论：**销量上升", table)
    assert (await bot.say("/direct a")).text == "set max_steps to 5 <b> 2*3"
    answer = await bot.say("/direct b")
    assert (answer.text, styled(answer, "bold")) == ("结论：销量上升", ["结论："])
    answer = await bot.say("/direct c")
    assert "---|" not in answer.text and answer.rich["blocks"][0]["cells"][1][1]["text"] == "2184万"


async def test_refused_entities_are_sent_again_as_plain_text(bot, tg, ai):
    tg.fail("sendMessage", 400, "can't parse entities: unsupported")
    ai.script("executor", "**Bold** words")
    answer = await bot.say("hello")
    assert (answer.text, answer.entities) == ("Bold words", []) and "Trace" in answer.buttons


@pytest.mark.parametrize("text", ["!." * 2100, "😀" * 3000], ids=["punctuation", "emoji"])
async def test_parts_are_sized_as_telegram_counts(bot, tg, ai, text):
    ai.script("executor", text)
    await bot.say("hello")
    assert len(tg.messages()) == 2 and "".join(texts(tg)) == text


async def test_an_invisible_answer_is_not_silence(bot, ai):
    ai.script("executor", "\u2800")
    assert "Retry" in (await bot.say("hello")).buttons


@pytest.mark.parametrize("status", [429, 502])
async def test_a_long_answer_goes_on_from_the_part_that_failed(bot, tg, ai, status):
    tg.fail("sendMessage", status, "try later", skip=1, retry_after=1 if status == 429 else None)
    ai.script("executor", LONG)
    tg.say("hello")
    await bot.until(lambda: any(call.status == status for call in tg.calls))
    if status == 502:
        await bot.restart()
    await bot.settled()
    assert points(tg) == list(range(90))
    assert [bool(sent.buttons) for sent in tg.messages()] == [False, False, True]
    assert sum(len(styled(sent, "bold")) for sent in tg.messages()) == 90


async def test_a_throttled_edit_leaves_one_card_and_one_answer(bot, tg, ai, shop):
    shop.hold("search")
    tg.fail("editMessageText", 429, "retry after 1", retry_after=1)
    ai.script("executor", call("dump", size=1), call("search", query="tea"), "Whole answer.")
    tg.say("/react go")
    await bot.until(lambda: tg.messages() and len(shop.ledger) == 2)
    shop.release("search")
    await bot.settled()
    card, answer = texts(tg)
    assert "done" in card and answer == "Whole answer." and any(call.status == 429 for call in tg.calls)


@pytest.mark.parametrize("progress", ["card", "messages"])
async def test_a_long_429_cools_only_its_chat_across_a_restart(unstarted, tg, ai, monkeypatch, progress):
    bot = unstarted
    await bot.start(progress=progress)
    tg.fail("sendMessage", 429, "retry after 900", chat=OWNER, retry_after=900)
    tg.say("/nope")
    await bot.until(lambda: bot.rows("SELECT * FROM cooldowns"))
    ai.script("executor", call("search", query="tea"), "Late answer.")
    tg.say("/react find tea")
    await bot.until(lambda: bot.endings == ["done"])
    await bot.restart()
    tg.say("/help", user=COLLEAGUE)
    await bot.until(lambda: tg.messages(COLLEAGUE))
    assert sum(call.params.get("chat_id") == OWNER for call in tg.calls) == 1

    monkeypatch.setattr(RateLimiter, "cool", lambda *_: None)  # as if the time had passed
    await bot.restart()
    await bot.settled()
    assert texts(tg, OWNER)[1:] == ["Late answer."]


async def test_steps_leave_a_groups_last_messages_for_the_answer(unstarted, tg, ai, monkeypatch):
    monkeypatch.setattr(rate_limits, "GROUP_WINDOW", 600)
    await unstarted.start(progress="messages")
    ai.respond = lambda body: plan(*"abcdefgh") if body["model"] == "planner" else "The answer."
    for _ in range(3):
        assert (await unstarted.say("/plan go", chat=GROUP)).text == "The answer."
    assert len(tg.messages()) <= rate_limits.GROUP_PROGRESS_LIMIT + 3


async def test_what_a_blocked_chat_missed_arrives_when_it_writes_again(bot, tg, ai, shop, caplog):
    tg.block(OWNER)
    ai.script("executor", call("refund", order_id="A1", amount=5), "Refunded.")
    await bot.say("/react refund A1", chat=GROUP, user=MEMBER)
    await bot.restart()
    await bot.settled()
    assert sum(call.status == 403 for call in tg.calls) == 1 and "blocked by the user" in caplog.text
    assert "cannot write to the owner" in " ".join(texts(tg, GROUP))
    tg.unblock(OWNER)
    await bot.say("/start")
    await bot.press(tg.messages(OWNER)[0], "Approve")
    assert shop.ledger == ["refund A1 5"]


async def test_the_answer_arrives_though_its_request_and_card_were_deleted(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", call("search", query="tea"), "Found.")
    request = tg.say("/react find tea")
    tg.delete(await tg.message("Searching the web: tea", timeout=60))
    tg.delete(request)
    shop.release("search")
    await bot.settled()
    assert texts(tg) == ["Found."]


async def test_an_answer_for_a_closed_topic_goes_to_the_group(bot, tg):
    tg.fail("sendMessage", 400, "TOPIC_CLOSED")
    assert (await bot.say("/help", chat=GROUP, topic=42)).topic is None


async def test_a_message_refused_for_good_holds_up_no_other(bot, tg, caplog):
    tg.fail("sendMessage", 400, "something new")
    assert await bot.say("/help") is None and "for good" in caplog.text
    assert await bot.say("/help")


async def test_a_long_answer_streams_as_a_draft_without_its_thinking(bot, tg, ai):
    pieces = ("<thi", "nk>" + "hidden " * 60, "</think>", "Visible " * 40)
    ai.script("executor", Raw(*(chunk(content=piece) for piece in pieces), end="hang"))
    tg.say("/direct go")
    await bot.until(lambda: tg.drafts)
    await bot.say("/stop")
    for chat in (OWNER, GROUP):  # the fake refuses a draft in a group
        ai.script("executor", Raw(*(chunk(content=piece) for piece in pieces), chunk("stop")))
        answer = await bot.say("/direct go", chat=chat)
        await bot.press(answer, "Trace")
        assert answer.text == pieces[-1].strip()
    assert all(draft.text.startswith("Visible") for draft in tg.drafts) and "hidden" not in tg.transcript()


async def test_a_server_without_drafts_still_gets_the_answer(bot, tg, ai):
    tg.fail("sendMessageDraft", 404, "Not Found", times=99)
    ai.script("executor", Raw(chunk(content="word " * 60), end="hang"))
    tg.say("/direct go")
    await bot.until(lambda: any(call.status == 404 for call in tg.calls))
    assert "Stopped" in (await bot.say("/stop")).text


async def test_typing_shows_while_a_direct_answer_is_written(bot, tg, ai):
    async def respond(body):
        await tg.until(lambda: any(call.method == "sendChatAction" for call in tg.calls), 60)
        return "Hello."

    ai.respond = respond
    assert (await bot.say("hello")).text == "Hello."


async def test_steps_that_hold_up_an_answer_are_sent_as_one_message(unstarted, tg, ai, monkeypatch):
    await unstarted.start(progress="messages")
    ai.script("planner", plan(*"abcd"))
    ai.script("executor", "All found.")
    monkeypatch.setattr(RateLimiter, "delay", lambda *_, **__: 0 if unstarted.endings == ["done"] else 0.01)
    await unstarted.say("/plan go")
    steps, answer = texts(tg)
    assert answer == "All found." and all(f"Look up {query}" in steps for query in "abcd")


async def test_a_card_that_had_to_wait_still_comes_above_its_answer(bot, tg, ai, monkeypatch):
    ai.script("executor", call("calculator", expression="1+1"), "Two.")
    monkeypatch.setattr(RateLimiter, "delay", lambda *_, **__: 0 if bot.endings == ["done"] else 0.01)
    await bot.say("/react 1+1")
    card, answer = texts(tg)
    assert "Calculating" in card and answer == "Two."


async def test_replies_to_a_flood_of_commands_are_bounded(bot, tg, monkeypatch):
    monkeypatch.setattr(handlers, "MAX_REPLIES_DUE", 3)
    monkeypatch.setattr(RateLimiter, "delay", lambda *_, **__: 60)
    for _ in range(6):
        tg.say("/help")
    await bot.handled()
    assert len(bot.rows("SELECT * FROM outbox")) == 3
