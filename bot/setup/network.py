"""Works out whether the proxy or the server is at fault when a connection fails."""

import asyncio
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from bot.setup.findings import Finding
from core.support.loopback import is_loopback

PROXY_SECONDS = 3
PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
PROXY_REFUSAL = re.compile(r"\b407\b|proxy auth|username/password|socks|malformed reply", re.IGNORECASE)


@dataclass(frozen=True)
class Proxy:
    setting: str
    url: str = field(repr=False)

    @property
    def address(self) -> tuple[str, int] | None:
        """The host and port, or None if the HTTP clients cannot use this URL."""
        with suppress(ValueError, KeyError):
            url = urlsplit(self.url)
            usual_port = PROXY_PORTS[url.scheme]
            return (url.hostname, url.port or usual_port) if url.hostname else None
        return None


def host_of(url: str) -> str:
    """Return only the host and port, since a login, a path or a query may hold a secret."""
    return re.split("[/?#]", url.partition("://")[2].rpartition("@")[2])[0]


def system_proxy(url: str) -> Proxy | None:
    """Return the proxy used for this URL, or any malformed one, which keeps the HTTP clients from starting."""
    parts = urlsplit(url)
    if is_loopback(parts.hostname or ""):
        return None
    proxies = {
        scheme: Proxy(_variable(scheme), value if "://" in value else f"http://{value}")
        for scheme, value in getproxies().items()
        if scheme in ("http", "https", "all")
    }
    chosen = None if proxy_bypass(host_of(url)) else proxies.get(parts.scheme) or proxies.get("all")
    return next((proxy for proxy in proxies.values() if not proxy.address), chosen)


async def diagnose_connection(url: str, setting: str, proxy: Proxy | None, detail: str) -> Finding:
    if proxy is None:
        return Finding("network", "failure", "unreachable", setting, host_of(url), detail)
    if proxy.address is None:
        return Finding("network", "failure", "proxy_malformed", proxy.setting)
    if not await _listens(*proxy.address):
        return Finding("network", "failure", "proxy_dead", proxy.setting, host_of(proxy.url))
    if PROXY_REFUSAL.search(detail):
        return Finding("network", "failure", "proxy_refuses", proxy.setting, host_of(proxy.url), detail)
    return Finding("network", "failure", "beyond_proxy", setting, host_of(url), detail)


def _variable(scheme: str) -> str:
    name = f"{scheme}_proxy"
    return name if os.environ.get(name) else name.upper()  # the lower-case one wins


async def _listens(host: str, port: int) -> bool:
    try:
        async with asyncio.timeout(PROXY_SECONDS):
            _, writer = await asyncio.open_connection(host, port)
    except (OSError, UnicodeError):
        return False
    writer.close()
    return True
