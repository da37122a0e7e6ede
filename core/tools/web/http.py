"""One HTTP exchange of bounded size. It keeps no cookies and follows no redirects."""

import gzip
import io
import json
import urllib.request
import zlib
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import httpx

from core.domain.messages import Json
from core.support.loopback import is_loopback

CONNECT_SECONDS = 6
MAX_JSON_BYTES = 2_000_000
USER_AGENT = "Mozilla/5.0 (compatible; Thrice)"


class FetchFailed(Exception):
    """The message holds nothing of the request, which may carry a key."""


class Unreachable(FetchFailed):
    """No connection was made, so another address may do better."""


class TooLarge(FetchFailed):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the reply is too large (over {limit / 1e6:g} MB)")


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: httpx.Headers
    body: bytes  # read only on success


def proxy_for(url: httpx.URL) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    host = url.raw_host.decode()
    if not proxy or is_loopback(host) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def fetch(request: httpx.Request, limit: int, proxy: str | None) -> HttpResponse:
    request.headers.update({"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip"})
    request.extensions["timeout"] = {"connect": CONNECT_SECONDS}
    try:
        async with (
            httpx.AsyncHTTPTransport(proxy=proxy) as transport,
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            body = await _body(response, limit) if response.is_success else b""
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise Unreachable("its certificate is not valid" if untrusted else "no connection") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, OSError, EOFError, zlib.error) as error:
        raise _unusable(error) from None
    return HttpResponse(response.status_code, response.headers, body)


async def fetch_json(method: str, url: str, hints: Mapping[int, str] | None = None, **parts: Any) -> Json:
    """Ask a service that the owner or the code names. Addresses from a model go through `read_url`."""
    try:
        request = httpx.Request(method, url, **parts)
        if request.url.userinfo:
            request = next(httpx.BasicAuth(request.url.username, request.url.password).auth_flow(request))
        reply = await fetch(request, MAX_JSON_BYTES, proxy_for(request.url))
        if reply.status != 200:
            raise FetchFailed(status_text(reply.status, (hints or {}).get(reply.status)))
        found = json.loads(reply.body)
    except (httpx.InvalidURL, ValueError, RecursionError) as error:
        raise _unusable(error) from None
    if not isinstance(found, dict):
        raise FetchFailed("no usable reply (not a JSON object)")
    return found


def status_text(status: int, hint: str | None = None) -> str:
    return f"HTTP {status} ({hint or httpx.codes.get_reason_phrase(status) or 'unknown'})"


async def _body(response: httpx.Response, limit: int) -> bytes:
    received = bytearray()
    async for chunk in response.aiter_raw():  # httpx would unpack each chunk whole, however large it grew
        received += chunk
        if len(received) > limit:
            raise TooLarge(limit)
    if "gzip" not in response.headers.get("Content-Encoding", "").lower():
        return bytes(received)
    if len(unpacked := gzip.GzipFile(fileobj=io.BytesIO(received)).read(limit + 1)) > limit:
        raise TooLarge(limit)
    return unpacked


def _unusable(error: Exception) -> FetchFailed:
    return FetchFailed(f"no usable reply ({type(error).__name__})")
