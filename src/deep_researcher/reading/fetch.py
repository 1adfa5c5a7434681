"""Fetch pages politely, and within limits."""

import asyncio
import zlib

import httpx
from protego import Protego

from deep_researcher.errors import UnreadableError
from deep_researcher.evidence.passages import Document
from deep_researcher.network import AGENT, USER_AGENT
from deep_researcher.reading import formats
from deep_researcher.reading.cache import Cache
from deep_researcher.reading.guard import Guard, is_allowed
from deep_researcher.reading.pacing import wait_turn

MAX_BYTES = 20_000_000
MAX_REDIRECTS = 5
MAX_SECONDS = 20.0
HOST_PAUSE = 0.5
MAX_CRAWL_DELAY = 10.0
AT_ONCE = 12


async def body_of(response: httpx.Response) -> bytes:
    """Unpacked here, since httpx would inflate a whole chunk before its size could be checked."""
    packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    inflater, body = zlib.decompressobj(zlib.MAX_WBITS | 32), bytearray()
    async for chunk in response.aiter_raw():
        body += inflater.decompress(chunk, MAX_BYTES + 1 - len(body)) if packed else chunk
        if len(body) > MAX_BYTES:
            raise UnreadableError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
    return bytes(body)


class Fetcher:
    def __init__(self, allowed_hosts: list[str], cache: Cache) -> None:
        self.allowed_hosts, self.cache = allowed_hosts, cache
        self.client = httpx.AsyncClient(
            transport=Guard(allowed_hosts),
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
            timeout=None,
        )
        self.robots: dict[str, asyncio.Task[Protego]] = {}
        self.slots = asyncio.Semaphore(AT_ONCE)

    async def aclose(self) -> None:
        for task in self.robots.values():
            task.cancel()
        await self.client.aclose()

    async def read(self, url: str) -> Document:
        async with self.slots:
            try:
                response, body = await self.get(httpx.URL(url), polite=True)
            except (httpx.HTTPError, httpx.InvalidURL, zlib.error, ValueError) as error:
                raise UnreadableError(str(error) or type(error).__name__) from error
            if not response.is_success:
                raise UnreadableError(f"it answered {response.status_code}")
            content_type = response.headers.get("Content-Type", "")
            final = str(response.url) if response.url != httpx.URL(url) else url
            return await asyncio.to_thread(formats.read, body, content_type, final)

    async def get(self, url: httpx.URL, polite: bool) -> tuple[httpx.Response, bytes]:
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise UnreadableError("it is not a web address")
            if polite:
                await self.ask_leave(url)
            try:
                async with asyncio.timeout(MAX_SECONDS), self.client.stream("GET", url) as response:
                    if not response.next_request:
                        return response, await body_of(response)
                    url = response.next_request.url
            except TimeoutError as error:
                message = f"{url.netloc.decode()} timed out after {MAX_SECONDS:g} s"
                raise UnreadableError(message) from error
        raise UnreadableError(f"it redirects more than {MAX_REDIRECTS} times")

    async def ask_leave(self, url: httpx.URL) -> None:
        address = str(url.join("/robots.txt"))
        if address not in self.robots:
            self.robots[address] = asyncio.create_task(self.read_robots(address))
        rules = await asyncio.shield(self.robots[address])
        if not rules.can_fetch(str(url), AGENT):
            raise UnreadableError("robots.txt forbids it")
        if not is_allowed(url, self.allowed_hosts):
            delay = min(rules.crawl_delay(AGENT) or 0, MAX_CRAWL_DELAY)
            await wait_turn(url.host, max(delay, HOST_PAUSE), self.cache.settings)

    async def read_robots(self, address: str) -> Protego:
        async def download() -> str:
            response, body = await self.get(httpx.URL(address), polite=False)
            if response.is_server_error:
                raise UnreadableError("its robots.txt is out of order, which forbids fetching")
            text = body[:512_000].decode("utf-8-sig", "replace") if response.is_success else ""
            return text or "# no rules"

        return Protego.parse(await self.cache.through("robots", address, download))
