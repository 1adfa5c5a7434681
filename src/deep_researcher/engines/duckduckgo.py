"""DuckDuckGo's result page through ddgs, and Mojeek's when DuckDuckGo turns us away."""

import asyncio
import os
from typing import Any

from ddgs.engines.duckduckgo import Duckduckgo
from ddgs.engines.mojeek import Mojeek

from deep_researcher.engines.protocol import Hit, check_status, web_hit, with_sites
from deep_researcher.errors import SearchError
from deep_researcher.network import bundles, proxy_for
from deep_researcher.settings import Settings


def scrape(backend: Any, url: str, query: str) -> list[Hit]:
    """The back end is driven directly, as `DDGS.text` reports throttling as "no results"."""
    proxy = os.environ.get("DDGS_PROXY") or proxy_for(url)
    engine = backend(proxy=proxy, timeout=10, verify=next(iter(bundles()), True))

    def request(*args: Any, **kwargs: Any) -> str:
        response = engine.http_client.request(*args, **kwargs)
        check_status(response.status_code, "Try later, or set SEARXNG_URL or TAVILY_API_KEY")
        return str(response.text)

    engine.search_url, engine.request = url, request
    return [web_hit(hit.href, hit.title, hit.body) for hit in engine.search(query) or []]


async def search(query: str, settings: Settings) -> list[Hit]:
    url, text = settings.duckduckgo_base_url or Duckduckgo.search_url, with_sites(query, settings)
    try:
        return await asyncio.to_thread(scrape, Duckduckgo, url, text)
    except SearchError:
        if "duckduckgo.com" not in url:
            raise
        if hits := await asyncio.to_thread(scrape, Mojeek, Mojeek.search_url, text):
            return hits
        raise
