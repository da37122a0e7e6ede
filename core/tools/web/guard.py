"""Which addresses a model may have us visit: those of the public internet."""

import re
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from core.support.threads import in_thread
from core.tools.web.http import FetchFailed, fetch_json

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Awaitable[list[Address]]]

PUBLIC_DNS_URL = "https://dns.google/resolve"

_FAKE_IPS = ip_network("198.18.0.0/15")
_IPV6_UNICAST = ip_network("2000::/3")  # leaves out the IPv4-mapped and NAT64 forms
# Some versions of Python call these global: protocol ranges, Azure's host agent, Teredo, 6to4 and documentation.
_SPECIAL = [
    ip_network(each) for each in "192.0.0.0/24 192.88.99.0/24 168.63.129.16/32 2001::/23 2002::/16 3fff::/20".split()
]
_ENDS_IN_A_NUMBER = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$")


class BlockedAddress(Exception):
    """The address is wrong or forbidden."""


def is_public(address: Address) -> bool:
    unicast = address in _IPV6_UNICAST if address.version == 6 else not address.is_multicast
    return unicast and address.is_global and not any(address in network for network in _SPECIAL)


async def system_addresses(host: str) -> list[Address]:
    try:
        found = await in_thread(socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == socket.EAI_AGAIN:
            raise FetchFailed("names cannot be looked up") from None
        return []
    return [ip_address(entry[4][0]) for entry in found]


async def real_addresses(host: str, ask: Resolver = system_addresses, dns_url: str = PUBLIC_DNS_URL) -> list[Address]:
    """Resolve a host, asking public DNS if the system answers with a proxy's fake IP, which hides the real one."""
    addresses = await ask(host)
    if not any(address in _FAKE_IPS for address in addresses):
        return addresses
    try:
        reply = await fetch_json("GET", dns_url, params={"name": host, "type": "A"})
        return [ip_address(record["data"]) for record in reply.get("Answer", []) if record["type"] == 1]
    except (FetchFailed, LookupError, TypeError, ValueError):
        raise FetchFailed("this machine's DNS gives fake IPs, and public DNS did not answer") from None


@dataclass(frozen=True)
class Guard:
    resolve: Resolver
    allowed: Callable[[Address], bool]

    async def addresses(self, url: httpx.URL) -> list[Address]:
        """Return the allowed IP addresses of a URL, IPv4 first, or raise BlockedAddress."""
        host = url.raw_host.decode()
        if url.scheme not in ("http", "https") or not host or not 0 <= (url.port or 0) < 2**16:
            raise BlockedAddress("give a full http or https address")
        if url.userinfo:
            raise BlockedAddress("an address may not hold a user name or password")
        try:
            found = [ip_address(host)]
        except ValueError:
            if _ENDS_IN_A_NUMBER.search(host):  # resolvers differ on what 0x7f.1 means
                raise BlockedAddress("the host is neither a name nor a plain IP address") from None
            found = await self.resolve(host)
        if not found:
            raise BlockedAddress("no site has that name")
        if not (allowed := [address for address in dict.fromkeys(found) if self.allowed(address)]):
            raise BlockedAddress("it leads to a private or reserved address")
        return sorted(allowed, key=lambda address: address.version)
