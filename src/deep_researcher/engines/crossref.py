"""Crossref, the register of DOIs."""

import re
from typing import Any

from deep_researcher.engines.protocol import RESULTS, Hit, describe, get, keywords, plain
from deep_researcher.reading.pacing import wait_turn
from deep_researcher.settings import Settings


def hit_from(item: dict[str, Any]) -> Hit:
    title = next(iter(item.get("title") or []), "")
    dates = (item.get("published") or item.get("issued") or {}).get("date-parts") or [[]]
    updates = [*item.get("updated-by", []), *item.get("update-to", [])]
    work = describe(
        f"https://doi.org/{item['DOI']}",
        title,
        "paper",
        authors=[
            author.get("name") or ", ".join(filter(None, map(author.get, ("family", "given"))))
            for author in item.get("author", [])
        ],
        published="-".join(f"{part:02}" for part in dates[0] if part),
        venue=plain(next(iter(item.get("container-title") or []), "")),
        doi=item["DOI"],
        volume=item.get("volume"),
        issue=item.get("issue"),
        pages=item.get("page"),
        retracted=title.startswith(("RETRACTED", "WITHDRAWN"))
        or any(update.get("type") in ("retraction", "withdrawal", "removal") for update in updates),
    )
    is_open = any(
        "creativecommons.org" in licence.get("URL", "") for licence in item.get("license", [])
    )
    pdfs = [
        link["URL"]
        for link in item.get("link", [])
        if link.get("content-type") == "application/pdf"
    ]
    abstract = re.sub(r"<jats:title>.*?</jats:title>", " ", item.get("abstract") or "")
    return Hit(work=work, snippet=plain(abstract), fetch=pdfs[0] if is_open and pdfs else "")


async def search(query: str, settings: Settings) -> list[Hit]:
    filters = {
        "has-abstract": "true",
        "from-pub-date": settings.since,
        "until-pub-date": settings.until,
    }
    await wait_turn("crossref", 0.34 if settings.contact_email else 1, settings)
    response = await get(
        f"{settings.crossref_base_url}/works",
        {
            "query": " ".join(keywords(query)),
            "rows": RESULTS,
            "filter": ",".join(f"{name}:{value}" for name, value in filters.items() if value),
            "mailto": settings.contact_email,
        },
        "Set CONTACT_EMAIL",
    )
    items = response.json()["message"]["items"]
    return [hit_from(item) for item in items if item.get("DOI") and item.get("type") != "component"]
