import json
import sys

from tests.bot.telegram.harness import prompt, texts
from tests.command import ROOT
from tests.fakes.openai_server import call

KEY = "tok-4f9a8b7c6d5e4f3a2b1c"


async def test_served_tools_need_approval_unless_safe_keep_secrets_and_may_die(unstarted, tg, ai, tmp_path):
    shop = {"command": sys.executable, "args": [str(ROOT / "tests/fakes/mcp_server.py")], "env": {"API_KEY": KEY}}
    servers = {"shop": shop | {"safe": ["env.get"]}, "gone": {"command": str(tmp_path / "no-such-program")}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    await (bot := unstarted).start(mcp_config=tmp_path / "mcp.json")
    ai.script("executor", call("env_get", name="API_KEY"), call("add", a=20, b=22), "42")
    await bot.press(await bot.say("/react Add them"), "Approve")
    assert texts(tg)[-1] == "42" and KEY not in prompt(ai) + tg.transcript() and "•••" in prompt(ai)
    ai.script("executor", call("die"), "Hm.", "Hello.")
    await bot.press(await bot.say("/react Go on"), "Approve")
    assert "outcome unknown" in texts(tg)[-1] and (await bot.say("Hi")).text == "Hello."
