"""Groups the parts of one request: a split paste, an album, or forwards with their comment."""

from dataclasses import dataclass, field

from bot.commands.dispatch import parse_command
from bot.telegram.inbound.messages import IncomingMessage
from core.paradigms.registry import MODES

QUIET_SECONDS = 1.2  # with no further part, after which a group is complete
COMMENT_SECONDS = 0.12  # a comment comes just ahead of its forward, at times one poll ahead
MAX_GAP = 3  # seconds between two parts' dates; a backlog brings unrelated messages side by side
MAX_PARTS = 100


@dataclass
class MessageGroup:
    names: list[str] = field(default_factory=list)  # of the parts in the inbox
    parts: list[IncomingMessage] = field(default_factory=list)
    arrived: float = 0

    def accepts(self, message: IncomingMessage) -> bool:
        last = self.parts[-1]
        if len(self.parts) >= MAX_PARTS or not is_request(self.parts[0]):
            return False
        if message.replied_id not in (None, self.parts[0].replied_id):  # it may be meant for another person
            return False
        if message.album and message.album == last.album:
            return True
        continues = _expects_more(last) or message.forwarded is not None
        return continues and not parse_command(message.text) and message.date - last.date <= MAX_GAP

    @property
    def due(self) -> float:
        last = self.parts[-1]
        if last.album or _expects_more(last):
            return self.arrived + QUIET_SECONDS
        return self.arrived + (COMMENT_SECONDS if is_request(self.parts[0]) else 0)


def _expects_more(message: IncomingMessage) -> bool:
    bare_photo = not message.text and any(upload.kind == "photo" for upload in message.uploads)
    return message.nearly_full or message.forwarded is not None or bare_photo


def is_request(message: IncomingMessage) -> bool:
    command = parse_command(message.text)
    return command is None or command.name in (*MODES, "compare", "run")
