"""Keep fetches away from private addresses, whatever a page or a search engine points at."""

import asyncio
import ipaddress
import socket

import httpx

from deep_researcher.errors import UnreadableError
from deep_researcher.network import certificates, proxy_for

NAT64 = ipaddress.ip_network("64:ff9b::/96")
PRIVATE_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(ip) % 2**32) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not ip.is_multicast


def is_allowed(url: httpx.URL, allowed_hosts: list[str]) -> bool:
    host = f"[{url.host}]" if ":" in url.host else url.host
    port = url.port or {"http": 80, "https": 443}.get(url.scheme)
    return any(name in allowed_hosts for name in (url.host, host, f"{host}:{port}"))


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    # IPv4 first: many machines resolve IPv6 addresses that they can't reach.
    return sorted({str(entry[4][0]) for entry in found}, key=lambda address: ":" in address)


class Guard(httpx.AsyncBaseTransport):
    """Sees every request, each redirect included, and connects to the very address it checked."""

    def __init__(self, allowed_hosts: list[str]) -> None:
        self.allowed_hosts = allowed_hosts
        # A pool per name, so that a connection verified for one never serves another.
        self.pools: dict[tuple[str, str | None], httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, proxy = request.url, proxy_for(str(request.url))
        host = url.raw_host.decode()
        if not is_allowed(url, self.allowed_hosts):
            try:
                addresses = await resolve(host)
            except (OSError, UnicodeError) as error:
                # Behind a company proxy, often only the proxy can resolve public names.
                if (
                    not proxy
                    or "." not in host.strip(".")
                    or host.strip(".").endswith(PRIVATE_NAMES)
                ):
                    raise UnreadableError(f"the name {host} does not resolve") from error
                addresses = []
            if not all(map(is_public, addresses)):
                raise UnreadableError(
                    f"{url.netloc.decode()} is a private address; FETCH_ALLOW_HOSTS can allow it"
                )
            if not proxy:
                request = httpx.Request(
                    request.method,
                    url.copy_with(host=addresses[0]),
                    headers=request.headers,
                    extensions={**request.extensions, "sni_hostname": host},
                )
        if (host, proxy) not in self.pools:
            self.pools[host, proxy] = httpx.AsyncHTTPTransport(verify=certificates(), proxy=proxy)
        return await self.pools[host, proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self.pools.values():
            await pool.aclose()
