"""Wikipedia's own search, in the query's language."""

import asyncio
from urllib.parse import quote

from deep_researcher.engines.protocol import Hit, get, keywords, web_hit
from deep_researcher.errors import SearchError
from deep_researcher.evidence.language import language_of
from deep_researcher.network import USER_AGENT
from deep_researcher.reading.pacing import wait_turn
from deep_researcher.settings import Settings


async def search(query: str, settings: Settings) -> list[Hit]:
    language, contact = await asyncio.to_thread(language_of, query), settings.contact_email
    root = settings.wikipedia_base_url or f"https://{language}.wikipedia.org"
    for joint in (" ", " OR "):  # a space means that every word must be there
        await wait_turn(
            "wikipedia", 0.3 if contact else 6, settings
        )  # 200 a minute, or 10 if anonymous
        response = await get(
            f"{root}/w/api.php",
            {"action": "query", "list": "search", "format": "json", "srlimit": 5}
            | {"srsearch": joint.join(keywords(query))[:300]},
            "Set CONTACT_EMAIL, which Wikipedia asks for",
            {"User-Agent": f"{USER_AGENT.split()[0]} ({contact}) httpx"} if contact else None,
        )
        if error := response.json().get("error"):
            raise SearchError(error.get("info", "it reported an error"))
        if results := response.json()["query"]["search"]:
            break
    return [
        web_hit(
            f"{root}/wiki/{quote(hit['title'].replace(' ', '_'))}", hit["title"], hit.get("snippet")
        )
        for hit in results
    ]
