"""Who is let in. With nothing set, nobody is."""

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
        """A group needs its own entry, whoever asks in it, and its members get no private chat by it."""
        if chat != user:
            return chat in self._groups or await self._store.chats.address(chat) in self._groups
        return user in self._users or any(person.user == user for person in await self._people())

    async def pairing_code(self) -> str | None:
        """A fresh code if the bot has no owner. Codes printed at earlier starts stop working."""
        await self._store.people.cancel_owner_invitations()
        return None if await self.owner() else await self._store.people.invite("owner")

    async def _people(self) -> list[Person]:
        """Setting ALLOWED_USERS replaces an owner who came by the pairing link."""
        return [p for p in await self._store.people.all() if p.role != "owner" or not self._users]
