"""The Brave Search API."""

from deep_researcher.engines.protocol import (
    RESULTS,
    Hit,
    first_day,
    get,
    last_day,
    web_hit,
    with_sites,
)
from deep_researcher.reading.pacing import wait_turn
from deep_researcher.settings import Settings


async def search(query: str, settings: Settings) -> list[Hit]:
    dated = settings.since or settings.until
    await wait_turn("brave", 1, settings)
    response = await get(
        f"{settings.brave_base_url}/res/v1/web/search",
        {
            "q": with_sites(query, settings),
            "count": RESULTS,
            "text_decorations": "false",
            "freshness": dated and f"{first_day(settings.since)}to{last_day(settings.until)}",
        },
        "Check BRAVE_API_KEY",
        {"X-Subscription-Token": settings.secret("brave_api_key"), "Accept": "application/json"},
    )
    return [
        web_hit(*map(result.get, ("url", "title", "description", "page_age")))
        for result in (response.json().get("web") or {}).get("results", [])
    ]
