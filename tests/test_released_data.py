"""A data folder written by release e60b3b7 opens whole. tests/released_data/write.py shows what is in it."""

import json
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.bot.telegram.conftest import pace, unstarted  # noqa: F401
from tests.bot.telegram.harness import prompt, texts
from tests.command import thrice
from tests.fakes.openai_server import call
from tests.fakes.telegram import Sent


def unpack(folder):
    """Unpack the data, and move its deadlines forward as if it had been written just now."""
    with tarfile.open(Path(__file__).parent / "released_data/data.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "data/thrice.db")) as db, db:
        ((age,),) = db.execute("SELECT ? - max(created) FROM runs", [time.time()])
        db.execute("UPDATE waits SET expires = expires + ?", [age])
        db.execute("UPDATE schedules SET due = due + ?", [age])


@pytest.fixture
async def bot(unstarted, tg, ai, tmp_path):  # noqa: F811
    unpack(tmp_path)
    for fields in json.loads((tmp_path / "messages.json").read_text()):
        tg.restore(Sent(**fields))
    ai.respond = lambda body: "Fine."
    await unstarted.start()
    await unstarted.settled()
    return unstarted


async def test_history_and_traces_show(bot):
    listed = (await bot.say("/history")).text
    assert all(request in listed for request in ("17 times 23", "our mugs", "tides and moons", "order A1"))
    found = (await bot.say("/history advertising")).text
    assert "our mugs" in found and "17 times 23" not in found
    for run, step in enumerate(("17 * 23", "name a benefit", "facts about tides", "refund"), 1):
        assert f"#{run}" in (await bot.say(f"/trace {run}")).text
        for form in ((), ("--json",), ("--html",)):
            assert step in (await thrice("trace", run, *form)).out


@pytest.mark.parametrize(
    ("request_text", "lesson"),
    [
        ("She cancelled yesterday", "Cancellations need a receipt."),
        ("顾客想退款", "退款前要先核对订单号。"),
        ("Describe this mug", "Advertisements should name a benefit."),
    ],
)
async def test_lessons_are_recalled(bot, ai, request_text, lesson):
    await bot.say(f"/direct {request_text}", user=1, topic=5)  # a topic of its own has no run waiting in it
    assert lesson in prompt(ai)


async def test_what_was_stored_with_remember_is_a_standing_fact(bot, ai):
    await bot.say("/direct Name a colour", user=1, topic=5)
    assert "Cancellations need a receipt." in prompt(ai) and "退款前要先核对订单号。" in prompt(ai)
    assert "name a benefit" not in prompt(ai)


async def test_the_conversation_and_the_precedent_are_used(bot, ai):
    await bot.say("Compare tides and moons again")
    assert ai.requests[0]["model"] == "planner"
    assert "Look up tides" in prompt(ai, 0) and "It is 391." in prompt(ai)


async def test_the_table_answers_a_query_and_the_document_is_searched(bot, ai):
    query = call("sql", query="SELECT sum(amount) FROM sales WHERE region = '华东'")
    ai.script("executor", [query, call("search_documents", query="replacing a parcel")])
    await bot.say("/react What did 华东 sell?")
    total, passage = (message["content"] for message in ai.requests[-1]["messages"][-2:])
    assert "1300" in total and "within 14 days" in passage


async def test_the_schedule_is_listed(bot):
    assert "Weekly news" in (await bot.say("/schedules")).text


async def test_the_approval_button_resumes_the_run_and_the_effect_is_done_once(bot, tg, ai, shop):
    approval = await tg.message("exactly these arguments")
    (approve,) = (data for label, data in approval.buttons.items() if "Approve" in label)
    assert bot.endings == ["done", "done", "done", "waiting"] and not shop.ledger
    ai.script("executor", "The refund is made.")
    for _ in range(2):
        await bot.press(approval, data=approve)
    assert bot.endings == ["done"] * 4 and "The refund is made." in texts(tg)[-1]
    assert shop.ledger == ["refund A1 5"] and len(ai.requests) == 1
