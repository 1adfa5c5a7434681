"""arXiv, through the arxiv package."""

import asyncio
import re
from typing import Any

import arxiv

from deep_researcher.engines.protocol import (
    RESULTS,
    Hit,
    check_status,
    describe,
    first_day,
    keywords,
    last_day,
)
from deep_researcher.errors import SearchError
from deep_researcher.network import bundles, proxy_for, retry_after
from deep_researcher.reading.pacing import wait_turn
from deep_researcher.settings import Settings

PAUSE = 3.0


def ask(query: str, root: str) -> list[Any]:
    client = arxiv.Client(page_size=RESULTS, delay_seconds=0, num_retries=0)
    client.query_url_format = f"{root}/api/query?{{}}"
    session, proxy = client._session, proxy_for(root)
    session.trust_env, session.verify = False, next(iter(bundles()), True)

    def get(url: str, **options: Any) -> Any:
        """The package sets no time-out, and takes an error page for an empty result."""
        proxies = {"all": proxy} if proxy else {}
        response = session.request("GET", url, timeout=20, proxies=proxies, **options)
        check_status(response.status_code, "Try again later", retry_after(response.headers))
        if b"<feed" not in response.content or b"arxiv.org/api/errors" in response.content:
            raise SearchError("it sent an error page")
        return response

    session.get = get
    with session:
        return list(client.results(arxiv.Search(query, max_results=RESULTS)))


def hit_from(paper: Any) -> Hit:
    work = describe(
        paper.entry_id,
        paper.title,
        "paper",
        authors=[author.name for author in paper.authors],
        published=paper.published,
        venue="arXiv",
        doi=paper.doi,
        retracted=bool(
            re.search(r"\b(been|is|paper) withdrawn|^withdrawn", paper.comment or "", re.I)
        ),
    )
    return Hit(work=work, snippet=" ".join(paper.summary.split()), fetch=paper.pdf_url or "")


async def search(query: str, settings: Settings) -> list[Hit]:
    days = f"{first_day(settings.since)}0000 TO {last_day(settings.until)}2359".replace("-", "")
    dates = f" AND submittedDate:[{days}]" if settings.since or settings.until else ""
    for joint in (" AND ", " OR "):
        await wait_turn("arxiv", PAUSE, settings)
        wanted = joint.join(f"all:{word}" for word in keywords(query))
        if papers := await asyncio.to_thread(ask, f"({wanted}){dates}", settings.arxiv_base_url):
            break
    return list(map(hit_from, papers))
