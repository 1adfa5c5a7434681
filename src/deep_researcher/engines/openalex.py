"""OpenAlex, an open index of scholarly works in every field."""

from typing import Any

from deep_researcher.engines.protocol import (
    RESULTS,
    Hit,
    describe,
    first_day,
    get,
    keywords,
    last_day,
    plain,
)
from deep_researcher.errors import RefusedError, ThrottledError
from deep_researcher.reading.pacing import wait_turn
from deep_researcher.settings import Settings


def hit_from(item: dict[str, Any]) -> Hit:
    place, numbers = item.get("primary_location") or {}, item.get("biblio") or {}
    work = describe(
        item.get("doi") or place.get("landing_page_url") or item.get("id"),
        item.get("title") or item.get("display_name"),
        "paper",
        authors=[
            name
            for entry in item.get("authorships") or []
            if (name := (entry.get("author") or {}).get("display_name"))
        ],
        published=item.get("publication_date") or item.get("publication_year"),
        venue=(place.get("source") or {}).get("display_name"),
        doi=item.get("doi"),
        volume=numbers.get("volume"),
        issue=numbers.get("issue"),
        pages="-".join(dict.fromkeys(filter(None, map(numbers.get, ("first_page", "last_page"))))),
        retracted=item.get("is_retracted"),
    )
    index = item.get("abstract_inverted_index") or {}
    placed = sorted((position, word) for word, positions in index.items() for position in positions)
    pdf = (item.get("best_oa_location") or {}).get("pdf_url")
    return Hit(work=work, snippet=plain(" ".join(word for _, word in placed)), fetch=pdf or "")


async def search(query: str, settings: Settings) -> list[Hit]:
    first, last = first_day(settings.since), last_day(settings.until)
    days = f"from_publication_date:{first},to_publication_date:{last}"
    await wait_turn("openalex", 0.2, settings)
    try:
        response = await get(
            f"{settings.openalex_base_url}/works",
            {
                "search": " ".join(keywords(query)),
                "per_page": RESULTS,
                "filter": (settings.since or settings.until) and days,
                "api_key": settings.secret("openalex_api_key"),
            },
            "Check OPENALEX_API_KEY",
        )
    # OpenAlex uses these two statuses the other way round.
    except ThrottledError as error:
        if "429" in str(error):
            raise RefusedError(
                "today's allowance is spent. A free OPENALEX_API_KEY raises it"
            ) from error
        raise
    except RefusedError as error:
        raise ThrottledError(str(error)) if "403" in str(error) else error from None
    return list(map(hit_from, response.json()["results"]))
