import json
import signal
import sys
from pathlib import Path

import pytest

from tests.command import PATIENCE, Process, thrice, until
from tests.fakes.openai_server import Raw, call

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

STUCK_TOOLS = """
import asyncio, time
from pathlib import Path
from core import tool

def block(name):
    Path(name).touch()
    while not Path("free").exists():
        time.sleep(0.02)
    return "free"

@tool
def plain() -> str:
    return block("plain")

@tool
async def pooled() -> str:
    return await asyncio.to_thread(block, "pooled")
"""


@pytest.fixture(autouse=True)
def telegram(configure, tg):
    configure(telegram_bot_token=tg.token, telegram_api_url=tg.url, allowed_users="1,2")


async def test_after_a_kill_runs_resume_at_their_step(ai, tg, shop):
    """One is cut off in a tool call, the other in a model call."""
    ai.script("executor", call("dump", size=1), call("search", query="tea"))
    shop.hold("search")
    async with Process("run"):
        tg.say("/react about tea")
        await until(lambda: len(shop.ledger) == 2)
        ai.script("planner", json.dumps([{"step": "Get a text", "tool_hint": "dump", "arguments": {"size": 2}}]))
        ai.script("executor", Raw(end="hang"))
        tg.say("/plan a text", user=2)
        await until(lambda: len(ai.requests) == 4)
    shop.release("search")
    ai.respond = lambda body: "Tea is a drink." if "facts about tea" in json.dumps(body) else "Here is the text."
    async with Process("run"):
        await tg.message("Tea is a drink.", 1, PATIENCE)
        await tg.message("Here is the text.", 2, PATIENCE)
    assert shop.ledger == ["dump 1", "search tea", "dump 2", "search tea"]
    assert len(ai.requests) == 6 and ai.requests[3] in ai.requests[4:]


async def test_an_effect_cut_off_by_a_kill_is_reported_and_not_run_again(ai, tg, shop):
    ai.script("executor", call("refund", order_id="A1", amount=5), "All done!")
    shop.hold("refund")
    async with Process("run"):
        tg.say("/react refund A1")
        tg.press(await tg.message("exactly these arguments", 1, PATIENCE), "Approve")
        await until(lambda: shop.ledger)
    shop.release("refund")
    async with Process("run"):
        answer = await tg.message("All done!", 1, PATIENCE)
    assert "outcome unknown" in answer.text and shop.ledger == ["refund A1 5"]


async def test_sigterm_does_not_wait_for_stuck_tools_and_the_run_resumes(ai, tg, configure, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK_TOOLS, encoding="utf-8")
    configure(tool_files="stuck.py", tool_timeout=10 * PATIENCE)
    ai.script("executor", [call("plain"), call("pooled")], "Both came back.")
    async with Process("run") as bot:
        tg.say("/react go")
        await until(lambda: Path("plain").exists() and Path("pooled").exists())
        bot.child.terminate()
        ended = await bot.result()
    assert ended.code == 0 and "Traceback" not in ended.err
    (tmp_path / "free").touch()
    async with Process("run"):
        await tg.message("Both came back.", 1, PATIENCE)
    assert len(ai.requests) == 2


async def test_other_commands_leave_a_live_bot_its_runs(ai, tg, shop):
    ai.script("executor", call("search", query="tea"), "From ask.", "From chat.", "From the bot.")
    shop.hold("search")
    async with Process():  # with a token, the bare command is `run`
        tg.say("/react about tea")
        await until(lambda: shop.ledger)
        async with Process("run") as second:
            refused = await second.result()
        assert refused.code == 2 and "already using" in refused.err
        assert (await thrice("ask", "hello")).out == "From ask.\n"
        chatted = await thrice("chat", stdin="/stop\nhello\n")
        assert "Nothing of yours" in chatted.out and "From chat." in chatted.out
        assert "running · 1 · about tea" in (await thrice("history")).out
        shop.release("search")
        await tg.message("From the bot.", 1, PATIENCE)
    assert shop.ledger == ["search tea"]
    assert [sent.method for sent in tg.calls].count("getMe") == 1


async def test_a_revoked_token_ends_the_bot_with_a_message_that_hides_it(tg):
    async with Process("run") as bot:
        await tg.until(lambda: any(sent.method == "getUpdates" for sent in tg.calls), PATIENCE)
        tg.revoke_token()
        ended = await bot.result()
    assert ended.code == 2 and "TELEGRAM_BOT_TOKEN" in ended.err and "Traceback" not in ended.err
    assert tg.token.partition(":")[2] not in ended.out + ended.err


async def test_ctrl_c_at_an_approval_leaves_no_run_behind(ai, shop, configure):
    configure(pythonioencoding="ascii")
    ai.script("executor", call("refund", order_id="订单1", amount=5))
    async with Process("ask", "--mode", "react", "refund it") as asking:
        await until(lambda: "Approve" in asking.err)
        asking.child.send_signal(signal.SIGINT)
        ended = await asking.result()
    assert ended.code == 130 and "订单1" in ended.err and "Traceback" not in ended.err
    assert "stopped" in (await thrice("history")).out and not shop.ledger


async def test_ask_gives_up_on_a_silent_stdin(ai, configure):
    configure(wait_timeout=0.2)
    ai.script("executor", call("ask_user", question="Which colour?"))
    async with Process("ask", "--json", "--mode", "react", "paint it") as process:
        assert (await process.result()).json["stop_reason"] == "timeout"
