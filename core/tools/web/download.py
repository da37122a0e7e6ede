"""Fetching an untrusted address, checked by the guard after every redirect."""

from contextlib import suppress

import httpx

from core.tools.web.guard import Address, BlockedAddress, Guard
from core.tools.web.http import HttpResponse, Unreachable, fetch, proxy_for

MAX_BYTES = 10_000_000
MAX_REDIRECTS = 5


async def download(address: str, guard: Guard) -> tuple[str, HttpResponse]:
    """Return the final address and its response."""
    url = httpx.URL()
    for _ in range(MAX_REDIRECTS + 1):
        try:
            url = url.join(address).copy_with(fragment=None)
            reply = await _get(url, await guard.addresses(url))
        except (httpx.InvalidURL, ValueError):
            raise BlockedAddress("the address is not valid") from None
        if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
            return str(url), reply
        address = reply.headers["Location"]
    raise BlockedAddress("it redirects too often")


async def _get(url: httpx.URL, checked: list[Address]) -> HttpResponse:
    # A proxy looks the name up again. Under TLS that gains an attacker nothing, as no private server has a
    # certificate for their name. Plain http has no such proof, so it never takes the proxy.
    if url.scheme == "https" and (proxy := proxy_for(url)):
        return await fetch(httpx.Request("GET", url), MAX_BYTES, proxy)
    for address in checked[:-1]:
        with suppress(Unreachable):
            return await _get_from(address, url)
    return await _get_from(checked[-1], url)


async def _get_from(address: Address, url: httpx.URL) -> HttpResponse:
    request = httpx.Request(
        "GET",
        url.copy_with(host=str(address)),
        headers={"Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode().rstrip(".")},
    )
    return await fetch(request, MAX_BYTES, proxy=None)
