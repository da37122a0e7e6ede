import pytest

from bot.telegram.inbound import grouping
from tests.bot.telegram.harness import GROUP, MEMBER, prompt, texts
from tests.fakes.openai_server import call

FORWARD = {"forward_origin": {"type": "hidden_user", "sender_user_name": "Hidden", "date": 1}}


@pytest.fixture(autouse=True)
def agreeable(ai):
    ai.respond = lambda body: "Fine."


def requests(bot):
    return bot.rows("SELECT request ->> 'text', request ->> 'quote' FROM runs")


async def test_a_reply_brings_its_context(bot, tg, ai):
    await bot.say("/direct")
    earlier = tg.say("/nope The meeting is on Friday")
    await bot.say("When is it?", reply_to=earlier)
    assert "on Friday" in prompt(ai)
    await bot.say("Translate", reply_to=earlier, quote={"text": "meeting"})
    assert requests(bot)[-1] == ("Translate", "meeting")


async def test_an_edit_replaces_its_run(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", call("search", query="Bejing"))
    request = tg.say("/react size of Bejing")
    await shop.began()
    for _ in range(2):  # the second changes nothing that a bot can see
        tg.edit(request, "/react size of Beijing")
    await bot.settled()
    assert bot.endings == ["stopped", "done"] and "Bejing" not in prompt(ai)


async def test_forwards_are_joined_with_their_comment_and_are_never_commands(bot, tg):
    comment = tg.say("/direct Summarise")
    tg.say("/invite", **FORWARD)
    tg.say("second note", **FORWARD)
    await bot.settled()
    tg.edit(comment, "/direct Translate")
    await bot.settled()
    assert requests(bot) == [(text, "/invite\n\nsecond note") for text in ("Summarise", "Translate")]
    await bot.say("/invite", **FORWARD)
    assert requests(bot)[-1] == ("", "/invite") and not bot.rows("SELECT * FROM invitations")


async def test_a_rich_message_is_read(bot):
    blocks = [
        {"type": "paragraph", "text": ["/direct Sum ", {"type": "bold", "text": "this"}]},
        {"type": "table", "cells": [[{"text": "a"}, {"text": "1"}], [{"text": "b"}, {"text": "2"}]]},
        {"type": "list", "items": [{"blocks": [{"type": "paragraph", "text": "quickly"}]}]},
    ]
    await bot.say(None, rich_message={"blocks": blocks})
    assert requests(bot) == [("Sum this\na | 1\nb | 2\nquickly", "")]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_paste_split_over_two_polls_is_one_request(bot, tg, monkeypatch, restart):
    monkeypatch.setattr(grouping, "QUIET_SECONDS", 600)
    head = "/direct " + "x" * 4088
    first = tg.say(head, date=100)
    await bot.until(lambda: not tg.unconfirmed)
    if restart:
        await bot.restart()
    await bot.say("yz", date=100)
    assert requests(bot) == [("x" * 4088 + "yz", "")]

    tg.edit(first, head)
    tg.edit(first, head.replace("x", "w"))
    await bot.settled()
    assert len(requests(bot)) == 1 and len(texts(tg)) == 2 and "send all of it again" in texts(tg)[-1]


async def test_an_album_is_one_turn_however_its_parts_arrive(bot, tg, ai, monkeypatch):
    monkeypatch.setattr(grouping, "QUIET_SECONDS", 600)
    for date, caption in ((100, None), (100, "/direct What are these?"), (106, None)):
        tg.upload("", b"\xff\xd8\xff", caption, "photo", media_group_id="album", date=date)
        await bot.until(lambda: not tg.unconfirmed)
    await bot.say("/help")
    assert requests(bot) == [("What are these?", "")]
    assert str(ai.requests[-1]).count("data:image/jpeg") == 3


async def test_unsupported_content_gets_a_plain_answer(bot):
    for content in ({"poll": {}}, {"sticker": {}}, {"video": {}, **FORWARD}, {"video": {}, "caption": "/plan"}):
        assert "cannot read that kind" in (await bot.say(None, **content)).text
    assert not requests(bot) and not bot.rows("SELECT * FROM chat_settings")


async def test_odd_updates_cost_nothing_else(bot, tg, caplog):
    tg.push({"callback_query": {"id": "inline", "from": {"id": 1}, "inline_message_id": "x", "data": "stop:1"}})
    tg.push({"message": {"message_id": 99}})
    assert (await bot.say("/direct half a pair \ud83d and a \x00")).text == "Fine."
    assert [record.getMessage() for record in caplog.records if record.exc_info] == ["Update 2 cannot be read"]
    caplog.clear()


async def test_a_forward_that_comes_one_poll_after_its_comment_is_joined(bot, tg, monkeypatch):
    monkeypatch.setattr(grouping, "COMMENT_SECONDS", 60)
    tg.say("/direct Summarise")
    await bot.until(lambda: not tg.unconfirmed)
    tg.say("the note", **FORWARD)
    await bot.settled()
    assert requests(bot) == [("Summarise", "the note")]


async def test_neither_a_command_nor_an_edit_overtakes_a_request_that_is_held(bot, tg, ai, monkeypatch):
    monkeypatch.setattr(grouping, "COMMENT_SECONDS", 0.1)
    await bot.stop()
    tg.say("/direct kumquat", chat=GROUP, user=MEMBER)
    tg.say("/new", chat=GROUP)
    comment = tg.say("/direct Into French")
    tg.say("a note", **FORWARD)
    tg.edit(comment, "/direct Into German")
    await bot.start()
    await bot.settled()
    assert requests(bot)[-1] == ("Into German", "a note")
    await bot.say("/direct plum", chat=GROUP)
    assert "kumquat" not in prompt(ai)
