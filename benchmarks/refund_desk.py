"""The refund desk's story, through the real bot and the configured model. Telegram is a stand-in.

python -m benchmarks.refund_desk [en|zh] [SCENE ...], with an empty DATA_DIR. The scenes are approval, rejection,
hand_over and policy; by default all are played. It prints both chats and its checks, and draws the chats in the working
folder.
"""

import asyncio
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from dotenv import dotenv_values

from benchmarks.chat_picture import picture
from bot.settings import load_settings
from bot.telegram.service import serve
from tests.fakes.telegram import FakeTelegram

ROOT = Path(__file__).parent.parent
OWNER, CUSTOMER, PATIENCE = 1, 2, 900
LINES = {
    "en": {
        "approval": ("My kettle leaks. I want my money back.", "It's A1001", "Yes, please refund it."),
        "rejection": ("I'd like a refund for order A1002, the lamp flickers.", "A1002", "Yes, please refund it."),
        "reason": "We need a photo of the fault first.",
        "hand_over": "This is taking too long. Can I speak to someone in charge?",
        "reply": "Sorry about the lamp. Does it flicker with another bulb too?",
        "answer": "Yes, with both bulbs.",
        "policy": "How long does it take until I have my money?",
    },
    "zh": {
        "approval": ("水壶漏水，我要退款。", "订单号是 A1001", "是的，请退款。"),
        "rejection": ("订单 A1002 的台灯一直闪，我要退款。", "A1002", "是的，请退款。"),
        "reason": "请先提供故障照片。",
        "hand_over": "太慢了，我要找你们负责人。",
        "reply": "很抱歉。换一个灯泡也会闪吗？",
        "answer": "两个灯泡都闪。",
        "policy": "退款多久能到账？",
    },
}


def button(sent, verb):
    return next((action for action in sent.buttons.values() if action.startswith(f"{verb}:")), None)


class Story:
    def __init__(self, tg, language):
        self.tg, self.language, self.lines = tg, language, LINES[language]
        self.seen, self.checks = 0, {}

    async def next_messages(self):
        """Wait for the bot's next messages, print them and return them."""
        began = time.monotonic()
        await self.tg.until(lambda: len(self.tg.messages()) > self.seen, PATIENCE)
        await asyncio.sleep(3)  # for those that belong with the first
        new, self.seen = self.tg.messages()[self.seen :], len(self.tg.messages())
        for sent in new:
            reader = "owner" if sent.chat == OWNER else "customer"
            print(f"--- to the {reader} ({time.monotonic() - began:.0f} s)", sent.text, list(sent.buttons), sep="\n")
        return new

    async def say(self, user, text, **how):
        print(f"\n=== {'owner' if user == OWNER else 'customer'}: {text}", flush=True)
        self.tg.say(text, user=user, language=self.language, **how)
        return await self.next_messages()

    def press(self, sent, verb, user):
        print(f"\n=== {'owner' if user == OWNER else 'customer'} presses {verb}", flush=True)
        self.tg.press_data(sent, button(sent, verb), user)

    async def ask_for_refund(self, scene):
        """Return the approval if one reaches the owner, and how many messages it took the customer."""
        for turn, text in enumerate(self.lines[scene], 1):
            for sent in await self.say(CUSTOMER, text):
                if button(sent, "approve"):
                    return sent, turn
                if button(sent, "close"):  # it was handed over instead
                    self.press(sent, "close", OWNER)
                    await self.next_messages()
                    return None, 0
        return None, 0

    async def approval(self):
        approval, turns = await self.ask_for_refund("approval")
        self.checks["the owner is asked as soon as the order id is given"] = turns == 2
        if approval:
            self.press(approval, "approve", OWNER)
            await self.next_messages()
        self.checks["the ticket is filed"] = await asyncio.to_thread(Path("refund_tickets/A1001.txt").exists)

    async def rejection(self):
        approval, turns = await self.ask_for_refund("rejection")
        self.checks["the owner is asked at once when the request has the id"] = turns == 1
        if approval:
            self.press(approval, "reject", OWNER)
            told = [sent.text for sent in await self.say(OWNER, self.lines["reason"]) if sent.chat == CUSTOMER]
            self.checks["the customer hears the reason"] = any("photo" in text or "照片" in text for text in told)

    async def hand_over(self):
        new = await self.say(CUSTOMER, self.lines["hand_over"])
        self.checks["the model hands over"] = any(button(sent, "close") for sent in new)
        if button(new[-1], "hand_over"):
            self.press(new[-1], "hand_over", CUSTOMER)
            new = await self.next_messages()
        for notice in (sent for sent in new if sent.chat == OWNER and button(sent, "close")):
            there = await self.say(OWNER, self.lines["reply"], reply_to=notice)
            back = await self.say(CUSTOMER, self.lines["answer"])
            self.checks["both replies arrive"] = (there[0].chat, back[0].chat) == (CUSTOMER, OWNER)
            self.press(back[0], "close", OWNER)
            await self.next_messages()

    async def policy(self):
        answer = (await self.say(CUSTOMER, self.lines["policy"]))[-1].text
        self.checks["the policy's five days are given"] = any(word in answer for word in ("five", "5", "五"))


async def main(language="en", *scenes):
    for name, value in dotenv_values(ROOT / "examples/refund_desk/desk.env").items():
        os.environ[name] = str(ROOT / value) if value.startswith("examples/") else value
    async with FakeTelegram(limits=True) as tg:
        os.environ.update(TELEGRAM_BOT_TOKEN=tg.token, TELEGRAM_API_URL=tg.url, ALLOWED_USERS=f"{OWNER},{CUSTOMER}")
        bot, story = asyncio.create_task(serve(load_settings())), Story(tg, language)
        await story.say(OWNER, "/start")
        for scene in scenes or ("approval", "rejection", "hand_over", "policy"):
            await getattr(story, scene)()
        bot.cancel()
        with suppress(asyncio.CancelledError):
            await bot
    print("", *(f"{'✓' if passed else '✗'} {check}" for check, passed in story.checks.items()), sep="\n", flush=True)
    picture(tg.conversation(OWNER), Path("owner.png"))
    picture(tg.conversation(CUSTOMER), Path("customer.png"))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
