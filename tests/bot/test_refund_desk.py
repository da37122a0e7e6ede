import asyncio
import json
from contextlib import suppress
from pathlib import Path

import pytest
from dotenv import dotenv_values

from bot.settings import load_settings
from bot.telegram.service import serve
from tests.command import PATIENCE, ROOT, thrice
from tests.fakes.openai_server import call

DESK = ROOT / "examples" / "refund_desk"
OWNER, CUSTOMER = 1, 2
TICKET = {"order_id": "A1001", "amount": 39.9, "reason": "It leaks."}


@pytest.fixture(autouse=True)
def desk(configure):
    """With the settings that the example tells people to copy."""
    given = dotenv_values(DESK / "desk.env")
    configure(**{name: ROOT / value if value.startswith("examples/") else value for name, value in given.items()})


@pytest.fixture
async def bot(desk, configure, tg):
    configure(telegram_bot_token=tg.token, telegram_api_url=tg.url, allowed_users=f"{OWNER},{CUSTOMER}")
    service = asyncio.create_task(serve(load_settings()))
    yield
    service.cancel()
    with suppress(asyncio.CancelledError):
        await service


def tickets():
    return {file.name: file.read_text(encoding="utf-8") for file in Path().glob("refund_tickets/*")}


async def ask_for_a_refund(ai, tg):
    """Return the approval that reaches the owner."""
    ai.script(
        "executor",
        call("ask_user", question="What is your order id?"),
        call("look_up_order", order_id="a1001"),
        call("file_ticket", **TICKET),
        "Your refund is approved.",
    )
    tg.say("My kettle leaks. I want my money back.", CUSTOMER)
    await tg.message("What is your order id?", CUSTOMER, PATIENCE)
    tg.say("a1001", CUSTOMER)
    approval = await tg.message("file_ticket", OWNER, PATIENCE)
    await tg.message("needs a person's approval", CUSTOMER, PATIENCE)
    assert approval.text.split("\n")[-3:] == [f"• {name}: {value}" for name, value in TICKET.items()]
    assert not tickets() and len(ai.requests) == 3
    return approval


async def test_an_approved_ticket_is_filed_and_only_then_confirmed(bot, ai, tg):
    approval = await ask_for_a_refund(ai, tg)
    tg.press(approval, "Approve", OWNER)
    await tg.message("Your refund is approved.", CUSTOMER, PATIENCE)
    assert tickets() == {"A1001.txt": "Order: A1001 (electric kettle)\nRefund: 39.90\nReason: It leaks.\n"}
    last = ai.requests[-1]
    seen = json.dumps(last["messages"])
    assert all(fact in seen for fact in ("Never promise", "paid 39.90", "The owner approved"))
    assert {"hand_over", "file_ticket"} <= {tool["function"]["name"] for tool in last["tools"]}


async def test_a_rejected_ticket_is_not_filed_and_the_model_gets_no_last_word(bot, ai, tg):
    approval = await ask_for_a_refund(ai, tg)
    tg.press(approval, "Reject", OWNER)
    await tg.until(lambda: "No reason" in approval.buttons, PATIENCE)
    tg.press(approval, "No reason", OWNER)
    await tg.message("was not approved", CUSTOMER, PATIENCE)
    assert not tickets() and len(ai.requests) == 3


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"order_id": "Z9"}, "no such order"),
        ({"order_id": "A1003"}, "more than 30 days"),
        ({"order_id": "A1004"}, "final sale"),
        ({"amount": 39.91}, "39.90 that was paid"),
        ({"amount": -1}, "from 0.01"),
        ({"amount": 0.001}, "whole cents"),
    ],
)
async def test_a_ticket_that_breaks_a_rule_never_reaches_the_owner(ai, change, complaint):
    ai.script("executor", call("file_ticket", **TICKET | change), "Sorry.")
    result = await thrice("ask", "--mode", "react", "Refund me", stdin="y\n")
    assert complaint in ai.requests[-1]["messages"][-1]["content"]
    assert "Approve" not in result.err and not tickets()


async def test_an_order_is_refunded_once():
    first = await thrice("tool", "file_ticket", json.dumps(TICKET))
    second = await thrice("tool", "file_ticket", json.dumps(TICKET | {"amount": 5}))
    assert (first.code, second.code) == (0, 1) and "39.90" in tickets()["A1001.txt"]
    assert "already has a refund ticket" in (await thrice("tool", "look_up_order", "A1001")).out
