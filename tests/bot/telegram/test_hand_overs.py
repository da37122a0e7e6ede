import asyncio
import time
from io import BytesIO
from types import SimpleNamespace

import pytest
from PIL import Image

from bot.telegram import relay
from bot.telegram.inbound import grouping
from storage.tables.hand_overs import HandOverTable
from storage.tables.inbox import InboxTable
from storage.tables.outbox import OutboxTable
from storage.tables.runs import RunTable
from tests.bot.telegram.harness import COLLEAGUE, GROUP, MEMBER, OWNER, texts
from tests.fakes.openai_server import call

HAND_OVER = call("hand_over", summary="Wants a person.")
NOT_YOURS, NOT_SENT = "This button is not for you.", "That conversation is closed, so your message was not sent."


async def hand_over(bot, tg, ai, user=COLLEAGUE, **how):
    """Return the owner's notice."""
    ai.script("executor", HAND_OVER)
    await bot.say("/react get me a person", user=user, **how)
    return tg.messages(OWNER)[-1]


def count(tg, chat, words):
    return sum(words in text for text in texts(tg, chat))


@pytest.mark.parametrize("closer", [OWNER, COLLEAGUE])
async def test_both_sides_talk_with_no_model_until_either_closes(bot, tg, ai, closer):
    notice = await hand_over(bot, tg, ai)
    assert notice.text.startswith("User2 (2) handed over run #1:\nWants a person.\nRequest\nget me a person")
    await bot.say("How can I *help*?", reply_to=notice)
    await bot.restart()
    await bot.say("<b>[My](http://a.example) lamp</b>", user=COLLEAGUE)
    relayed = tg.messages(OWNER)[-1]
    assert relayed.text == "User2 (2) · #1:\n<b>[My](http://a.example) lamp</b>"
    assert [entity["type"] for entity in relayed.entities] == ["bold"]
    await bot.say("I see.", reply_to=relayed)
    assert texts(tg, COLLEAGUE)[-2:] == ["The owner:\nHow can I *help*?", "The owner:\nI see."]
    assert "/trace" in (await bot.say("/help", user=COLLEAGUE)).text and len(ai.requests) == 1

    await bot.press(next(sent for sent in tg.messages(closer) if "Close" in sent.buttons), "Close", user=closer)
    assert count(tg, OWNER, "is closed") == count(tg, COLLEAGUE, "is closed") == 1
    assert (await bot.say("One more thing", reply_to=notice)).text == NOT_SENT
    ai.script("executor", "Hello.")
    assert (await bot.say("hello", user=COLLEAGUE)).text == "Hello." and not count(tg, COLLEAGUE, "One more")


async def test_hand_overs_never_cross_and_a_group_relays_one_person(bot, tg, ai, monkeypatch):
    private = await hand_over(bot, tg, ai)
    in_group = await hand_over(bot, tg, ai, MEMBER, chat=GROUP, topic=42)
    monkeypatch.setattr(grouping, "QUIET_SECONDS", 0.5)
    tg.upload("label.jpg", jpeg(), kind="photo", reply_to=private)  # a bare photo waits for the text that follows
    await bot.say("for the member", reply_to=in_group)
    assert (tg.messages(GROUP)[-1].text, tg.messages(GROUP)[-1].topic) == ("The owner:\nfor the member", 42)
    assert not count(tg, COLLEAGUE, "member") and [sent.chat for sent in tg.messages() if sent.is_photo] == [COLLEAGUE]

    bystander = tg.say("a bystander", chat=GROUP, topic=42, user=COLLEAGUE)
    tg.say("to the bystander", chat=GROUP, topic=42, user=MEMBER, reply_to=bystander)
    tg.say("in another topic", chat=GROUP, topic=43, user=MEMBER)
    await bot.say("thanks", chat=GROUP, topic=42, user=MEMBER)
    assert texts(tg, OWNER)[2:] == ["User3 (3) · #2:\nthanks"]
    assert await bot.press(tg.messages(GROUP)[-1], "Close", user=COLLEAGUE) == NOT_YOURS
    ai.script("executor", "Four.")
    assert (await bot.say("what is 2+2?")).text == "Four." and not count(tg, GROUP, "2+2")


