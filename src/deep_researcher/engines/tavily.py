"""Tavily, which also returns the text of each page."""

import httpx
from tavily import AsyncTavilyClient

from deep_researcher.engines.protocol import (
    RESULTS,
    Hit,
    check_status,
    first_day,
    last_day,
    shortened,
    web_hit,
)
from deep_researcher.network import client_for, retry_after
from deep_researcher.settings import Settings


async def check(response: httpx.Response) -> None:
    """Before the client does: its errors drop the status, and take a spent plan for a bad key."""
    status = 402 if response.status_code in (432, 433) else response.status_code
    check_status(status, "Check TAVILY_API_KEY and its plan", retry_after(response.headers))


async def search(query: str, settings: Settings) -> list[Hit]:
    async with client_for(settings.tavily_base_url) as client:
        client.event_hooks["response"] = [check]
        key = settings.secret("tavily_api_key")
        reply = await AsyncTavilyClient(
            key, api_base_url=settings.tavily_base_url, client=client
        ).search(
            shortened(query),
            max_results=RESULTS,
            include_raw_content="markdown",
            include_domains=settings.sites,
            exclude_domains=settings.exclude_sites,
            start_date=settings.since and first_day(settings.since),
            end_date=settings.until and last_day(settings.until),
        )
    hits = []
    for result in reply["results"]:
        hits.append(web_hit(*map(result.get, ("url", "title", "content", "published_date"))))
        if result.get("raw_content"):
            hits[-1]["text"] = result["raw_content"]
    return hits
