"""Decides who may use the bot. By default nobody may."""

from bot.settings import Settings
from bot.views.translator import Translator
from core.languages import DEFAULT_LANGUAGE
from storage.search.history import RunFilter
from storage.store import SqliteStore
from storage.tables.people import Person


class Access:
    def __init__(self, settings: Settings, store: SqliteStore) -> None:
        self._users = [str(user) for user in settings.allowed_users]
        self._groups = {str(chat) for chat in settings.allowed_chats}
        self._quiet = settings.progress == "quiet"
        self._store = store

    async def owner(self) -> str | None:
        return next(iter(self._users + [p.user for p in await self._people() if p.role == "owner"]), None)

    async def admits(self, chat: str, user: str) -> bool:
        """Whether the user may use the bot in this chat. Groups and private chats are allowed separately."""
        if chat != user:
            return chat in self._groups or await self._store.chats.address(chat) in self._groups
        return user in self._users or any(person.user == user for person in await self._people())

    async def is_customer(self, chat: str) -> bool:
        """With PROGRESS=quiet, whether this is any chat but the owner's own and those set to show progress."""
        if not self._quiet or chat == await self.owner():
            return False
        return (await self._store.chats.settings(chat)).progress in ("", "quiet")

    async def translator(self, chat: str, run_language: str) -> Translator:
        """Return the translator for a message about a run. The owner reads their own language, not the run's."""
        settings = await self._store.chats.settings(chat)
        language = settings.language or settings.app_language
        if not language and chat == await self.owner():
            latest = await self._store.history.find(RunFilter(chat), 1)
            language = latest[0].request.language if latest else DEFAULT_LANGUAGE
        return Translator(language or run_language, await self.is_customer(chat))

    async def pairing_code(self) -> str | None:
        """Return a new code if the bot has no owner. Codes printed at earlier starts stop working."""
        await self._store.people.cancel_owner_invitations()
        return None if await self.owner() else await self._store.people.invite("owner")

    async def _people(self) -> list[Person]:
        """Return those who joined by a link, without a paired owner if ALLOWED_USERS has replaced them."""
        return [p for p in await self._store.people.all() if p.role != "owner" or not self._users]
