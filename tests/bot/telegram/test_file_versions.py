"""Sending a name again."""

import io

import openpyxl
import pytest

from core.files import upload
from storage.tables import files
from tests.bot.telegram.harness import prompt
from tests.bot.telegram.test_files import send
from tests.fakes.openai_server import call


@pytest.fixture(autouse=True)
def model(ai):
    ai.respond = lambda body: "Fine."


def sales(amount, header="date,amount"):
    return f"{header}\n2026-12-07,{amount}\n2026-12-08,0\n".encode()


def workbook(amount):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for sheet in (book.active, book.create_sheet("South")):
        sheet.append(["item", "amount"])
        sheet.append(["tea", amount])
    book.save(data)
    return data.getvalue()


async def query(bot, ai, sql):
    ai.script("executor", call("sql", query=sql), "Fine.")
    await bot.say("/react Look it up")
    return prompt(ai)


async def test_versions_keep_their_names_when_the_oldest_goes(bot, tg, ai, monkeypatch):
    monkeypatch.setattr(files, "KEPT_VERSIONS", 3)
    await send(bot, tg, "sales.csv", sales(1001))
    assert "kept as sales_v1." in (await send(bot, tg, "sales.csv", sales(1002))).text
    assert "not a new version" in (await send(bot, tg, "sales.csv", sales(1002))).text
    assert "could not read" in (await send(bot, tg, "sales.csv", b"date,amount\n")).text
    assert "deleted" not in (await send(bot, tg, "sales.csv", sales(1003))).text
    receipt = (await send(bot, tg, "sales.csv", sales(1004, "date,revenue"))).text
    assert "kept as sales_v3." in receipt and "oldest (v1) was deleted" in receipt
    assert "differ from sales_v3. New: revenue. Gone: amount." in receipt
    seen = await query(bot, ai, "SELECT (SELECT max(amount) FROM sales_v2) * max(revenue) FROM sales")
    assert str(1002 * 1004) in seen and '"sales_v2": sent 20' in seen and "sales_v1" not in seen

    listing = await bot.say("/files")
    await bot.press(listing, "Only its latest upload")
    assert "v2 (" in listing.text and "v3 (" not in listing.text
    await bot.press(listing, "Delete sales.csv")
    assert not list(bot.folder.glob("files/*"))


async def test_sheets_have_versions_and_a_real_file_keeps_its_name(bot, tg, ai):
    await send(bot, tg, "b_South_v1.csv", sales(7001))
    await send(bot, tg, "b.xlsx", workbook(11))
    assert "kept as b_Sheet_v1, b_South_v1_2." in (await send(bot, tg, "b.xlsx", workbook(12))).text
    assert "77011" in await query(bot, ai, "SELECT max(a.amount * b.amount) FROM b_South_v1 a, b_South_v1_2 b")


async def test_a_search_finds_only_the_latest_version(bot, tg, ai):
    await send(bot, tg, "code.txt", b"The code word is kumquat.")
    await send(bot, tg, "code.txt", b"The code word is plum.")
    ai.script("executor", call("search_documents", query="code word"), "Fine.")
    await bot.say("/react Code word?")
    assert "plum" in prompt(ai) and "kumquat" not in prompt(ai)


async def test_a_full_chat_takes_new_versions_until_its_size_limit(bot, tg, monkeypatch):
    monkeypatch.setattr(upload, "MAX_FILES", 1)
    await send(bot, tg, "a.txt", b"one")
    assert "is kept" in (await send(bot, tg, "a.txt", b"two")).text
    monkeypatch.setattr(upload, "MAX_CHAT_MEGABYTES", 0)
    assert "delete some with /files" in (await send(bot, tg, "a.txt", b"three")).text
    assert len(bot.rows("SELECT 1 FROM files")) == 2
