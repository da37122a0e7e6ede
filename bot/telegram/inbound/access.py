"""Decides who may use the bot. By default nobody may."""

from bot.settings import Settings
from storage.store import SqliteStore
from storage.tables.people import Person


class Access:
    def __init__(self, settings: Settings, store: SqliteStore) -> None:
        self._users = [str(user) for user in settings.allowed_users]
        self._groups = {str(chat) for chat in settings.allowed_chats}
        self._store = store

    async def owner(self) -> str | None:
        return next(iter(self._users + [p.user for p in await self._people() if p.role == "owner"]), None)

    async def admits(self, chat: str, user: str) -> bool:
        """Whether the user may use the bot in this chat. Groups and private chats are allowed separately."""
        if chat != user:
            return chat in self._groups or await self._store.chats.address(chat) in self._groups
        return user in self._users or any(person.user == user for person in await self._people())

    async def pairing_code(self) -> str | None:
        """Return a new code if the bot has no owner. Codes printed at earlier starts stop working."""
        await self._store.people.cancel_owner_invitations()
        return None if await self.owner() else await self._store.people.invite("owner")

    async def _people(self) -> list[Person]:
        """Return those who joined by a link, without a paired owner if ALLOWED_USERS has replaced them."""
        return [p for p in await self._store.people.all() if p.role != "owner" or not self._users]
