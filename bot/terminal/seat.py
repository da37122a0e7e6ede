"""The person at the terminal, who is the owner, and what their lines do."""

from bot.commands.desk import Caller, Desk, Said, number
from bot.commands.dispatch import handle_message, handle_press
from bot.terminal.display import Display
from bot.views.words import Words

CHAT = "terminal"
VERDICTS = {
    **dict.fromkeys(("y", "yes", "approve", "是", "批准"), "approve"),
    **dict.fromkeys(("n", "no", "reject", "否", "拒绝"), "reject"),
}


class Seat:
    def __init__(self, desk: Desk, display: Display, topic: int = 0) -> None:
        self._desk, self._display, self._topic = desk, display, topic

    async def caller(self) -> Caller:
        language = (await self._desk.store.chats.settings(CHAT)).language or self._desk.settings.terminal_language
        name = Words(language)("terminal.you")
        return Caller(chat=CHAT, topic=self._topic, user=CHAT, name=name, language=language, is_owner=True)

    async def enter(self, line: str) -> None:
        if action := await self._button(line):
            await self.press(action)
        elif line and (reply := await handle_message(self._desk, await self.caller(), Said(line))):
            self._display.show(reply)

    async def press(self, action: str) -> None:
        pressed = await handle_press(self._desk, await self.caller(), action)
        if pressed.toast:
            self._display.remark(pressed.toast)
        # Where a toast tells the outcome, printing the edited message again would only repeat it.
        if screen := pressed.send or (None if pressed.toast else pressed.replace):
            self._display.show(screen)

    async def _button(self, line: str) -> str | None:
        position = number(line[1:]) if line.startswith("/") else None
        if position is not None:
            return self._display.buttons[position - 1].action if 0 < position <= len(self._display.buttons) else "none"
        pending = await self._desk.store.waits.pending(self._desk.engine.worker, CHAT, self._topic, CHAT)
        if pending and pending[0].about != "question" and line.lower() in VERDICTS:
            return f"{VERDICTS[line.lower()]}:{pending[0].id}"
        return None
