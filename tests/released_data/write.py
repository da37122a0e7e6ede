"""Write data.tar.xz with a released Thrice: python tests/released_data/write.py CHECKOUT

CHECKOUT holds commit e60b3b7. Its bot runs against its own fake servers. The archive gets the data folder, and in
messages.json the bot's messages with their buttons.
"""

import asyncio
import json
import os
import sys
import tarfile
from dataclasses import asdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

ARCHIVE = Path(__file__).absolute().with_name("data.tar.xz")
SALES = "region,amount\n华东,1200.5\n华北,800\n华东,99.5\n"
HANDBOOK = "# Returns\n\nDamaged parcels are replaced within 14 days.\n"


async def use_the_bot(bot, tg, ai):
    from tests.bot.telegram.harness import plan, verdict
    from tests.fakes.openai_server import call

    ai.script("executor", call("calculator", expression="17 * 23"), "It is 391.")
    await bot.say("/react What is 17 times 23?")

    ai.script("executor", "Mugs.", "Our mugs keep tea hot.")
    ai.script("evaluator", verdict(3), verdict(9))
    ai.script("reflector", "Advertisements should name a benefit.")
    await bot.say("/reflect Advertise our mugs")

    ai.script("planner", plan("tides", "moons"))
    ai.script("executor", "The moon pulls the tides.")
    await bot.press(await bot.say("/plan Compare tides and moons"), "👍")

    await bot.say("/remember Cancellations need a receipt.")
    await bot.say("/remember 退款前要先核对订单号。")
    await bot.say("/schedule 0 9 * * 1 | Weekly news")
    for name, text in (("sales.csv", SALES), ("handbook.md", HANDBOOK)):
        tg.upload(name, text.encode())
        await bot.settled()

    ai.script("executor", call("refund", order_id="A1", amount=5))
    await bot.say("/react Refund order A1")
    assert bot.endings == ["done", "done", "done", "waiting"], tg.transcript()


async def write(folder):
    from tests.bot.telegram.harness import Thrice
    from tests.conftest import ROLES
    from tests.fakes.openai_server import FakeOpenAI
    from tests.fakes.telegram import FakeTelegram
    from tests.shop import Shop

    def configure(**settings):
        os.environ.update({name.upper(): str(value) for name, value in settings.items()})

    async with FakeOpenAI() as ai, FakeTelegram() as tg:
        # The test's fake counts from 1 again, and must not repeat these numbers.
        tg._update_ids, tg._message_ids[1] = count(1000), count(1000)
        configure(telegram_bot_token=tg.token, telegram_api_url=tg.url, allowed_users=1, timezone="UTC")
        configure(openai_base_url=ai.url, openai_api_key=ai.key, **{f"model_{role}": role for role in ROLES})
        bot = Thrice(tg, configure, folder / "data")
        await bot.start(data_dir=bot.folder, tool_files=Shop(folder).file)
        await use_the_bot(bot, tg, ai)
        await bot.stop()
    (folder / "messages.json").write_text(json.dumps([asdict(sent) for sent in tg.messages()]))


def without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    sys.path.insert(0, str(Path(sys.argv[1]).absolute()))
    os.environ.clear()  # none of the developer's settings or proxies
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        asyncio.run(write(Path(folder)))
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for name in ("data", "messages.json"):
                archive.add(name, filter=without_owner)
