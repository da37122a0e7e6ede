"""Put requests to the configured model through the real bot, in each mode, and print what the chat shows.

python -m benchmarks.through_bot FILE [MODE…], where FILE holds JSON lines with "question", and perhaps "file" to
send with it. Telegram is a stand-in. Charts are saved in the working folder.
"""

import asyncio
import json
import os
import sys
from collections import Counter
from pathlib import Path

from bot.owner_files import read_text
from bot.settings import load_settings
from bot.telegram.service import serve
from core.paradigms.registry import MODES
from tests.fakes.telegram import FakeTelegram

PATIENCE = 3600


async def ask(tg, user, text, file):
    if file:
        tg.upload(Path(file).name, await asyncio.to_thread(Path(file).read_bytes), text, user=user)
    else:
        tg.say(text, user=user)
    await tg.until(lambda: any("Trace" in sent.buttons for sent in tg.messages(user)), PATIENCE)
    await tg.until(lambda: not any("Stop" in sent.buttons for sent in tg.messages(user)), PATIENCE)
    print(f"\n=== {text}", *(sent.text for sent in tg.messages(user)), sep="\n---\n", flush=True)
    for sent in (sent for sent in tg.messages(user) if sent.filename):
        await asyncio.to_thread(Path(f"{user}_{sent.filename}").write_bytes, sent.content)


async def main(path, modes):
    rows = [json.loads(line) for line in read_text(path).splitlines()]
    texts = [(f"/{mode} {row['question']}", row.get("file")) for row in rows for mode in modes]
    users = range(1, len(texts) + 1)  # a chat each, so that no run learns from another
    async with FakeTelegram(limits=True) as tg:
        os.environ.update(TELEGRAM_BOT_TOKEN=tg.token, TELEGRAM_API_URL=tg.url, ALLOWED_USERS=",".join(map(str, users)))
        bot = asyncio.create_task(serve(load_settings()))
        for user, text in zip(users, texts, strict=True):
            await ask(tg, user, *text)
        print(f"\n{len(tg.drafts)} drafts; refused by Telegram:", dict(Counter(call.error for call in tg.refused)))
        bot.cancel()
        await asyncio.wait([bot])


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:] or MODES[1:]))
