from tests.bot.telegram.harness import COLLEAGUE
from tests.fakes.openai_server import call

SHOPS = b"who,n\nA,1\nB,2\nC,4\nWorld,7\n"
LEAVE_OUT, PUT_BACK = "Leave out row 5 · World | 7", "Put back row 5 · World | 7"


async def send(bot, tg, content):
    tg.upload("shops.csv", content)
    await bot.settled()
    return tg.messages()[-1]


async def total(bot, ai, table="shops"):
    ai.script("executor", call("sql", query=f"SELECT sum(n) AS n FROM {table}"), "Done.")
    await bot.say("/react Add it up")
    return int(ai.requests[-1]["messages"][-1]["content"].split()[1])


async def test_a_choice_lasts_and_holds_for_one_version_in_one_chat(bot, tg, ai):
    receipt = await send(bot, tg, SHOPS)
    assert "4 rows" in receipt.text and "may be a total" in receipt.text
    await bot.press(receipt, LEAVE_OUT)
    assert "3 rows" in receipt.text and "left out on request" in receipt.text
    await bot.restart()
    await send(bot, tg, SHOPS + b"\n")
    assert (await total(bot, ai), await total(bot, ai, "shops_v1")) == (14, 7)
    await bot.press(receipt, PUT_BACK)
    assert "shops.csv (v1)" in receipt.text and await total(bot, ai, "shops_v1") == 14


async def test_the_same_file_sent_again_keeps_its_choices(bot, tg):
    first = await send(bot, tg, SHOPS)
    await bot.press(first, LEAVE_OUT)
    assert "3 rows" in (await send(bot, tg, SHOPS)).text
    assert "sent again" in await bot.press(first, PUT_BACK)


async def test_a_button_of_another_chat_or_with_a_wrong_number_changes_nothing(bot, tg):
    receipt = await send(bot, tg, SHOPS)
    before = bot.rows("SELECT contents FROM files")
    other = await bot.say("/help", user=COLLEAGUE)
    for data in ("count_rows:1:0-0-0", "receipt:1"):
        assert await bot.press(other, data=data, user=COLLEAGUE)
    assert await bot.press(receipt, data="count_rows:1:0-9-0")
    assert bot.rows("SELECT contents FROM files") == before and "World" not in tg.messages(COLLEAGUE)[-1].text


async def test_a_table_in_a_document_has_the_buttons_too(bot, tg, ai):
    rows = "".join(f"<tr><td>{line.replace(',', '<td>')}" for line in SHOPS.decode().split())
    tg.upload("shops.html", f"<h1>Shops</h1><table>{rows}</table>".encode())
    await bot.settled()
    await bot.press(tg.messages()[-1], f"table1 · {LEAVE_OUT}")
    assert await total(bot, ai, "shops_table1") == 7
