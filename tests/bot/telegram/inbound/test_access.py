import re

from storage.tables import people
from tests.bot.telegram.harness import COLLEAGUE, GROUP, MEMBER, OWNER, STRANGER, prompt, texts, verdict
from tests.fakes.openai_server import call

GUEST = 5


def start_command(text):
    return "/start " + re.search(r"https://t\.me/thrice_bot\?start=(\w+)", text)[1]


async def test_a_stranger_is_told_once_and_reaches_nothing(bot, tg, ai):
    request = tg.say("hello", user=STRANGER)
    for text in ("/history", "/invite", "/plan anything"):
        tg.say(text, user=STRANGER)
    tg.edit(request, "hello again")
    await bot.settled()
    (refusal,) = tg.messages()
    assert f"your id {STRANGER}" in refusal.text
    assert "not for you" in await bot.press(refusal, data="set:mode:plan", user=STRANGER)
    assert not ai.requests and not bot.rows("SELECT * FROM chat_settings")


async def test_a_group_needs_its_own_entry_and_gives_no_private_chat(bot, ai):
    assert await bot.say("just talking", chat=-7) is None
    assert "Add -7 to ALLOWED_CHATS" in (await bot.say("/direct hello", chat=-7, user=OWNER)).text
    assert "private" in (await bot.say("hello", user=MEMBER)).text
    assert not ai.requests


async def test_the_latest_pairing_link_makes_one_owner(unstarted, tg, capsys):
    bot = unstarted
    await bot.start(allowed_users="")
    earlier = start_command(capsys.readouterr().out)
    await bot.restart()
    latest = start_command(capsys.readouterr().out)
    assert "private" in (await bot.say("hello", user=STRANGER)).text
    assert "wrong, used or expired" in (await bot.say(earlier, user=MEMBER)).text
    await bot.say(latest, chat=-7, user=STRANGER)
    tg.say(latest, user=GUEST)
    assert "wrong, used or expired" in (await bot.say(latest, user=STRANGER)).text
    assert "now my owner" in texts(tg, GUEST)[0]
    await bot.restart()
    assert "t.me" not in capsys.readouterr().out
    assert "t.me" in (await bot.say("/invite", user=GUEST)).text
    await bot.restart(allowed_users=OWNER)
    assert "private" in (await bot.say("/invite", user=GUEST)).text


async def test_an_invitation_lets_one_person_in_until_revoked(bot, tg, ai, shop):
    link = start_command((await bot.say("/invite")).text)
    assert "Try:" in (await bot.say(link, user=GUEST)).text
    assert "wrong, used or expired" in (await bot.say(link, user=STRANGER)).text
    ai.script("executor", call("refund", order_id="A1", amount=5))
    await bot.say("/react refund A1", user=GUEST)
    approval = tg.messages(OWNER)[-1]

    await bot.press(await bot.say("/revoke"), "User5")
    assert "User5 no longer has access" in texts(tg, OWNER)[-1] and bot.endings == ["stopped"]
    assert await bot.press(approval, data="approve:1") == "This is no longer available."
    assert "private" in (await bot.say("hello", user=GUEST)).text
    assert "wrong, used or expired" in (await bot.say(link, user=GUEST)).text
    assert "not for you" in await bot.press(tg.messages(GUEST)[0], data="rerun:1:react", user=GUEST)
    assert shop.ledger == []


async def test_an_invitation_expires(bot, monkeypatch):
    monkeypatch.setattr(people, "INVITATION_LIFETIME", -1)
    link = start_command((await bot.say("/invite")).text)
    assert "expired" in (await bot.say(link, user=GUEST)).text


async def test_only_the_owner_invites_and_revokes_and_only_in_private(bot, tg):
    await bot.say(start_command((await bot.say("/invite")).text), user=GUEST)
    for command in ("/invite", f"/revoke {GUEST}"):
        assert "Only the owner" in (await bot.say(command, user=COLLEAGUE)).text
        assert "private chat" in (await bot.say(command, chat=GROUP)).text
    await bot.press(tg.messages(COLLEAGUE)[0], data=f"revoke:{GUEST}", user=COLLEAGUE)
    assert "ALLOWED_USERS" in (await bot.say(f"/revoke {COLLEAGUE}")).text
    assert bot.rows("SELECT user FROM people") == [(str(GUEST),)]


async def test_the_run_of_someone_removed_from_the_settings_does_not_resume(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", call("search", query="tea"))
    tg.say("/react find tea", user=COLLEAGUE)
    await shop.began()
    await bot.restart(allowed_users=OWNER)
    await bot.settled()
    assert bot.endings == ["stopped"] and shop.ledger == ["search tea"]


async def test_nothing_crosses_chats_even_for_the_owner(bot, tg, ai):
    ai.script("executor", "The code word is kumquat.", "The code word is kumquat!")
    ai.script("evaluator", verdict(4, "Flat."), verdict(9))
    ai.script("reflector", "Say the code word kumquat with feeling.")
    await bot.say("/reflect Remember the code word kumquat", user=COLLEAGUE)
    ai.respond = lambda body: "No idea."
    for chat, user in ((OWNER, OWNER), (GROUP, COLLEAGUE)):
        answer = await bot.say("/direct What is the code word?", chat=chat, user=user)
        assert "kumquat" not in prompt(ai)
        for command in ("/history", "/lessons", "/trace", "/trace 1", "/forget 1"):
            tg.say(command, chat=chat, user=user)
        for data in ("trace:1", "trace_page:1:1", "retry:1", "rerun:1:plan", "rate:1:1", "stop:1", "hand_over:1"):
            assert "not for you" in await bot.press(answer, data=data, user=user)
        assert "kumquat" not in "".join(texts(tg, chat))
    assert len(bot.rows("SELECT * FROM lessons")) == 1 and len(bot.endings) == 3


async def test_forged_button_data_does_no_harm(bot, ai):
    ai.script("executor", "Hello.")
    answer = await bot.say("hello")
    huge = "9" * 17
    for data in ("", ":", "trace", "trace:-1", "trace:²", f"trace:{huge}9", "approve:1", "option:x:y", "rerun:1:rm"):
        assert await bot.press(answer, data=data) in ("This button is not for you.", "This is no longer available.")
    for data in (f"history:{huge}", f"lessons:{huge}", f"trace_page:1:{huge}", "set:mode:rm", "set:__class__:x"):
        await bot.press(answer, data=data)
    assert bot.endings == ["done"] and not bot.rows("SELECT * FROM chat_settings")
