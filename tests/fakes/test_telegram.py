"""The fake Bot API is only useful while it stays as strict as the real one."""

import asyncio

import pytest
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity, ReplyParameters
from telegram.error import BadRequest, ChatMigrated, Conflict, EndPointNotFound, Forbidden, InvalidToken, RetryAfter

from tests.fakes.telegram import FakeTelegram
from tests.fakes.telegram_rules import FloodControl, Refusal

pytestmark = pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")


@pytest.fixture
async def tg():
    async with FakeTelegram() as server:
        yield server


@pytest.fixture
async def bot(tg, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    async with Bot(tg.token, base_url=f"{tg.url}/bot") as client:
        yield client


def keyboard(data="go", width=1):
    return InlineKeyboardMarkup([[InlineKeyboardButton("Go on", callback_data=data)] * width])


def link(url):
    return MessageEntity("text_link", 0, 1, url=url)


async def open_poll(tg, bot):
    before = len(tg.calls)
    poll = asyncio.create_task(bot.get_updates(timeout=60))
    await tg.until(lambda: len(tg.calls) > before)
    return poll


async def test_a_conversation_in_a_topic(tg, bot):
    poll = await open_poll(tg, bot)
    tg.say("😀 /ask@thrice_bot @someone /ask你好 a/b", chat=-5, topic=42)
    asked = (await poll)[0].message
    assert list(asked.parse_entities().values()) == ["/ask@thrice_bot", "@someone"]

    bold = [MessageEntity("bold", 0, 5)]
    reply = await asked.reply_text("\n 123 ", entities=bold, reply_markup=keyboard(), disable_notification=True)
    sent = await tg.message("123")
    assert (sent.text, sent.topic, sent.reply_to, sent.silent) == ("123", 42, asked.id, True)
    assert sent.entities == [{"type": "bold", "offset": 0, "length": 3}]

    tg.press(sent, "Go")
    query = (await bot.get_updates(offset=2))[0].callback_query
    await query.answer(query.data)
    await reply.edit_text("done")
    assert (tg.toasts, sent.versions, sent.buttons, tg.refused) == (["go"], ["123", "done"], {}, [])


async def test_documents_drafts_and_commands_are_recorded(tg, bot):
    await bot.send_document(1, b"a,b", filename="表.csv", caption="结果")
    await bot.send_message_draft(1, 9, "so far")
    await bot.send_chat_action(1, "typing")
    await bot.set_my_commands([("help", "帮助")], language_code="zh")
    [sent] = tg.messages(1)
    assert (sent.filename, sent.content, sent.text) == ("表.csv", b"a,b", "结果")
    assert tg.drafts[0].text == "so far"
    assert tg.commands == {"zh": [{"command": "help", "description": "帮助"}]}
    await bot.delete_message(1, sent.id)
    assert tg.messages() == []


async def test_bad_requests_are_refused(tg, bot):
    tg.say("hello", chat=-5, topic=1)
    first = await bot.send_message(1, "same")
    requests = [
        bot.send_message(1, " \n"),
        bot.send_message(1, "x" * 4097),
        bot.send_message(1, "x", entities=[MessageEntity("bold", 0, 2)]),
        bot.send_message(1, "😀", entities=[MessageEntity("bold", 0, 1)]),
        bot.send_message(1, "x", entities=[MessageEntity("heading", 0, 1)]),
        bot.send_message(1, "x", entities=[MessageEntity("bold", 0, 1)] * 101),
        bot.send_message(1, "x", entities=[link("http://localhost/")]),
        bot.send_message(1, "x", entities=[link("https://example.com/" + "a" * 1000)] * 10),
        bot.send_message(1, "x", reply_markup=keyboard("字" * 22)),
        bot.send_message(1, "x", reply_markup=keyboard(width=9)),
        bot.send_message(1, "x", reply_parameters=ReplyParameters(99)),
        bot.send_message(-5, "x", message_thread_id=1),
        bot.send_message_draft(-5, 1, "x"),
        bot.edit_message_text("same ", 1, first.id),
        bot.edit_message_text("x", 1, 99),
        bot.answer_callback_query("unknown"),
        bot.set_my_commands([("Help", "capitals")]),
    ]
    for request in requests:
        with pytest.raises(BadRequest):
            await request
    assert len(tg.refused) == len(requests)
    await bot.send_message(1, "x", reply_parameters=ReplyParameters(99, allow_sending_without_reply=True))
    with pytest.raises(EndPointNotFound):
        await bot.do_api_request("sendPigeon")


async def test_an_update_stays_until_confirmed_and_can_be_redelivered(tg, bot):
    confirmed = []
    tg.on_confirm = confirmed.append
    update = tg.say("hello")
    assert len(await bot.get_updates()) == len(await bot.get_updates()) == 1
    assert await bot.get_updates(offset=2) == await bot.get_updates() == ()
    assert (confirmed, tg.confirmed) == ([1], 1)
    tg.redeliver(update)
    assert [again.update_id for again in await bot.get_updates(offset=2)] == [1]
    assert await bot.get_updates(offset=2) == ()


async def test_a_second_poller_ends_the_first(tg, bot):
    poll = await open_poll(tg, bot)
    async with Bot(tg.token, base_url=f"{tg.url}/bot") as rival:
        await rival.get_updates()
    with pytest.raises(Conflict):
        await poll


async def test_clients_that_die_lose_nothing(tg, bot):
    (await open_poll(tg, bot)).cancel()
    _, writer = await asyncio.open_connection(*tg.url.removeprefix("http://").split(":"))
    headers = "Host: x\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99"
    writer.write(f"POST /bot{tg.token}/sendMessage HTTP/1.1\r\n{headers}\r\n\r\nchat_id=1&text=ha".encode())
    await bot.get_me()
    writer.transport.abort()
    tg.say("hello")
    assert len(await bot.get_updates()) == 1
    assert tg.messages() == []


async def test_closing_ends_an_open_poll(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = await FakeTelegram().__aenter__()
    async with Bot(server.token, base_url=f"{server.url}/bot") as client:
        poll = await open_poll(server, client)
        await server.__aexit__(None, None, None)
        assert await poll == ()


async def test_injected_faults_are_not_the_clients_mistakes(tg, bot):
    tg.fail("sendMessage", 429, "retry after 7", chat=1, skip=1, retry_after=7)
    tg.block(2)
    tg.upgrade(-3, -1003)
    first = await bot.send_message(1, "skipped")
    for chat, error in [(2, Forbidden), (-3, ChatMigrated), (1, RetryAfter)]:
        with pytest.raises(error):
            await bot.send_message(chat, "x")
    tg.delete(tg.messages()[0])
    with pytest.raises(BadRequest, match="to edit not found"):
        await first.edit_text("x")
    assert (await bot.get_updates())[0].message.migrate_to_chat_id == -1003
    tg.revoke_token()
    with pytest.raises(InvalidToken):
        await bot.get_me()
    assert tg.refused == []


async def test_a_wait_in_vain_shows_the_transcript(tg):
    tg.say("anyone there?")
    with pytest.raises(AssertionError, match="anyone there"):
        await tg.message("yes", timeout=0)


@pytest.mark.parametrize(
    ("sends", "retry_after"),
    [
        ([(1, 0), (1, 0), (1, 0), (1, 0.95), (1, 1)], 1),
        ([(-1, second) for second in range(21)], 40),
        ([(chat, 0) for chat in range(1, 32)], 1),
    ],
)
def test_only_the_send_beyond_a_flood_limit_is_refused(sends, retry_after):
    flood = FloodControl()
    for chat, now in sends[:-1]:
        flood.admit(chat, now)
    with pytest.raises(Refusal) as refusal:
        flood.admit(*sends[-1])
    assert refusal.value.parameters == {"retry_after": retry_after}