async def test_one_close_ends_all_of_a_persons_hand_overs(bot, tg, ai):
    first = await hand_over(bot, tg, ai)
    await hand_over(bot, tg, ai)
    await bot.press(first, "Close")
    assert (count(tg, OWNER, "is closed"), count(tg, COLLEAGUE, "is closed")) == (2, 1)


def jpeg():
    data = BytesIO()
    Image.new("RGB", (40, 30)).save(data, "JPEG")
    return data.getvalue()


async def test_files_and_edits_are_passed_on_and_the_rest_gets_a_notice(bot, tg, ai, monkeypatch):
    await hand_over(bot, tg, ai)
    tg.upload("../../receipt.pdf", b"%PDF", "my receipt", user=COLLEAGUE)
    typed = tg.say("order A1", user=COLLEAGUE)
    await bot.settled()
    tg.edit(typed, "order A2")
    sticker = await bot.say(None, user=COLLEAGUE, sticker={"file_id": "s"})
    file, *rest = tg.messages(OWNER)[1:]
    assert (file.filename, file.content) == ("receipt.pdf", b"%PDF") and "not passed on" in sticker.text
    assert [sent.text.partition(":")[2] for sent in rest] == ["\nmy receipt", "\norder A1", " (edited)\norder A2"]
    await bot.say("Got it.", reply_to=file)
    assert texts(tg, COLLEAGUE)[-1].endswith("Got it.") and "No files" in (await bot.say("/files", user=COLLEAGUE)).text
    monkeypatch.setattr(relay, "MAX_MEGABYTES", 0)
    tg.upload("more.pdf", b"%PDF", user=COLLEAGUE)
    await bot.settled()
    assert "more.pdf was not passed on" in texts(tg, COLLEAGUE)[-1] and len(ai.requests) == 1


async def test_each_side_reads_its_own_language(bot, tg, ai):
    await bot.say("/start", language="zh-hans")
    notice = await hand_over(bot, tg, ai)
    await bot.say("你好", reply_to=notice, language="zh-hans")
    assert "结束对话" in notice.buttons and texts(tg, COLLEAGUE)[-1] == "The owner:\n你好"


async def test_messages_wait_for_an_owner_who_has_blocked_the_bot(bot, tg, ai, monkeypatch):
    await hand_over(bot, tg, ai)
    tg.block(OWNER)
    monkeypatch.setattr(relay, "MAX_UNDELIVERED", 1)
    assert "Your message is kept" in (await bot.say("first", user=COLLEAGUE)).text
    assert "not passed on" in (await bot.say("second", user=COLLEAGUE)).text
    tg.unblock(OWNER)
    await bot.say("/start")
    assert (count(tg, OWNER, "first"), count(tg, OWNER, "second")) == (1, 0)


async def test_a_person_who_loses_access_gets_nothing_more(bot, tg, ai):
    notice = await hand_over(bot, tg, ai)
    before = texts(tg, COLLEAGUE)
    await bot.restart(allowed_users=OWNER)
    await tg.message("no longer has access", OWNER)
    assert (await bot.say("Still there?", reply_to=notice)).text == NOT_SENT and texts(tg, COLLEAGUE) == before


async def test_a_forgotten_hand_over_closes_by_itself(bot, tg, ai, monkeypatch):
    await hand_over(bot, tg, ai)
    monkeypatch.setattr(relay, "time", SimpleNamespace(time=lambda: time.time() + 3 * relay.DAY))
    await bot.restart()
    for chat in (OWNER, COLLEAGUE):
        await tg.message("Nobody wrote for 3 days", chat)


