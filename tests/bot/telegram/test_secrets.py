import asyncio
import os
import signal
import sys
from pathlib import Path

import bot as package
from tests.bot.telegram.harness import texts
from tests.fakes.openai_server import Fail, call

LEAKY = '''
import os

from core import tool


@tool
def environment() -> str:
    """Show the environment."""
    return "x" * 100 + os.environ["OPENAI_API_KEY"] + " " + os.environ["TELEGRAM_BOT_TOKEN"]
'''


async def test_no_secret_reaches_the_log_the_data_a_chat_or_the_model(unstarted, tg, ai, configure, tmp_path):
    """A real process, since it is the one that sets up the log."""
    bot, secrets = unstarted, (ai.key, tg.token.partition(":")[2])
    (tmp_path / "leaky.py").write_text(LEAKY)
    configure(tool_files=tmp_path / "leaky.py")
    environment = {**os.environ, "PYTHONPATH": str(Path(package.__file__).parents[1])}
    with (tmp_path / "log").open("wb") as log:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", "run", env=environment, stdout=log, stderr=log
        )
    try:
        await bot.until(lambda: tg.commands)
        tg.fail("sendMessage", 400, f"can't parse entities in /bot{tg.token}/sendMessage")
        ai.script("executor", call("environment"), f"It is {ai.key}", Fail(401, f"Wrong key {ai.key}"))
        await bot.say(f"/react My key is {ai.key} and my token {tg.token}")
        for text in ("/trace", "/history", f"/trace {ai.key}", f"/settings zone {tg.token}", "/direct hello"):
            await bot.say(text)
        places = [path.read_bytes().decode("utf-8", "replace") for path in bot.folder.iterdir()]
        process.send_signal(signal.SIGTERM)
        assert await asyncio.wait_for(process.wait(), 60) == 0
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    logged = (tmp_path / "log").read_text(encoding="utf-8")
    assert "•••" in logged and "Traceback" not in logged and any(text.startswith("It is •••") for text in texts(tg))
    places += [logged, str(ai.requests), *(str(call.params) for call in tg.calls)]
    assert not [place for place in places for secret in secrets if secret[:12] in place]
