"""What a command is given (the services, the caller, their message), and what a button press returns."""

from dataclasses import dataclass

from bot.settings import Settings
from bot.views.chat_message import ChatMessage
from bot.views.translator import Translator
from core.domain.records import FileOwner, RunRecord
from core.domain.trajectory import Trajectory
from core.runtime.engine import Engine
from storage.store import SqliteStore

TERMINAL = "terminal"  # the id of the terminal's one chat, and of its user


@dataclass(frozen=True)
class AppContext:
    settings: Settings
    store: SqliteStore
    engine: Engine
    start_link: str = "/start {code}"


@dataclass(frozen=True, kw_only=True)
class Caller:
    chat: str
    user: str
    name: str
    language: str
    topic: int = 0
    is_owner: bool = False
    in_group: bool = False
    anonymous: bool = False
    is_customer: bool = False  # nothing internal may be shown in this chat
    origin: str | None = None  # names the incoming update; the same when it is handled again after a crash
    message: int | None = None

    @property
    def t(self) -> Translator:
        return Translator(self.language, self.is_customer)

    def reply(self, key: str, /, **values: object) -> ChatMessage:
        """Return a message of one string, in the caller's language."""
        return ChatMessage.of(self.t(key, **values))

    @property
    def manages_chat(self) -> bool:
        return self.is_owner or not self.in_group

    @property
    def file_owner(self) -> FileOwner:
        return FileOwner(self.chat, self.topic, self.user)

    @property
    def visible_user(self) -> str | None:
        """The user whose runs the caller may see, or None for everyone in the chat."""
        return None if self.manages_chat else self.user

    def owns(self, chat: str, user: str) -> bool:
        """Whether the caller may manage a user's data in a chat. In a group, only the owner may for others."""
        return chat == self.chat and (self.manages_chat or user == self.user)

    def may_handle(self, run: RunRecord) -> bool:
        return self.owns(run.request.chat, run.request.user)


@dataclass(frozen=True)
class UserMessage:
    text: str  # of a command: what follows its name
    quote: str = ""  # forwarded text, or the message replied to
    forwarded: bool = False
    replied_run: int | None = None  # the run behind the bot's message that this replies to
    attachment: bool = False  # one that cannot be read
    files: tuple[str, ...] = ()
    may_be_cut: bool = False  # long enough to be only the first part of a paste


@dataclass(frozen=True)
class ButtonResult:
    """What a button does in the chat."""

    toast: str = ""
    send: ChatMessage | None = None
    replace: ChatMessage | None = None  # the message that holds the button
    key: str = ""  # the replacement's outbox key, if the run may post the same edit
    hand_over: Trajectory | None = None  # the run to pass to the owner


def parse_id(text: str) -> int | None:
    digits = text.strip().lstrip("#")
    return int(digits) if digits.isdecimal() and len(digits) < 18 else None


async def zone_of(app: AppContext, chat: str) -> str:
    return (await app.store.chats.settings(chat)).zone or app.settings.timezone


async def own_run(app: AppContext, caller: Caller, run: int | None) -> RunRecord | None:
    record = await app.store.runs.get(run) if run else None
    return record if record and caller.may_handle(record) else None
