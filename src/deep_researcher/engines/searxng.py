"""A SearXNG server."""

import re

from deep_researcher.engines.protocol import Hit, get, web_hit, with_sites
from deep_researcher.errors import ThrottledError
from deep_researcher.settings import Settings


async def search(query: str, settings: Settings) -> list[Hit]:
    text = re.sub(r"(?<!\S)[!:<]+", "", query)  # such words are commands to SearXNG
    response = await get(
        f"{str(settings.searxng_url).removesuffix('/search')}/search",
        {"q": with_sites(text, settings), "format": "json"},
        "Add json to search.formats in its settings.yml, and check the login in SEARXNG_URL",
    )
    reply = response.json()
    if not reply["results"] and (silent := reply.get("unresponsive_engines")):
        reasons = ", ".join(": ".join(map(str, pair)) for pair in silent)
        raise ThrottledError(f"its engines are not answering ({reasons}). Try again later")
    return [
        web_hit(hit.get("url"), hit.get("title"), hit.get("content"), hit.get("publishedDate"))
        for hit in reply["results"]
    ]
