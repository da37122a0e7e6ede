"""An analyst's two weeks, through the real bot and the configured model. Telegram is a stand-in.

python -m benchmarks.second_week [en|zh] [PICTURE.png], with an empty DATA_DIR. It prints what the chat shows, saves the
files that the bot sent in the working folder, and draws the chat if a picture is named.
"""

import asyncio
import os
import sys
import time
from pathlib import Path

from PIL import Image

from benchmarks.chat_picture import picture
from bot.settings import load_settings
from bot.telegram.service import serve
from tests.fakes.telegram import FakeTelegram, Sent

EXAMPLES = Path(__file__).parent.parent / "examples"
USER, PATIENCE = 1, 1800
GAP = 24  # pixels between the picture's columns
# Each turn is a file or None, the text, and whether it starts a run.
STORIES = {
    "en": [
        ("orders_week1.csv", "Write the weekly report, as a Word file too", True),
        (None, "Leave out refunds", True),
        (None, "/save weekly", False),
        ("orders_week2.csv", "/run weekly", True),
    ],
    "zh": [
        ("orders_week1_zh.csv", "生成周报，并导出 Word 文件", True),
        (None, "去掉退款", True),
        (None, "/save 周报", False),
        ("orders_week2_zh.csv", "/run 周报", True),
    ],
}


def is_answer(sent):
    return "👍" in sent.buttons


async def take_turn(tg, language, name, text, starts_run):
    seen, began = len(tg.messages(USER)), time.monotonic()
    if name:
        content = await asyncio.to_thread((EXAMPLES / name).read_bytes)
        tg.upload(name, content, text, user=USER, language=language)
    else:
        tg.say(text, user=USER, language=language)
    await tg.until(lambda: any(is_answer(sent) or not starts_run for sent in tg.messages(USER)[seen:]), PATIENCE)
    seconds = time.monotonic() - began
    await asyncio.sleep(3)  # for the card's last edit
    print(f"\n=== {name or ''} {text} ({seconds:.0f} s)")
    for sent in tg.messages(USER)[seen:]:
        print("---", sent.filename or sent.text, sep="\n", flush=True)
        if sent.filename:
            await asyncio.to_thread(Path(sent.filename).write_bytes, sent.content)


def draw(conversation, path):
    """Draw the chat from the correction onwards, in columns side by side. The first report's charts are left out."""
    _, correction, save, _ = (n for n, message in enumerate(conversation) if not isinstance(message, Sent))
    corrected = [message for message in conversation[correction:save] if not getattr(message, "is_photo", False)]
    columns = [corrected, conversation[save:-2], conversation[-2:]]  # the last two are the file and the report
    images = []
    for column in columns:
        picture(column, path)
        images.append(Image.open(path).copy())
    step = images[0].width + GAP
    sheet = Image.new("RGB", (step * len(images) - GAP, max(image.height for image in images)), "white")
    for number, image in enumerate(images):
        sheet.paste(image, (number * step, 0))
    sheet.quantize().save(path, optimize=True)


async def main(language="en", picture_path=None):
    async with FakeTelegram(limits=True) as tg:
        os.environ.update(TELEGRAM_BOT_TOKEN=tg.token, TELEGRAM_API_URL=tg.url, ALLOWED_USERS=str(USER))
        bot = asyncio.create_task(serve(load_settings()))
        for turn in STORIES[language]:
            await take_turn(tg, language, *turn)
        bot.cancel()
        await asyncio.wait([bot])
    if picture_path:
        draw(tg.conversation(USER), Path(picture_path))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
