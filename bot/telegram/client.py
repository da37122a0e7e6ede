"""Calls to the Bot API, through python-telegram-bot."""

import re
import warnings
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from telegram import Bot
from telegram.error import RetryAfter
from telegram.request import HTTPXRequest
from telegram.warnings import PTBUserWarning

from bot.settings import Settings, SettingsError
from core.support.loopback import is_loopback

POLL_SECONDS = 25
# Long, because after a time-out nobody knows whether the message went out.
SEND_TIMEOUT = 30


class Client:
    def __init__(self, settings: Settings) -> None:
        token, root = settings.telegram_bot_token.get_secret_value(), settings.telegram_api_url
        if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            raise SettingsError("TELEGRAM_BOT_TOKEN: set it to the token from @BotFather, which looks like 123456:ABC…")
        # Updates stay JSON: the library's objects would fail a whole batch over one update that they cannot read.
        warnings.filterwarnings("ignore", "Please use 'Bot", PTBUserWarning)
        warnings.filterwarnings("ignore", ".*retry_after", PTBUserWarning)
        try:
            self._connections = (_connection(settings, 64), _connection(settings, 1))
        except (ValueError, RuntimeError, ImportError):
            raise SettingsError(
                "TELEGRAM_PROXY (or the system's proxy): use http://host:port or socks5://host:port"
            ) from None
        self._bot = Bot(token, f"{root}/bot", f"{root}/file/bot", *self._connections)
        self.id = int(token.partition(":")[0])

    async def call(self, method: str, /, **parameters: Any) -> Any:
        given = {name: value for name, value in parameters.items() if value is not None}
        timeout = SEND_TIMEOUT + (POLL_SECONDS if method == "getUpdates" else 0)
        return await self._bot.do_api_request(method, api_kwargs=given, read_timeout=timeout)

    async def download(self, file_id: str) -> bytes:
        file = await self._bot.get_file(file_id, read_timeout=SEND_TIMEOUT)
        return bytes(await file.download_as_bytearray(read_timeout=SEND_TIMEOUT))

    async def close(self) -> None:
        for connection in self._connections:
            await connection.shutdown()


def seconds_to_wait(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


def _connection(settings: Settings, size: int) -> HTTPXRequest:
    local = is_loopback(urlsplit(settings.telegram_api_url).hostname or "")
    return HTTPXRequest(
        connection_pool_size=size,
        connect_timeout=10,
        media_write_timeout=SEND_TIMEOUT * 4,
        pool_timeout=SEND_TIMEOUT,
        proxy=settings.telegram_proxy.get_secret_value() or None,
        httpx_kwargs={"trust_env": not local},  # HTTP_PROXY would catch loopback too
    )