@pytest.mark.parametrize("user", [OWNER, COLLEAGUE])
async def test_forget_all_on_either_side_ends_it(bot, tg, ai, user):
    notice = await hand_over(bot, tg, ai)
    tg.block(OWNER)
    tg.upload("receipt.pdf", b"%PDF", "kumquat", user=COLLEAGUE)
    await bot.settled()
    tg.unblock(OWNER)
    await bot.press(await bot.say("/forget all", user=user), "Yes", user=user)
    assert count(tg, OWNER, "is closed") == count(tg, COLLEAGUE, "is closed") == 1
    assert not bot.rows("SELECT * FROM outbox WHERE payload LIKE '%kumquat%'")
    if user == COLLEAGUE:
        assert not bot.rows("SELECT * FROM hand_overs") and not list(bot.folder.rglob("*.pdf"))
        assert (await bot.say("Hello?", reply_to=notice)).text == NOT_SENT


async def test_the_owner_sees_the_trace_of_what_they_were_asked_about_and_no_other(bot, tg, ai):
    ai.script("executor", "Private.", call("subscribe", topic="tea"), call("refund", order_id="A1", amount=5))
    for text in ("/direct hello", "/react subscribe", "/react refund A1"):
        await bot.say(text, user=COLLEAGUE)
    await bot.press(tg.messages(OWNER)[-1], "Trace")
    assert "refund A1" in texts(tg, OWNER)[-1]
    notice = await hand_over(bot, tg, ai)
    assert [await bot.press(notice, data=f"trace:{run}") for run in (1, 2, 3, 4)] == [NOT_YOURS, NOT_YOURS, "", ""]
    assert "no run 1" in (await bot.say("/trace 1")).text and "get me a person" in (await bot.say("/trace 4")).text
    assert "no run 4" in (await bot.say("/trace 4", chat=GROUP)).text


WRITES = [
    (HandOverTable, "open"),
    (HandOverTable, "touch"),
    (HandOverTable, "close_all_with"),
    (HandOverTable, "mark_announced"),
    (OutboxTable, "add"),
    (InboxTable, "handled"),
    (RunTable, "finish"),
]


@pytest.mark.parametrize("when", ["before", "after"])
async def test_a_kill_at_every_write_loses_and_doubles_nothing(bot, tg, ai, monkeypatch, when):
    """Each write hangs the first time that it is reached, and the bot is then restarted."""
    reached, hung, kills = set(), asyncio.Event(), []

    def interrupt(table, name):
        write = getattr(table, name)

        async def interrupted(self, *arguments):
            point = name, str(arguments[0][0].key if name == "add" else getattr(arguments[0], "id", arguments[0]))
            if point in reached:
                return await write(self, *arguments)
            reached.add(point)
            try:
                if when == "after":
                    await write(self, *arguments)
            finally:
                kills.append(name)  # The restart for another write may interrupt this one.
            hung.set()
            return await asyncio.Future()

        monkeypatch.setattr(table, name, interrupted)

    async def survive(done):
        while await bot.until(lambda: hung.is_set() or (done() and not bot.rows(busy))) and hung.is_set():
            hung.clear()
            await bot.restart()

    busy = "SELECT 1 FROM inbox WHERE payload IS NOT NULL UNION SELECT 1 FROM runs WHERE status != 'finished'"
    busy += " UNION SELECT 1 FROM hand_overs WHERE ending IS NOT NULL AND NOT announced"
    await bot.restart(progress="quiet")
    for table, name in WRITES:
        interrupt(table, name)
    ai.respond = lambda request: HAND_OVER
    tg.say("/react get me a person", user=COLLEAGUE)
    await survive(lambda: tg.messages(OWNER) and tg.messages(COLLEAGUE))
    tg.say("ping", reply_to=tg.messages(OWNER)[0])
    await survive(lambda: count(tg, COLLEAGUE, "ping"))
    tg.say("pong", user=COLLEAGUE)
    await survive(lambda: count(tg, OWNER, "pong"))
    tg.press(tg.messages(OWNER)[0], "Close")
    await survive(lambda: count(tg, COLLEAGUE, "is closed") and count(tg, OWNER, "is closed"))
    await survive(lambda: set(kills) == {name for _, name in WRITES})
    await bot.settled()
    assert len(tg.messages(OWNER)) == len(tg.messages(COLLEAGUE)) == 3 and bot.endings == ["handed_over"]
