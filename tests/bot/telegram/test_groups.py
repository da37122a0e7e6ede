from tests.bot.telegram.harness import ANONYMOUS, COLLEAGUE, GROUP, MEMBER, OWNER, prompt, texts
from tests.fakes.openai_server import call

SUPERGROUP = -1000777


async def test_the_bot_speaks_only_when_addressed(bot, tg, ai):
    chatter = tg.say("lunch?", chat=GROUP, user=MEMBER)
    tg.edit(chatter, "lunch at noon?")
    for text in ("/help@other_bot", "/help@other_bot.", "/roll", "ask @thrice_bot_two", "me@thrice_bot"):
        tg.say(text, chat=GROUP, user=MEMBER)
    tg.say("yes", chat=GROUP, reply_to=chatter)
    tg.say(None, chat=GROUP, sticker={})
    tg.say(None, chat=GROUP, new_chat_members=[])
    tg.say("@thrice_bot hello", chat=GROUP, forward_origin={"type": "hidden_user"})
    tg.say("@thrice_bot hello", chat=GROUP, **{"from": {"id": 77, "is_bot": True, "first_name": "Other"}})
    await bot.settled()
    assert not tg.messages()

    ai.respond = lambda body: "Here."
    for text in ("@Thrice_Bot hello", "你好@thrice_bot", "/direct hello", "/direct@thrice_bot你好"):
        answer = await bot.say(text, chat=GROUP, user=MEMBER)
    await bot.say("thanks", chat=GROUP, user=MEMBER, reply_to=answer)
    asked = [text for (text,) in bot.rows("SELECT request ->> 'text' FROM runs")]
    assert asked == ["hello", "你好", "hello", "你好", "thanks"]
    assert {sent.topic for sent in tg.messages()} == {None}


async def test_everything_stays_in_its_topic_and_so_does_the_conversation(bot, tg, ai):
    ai.script("executor", call("search", query="tea"), "word " * 1000, "No idea.")
    answer = await bot.say("/react about oolong", chat=GROUP, topic=42)
    await bot.press(answer, "Trace")
    await bot.say("/help", chat=GROUP, topic=42)
    assert len(tg.messages()) == 5 and {sent.topic for sent in tg.messages()} == {42}
    assert (await bot.say("/direct about what?", chat=GROUP, topic=1)).topic is None
    assert "oolong" not in prompt(ai)


async def test_members_handle_their_own_runs_and_the_owner_any(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", *[call("search", query="tea")] * 2)
    for run, stopper in enumerate((MEMBER, OWNER), 1):
        tg.say("/react find oolong", chat=GROUP, user=MEMBER)
        await shop.began(run)
        card = await bot.until(lambda: next((m for m in tg.messages() if "Stop" in m.buttons), None))
        tg.press(card, "Stop", user=COLLEAGUE)
        tg.say("/stop", chat=GROUP, user=COLLEAGUE)
        tg.say("/stop", chat=GROUP, **ANONYMOUS)
        await bot.handled()
        assert bot.endings[-1] == "running"
        await bot.say("/stop", chat=GROUP, user=stopper)
    assert bot.endings == ["stopped", "stopped"]
    for user, allowed in ((COLLEAGUE, False), (MEMBER, True), (OWNER, True)):
        for command in ("/history", "/trace 1"):
            assert ("oolong" in (await bot.say(command, chat=GROUP, user=user)).text) == allowed


async def test_a_groups_settings_are_the_owners(bot):
    menu = await bot.say("/settings", chat=GROUP)
    assert await bot.press(menu, "Quiet", user=COLLEAGUE) == "Only the owner can do that."
    for text in ("/settings mode plan", "/plan"):
        assert "Only the owner" in (await bot.say(text, chat=GROUP, user=MEMBER)).text
        assert "Only the owner" in (await bot.say(text, chat=GROUP, **ANONYMOUS)).text
    assert not bot.rows("SELECT * FROM chat_settings")


async def test_an_upgraded_group_keeps_its_run_its_history_and_its_access(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", call("search", query="tea"), "Found.", "Still here.")
    tg.say("/react find oolong", chat=GROUP, user=MEMBER)
    await bot.until(lambda: any("Searching the web: tea" in text for text in texts(tg)))
    tg.upgrade(GROUP, SUPERGROUP)
    tg.say("/help", chat=SUPERGROUP, user=MEMBER)
    listed = await bot.until(lambda: next(iter(tg.messages(SUPERGROUP)), None))
    shop.release("search")
    await bot.settled()
    (answer,) = [sent for sent in tg.messages(SUPERGROUP) if sent.text == "Found."]
    assert answer.reply_to is None and len(listed.versions) == 1  # the old message numbers now name other messages
    await bot.restart(allowed_chats=SUPERGROUP)
    assert (await bot.say("/direct and?", chat=SUPERGROUP, user=MEMBER)).text == "Still here."
    assert "oolong" in prompt(ai)


async def test_an_upgrade_is_also_learnt_from_a_refused_message(bot, tg, ai):
    ai.script("executor", "Hello.")
    await bot.stop()
    tg.say("/direct hello", chat=GROUP)
    tg.upgrade(GROUP, SUPERGROUP, announced=False)
    await bot.start()
    await bot.settled()
    assert texts(tg, SUPERGROUP) == ["Hello."]
