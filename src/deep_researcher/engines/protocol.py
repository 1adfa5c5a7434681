"""What an engine is: an async function from a query and the settings to hits."""

import calendar
import re
from collections.abc import Awaitable, Callable
from typing import Any, NotRequired, cast

import httpx
from typing_extensions import TypedDict
from w3lib.html import replace_entities

from deep_researcher.errors import RefusedError, SearchError, ThrottledError
from deep_researcher.evidence.ledger import Page, Work
from deep_researcher.evidence.words import FUNCTION_WORDS, fold
from deep_researcher.network import client_for, retry_after
from deep_researcher.settings import Settings

RESULTS = 10
ABOUT_PAPERS = re.compile(
    r"papers?|literature|research|stud(y|ies)|reviews?|evidence|says?|shows?|known?|recent|latest"
    r"|summari[sz]e|write|find|published|explain|describe|compare"
)


class Hit(TypedDict):
    work: Work
    snippet: str  # or a paper's abstract; stands in when the whole text can't be had
    fetch: str  # where the whole text is, if anywhere
    text: NotRequired[str]  # the whole text as markdown, when the engine gives it
    page: NotRequired[Page]  # the matching passages, when the engine has read the work itself


Engine = Callable[[str, Settings], Awaitable[list[Hit]]]


def plain(markup: object) -> str:
    text = re.sub(r"<(\w+:)?sup>(?=[-−+]?\d)", "^", str(markup or ""))
    tags = re.compile(r"</?(\w+:\w+|b|i|u|em|strong|span|sub|sup|scp|p|br|a|mark)\b[^<>]*>", re.I)
    return " ".join(replace_entities(tags.sub("", re.sub(r"(?=</(\w+:)?p>)", " ", text))).split())


def describe(url: object, title: object, kind: str, **known: Any) -> Work:
    """A field that the engine left empty is left out."""
    work = {"url": str(url or ""), "title": plain(title)[:300] or str(url), "kind": kind}
    if day := re.match(r"\d{4}(-\d\d){0,2}", str(known.pop("published", ""))):
        work["published"] = day[0]
    if doi := known.pop("doi", ""):
        work["doi"] = re.sub(r"^https?://(dx\.)?doi\.org/", "", doi).lower()
    work.update((name, value) for name, value in known.items() if value)
    return cast(Work, work)


def web_hit(url: object, title: object, snippet: object, published: object = None) -> Hit:
    work = describe(url, title, "web", published=published)
    return Hit(work=work, snippet=plain(snippet), fetch=work["url"])


def with_sites(query: str, settings: Settings) -> str:
    """In the operators that most web engines know. Hits are filtered afterwards in any case."""
    wanted = " OR ".join(f"site:{site}" for site in (settings.sites or [])[:5])
    unwanted = [f"-site:{site}" for site in (settings.exclude_sites or [])[:5]]
    return shortened(query, " ".join([wanted, *unwanted]).strip()[:250])


def shortened(query: str, suffix: str = "") -> str:
    """Within the strictest engine's limits: 400 characters and 50 words."""
    most_words, length, kept = 50 - len(suffix.split()), 399 - len(suffix), query.split()
    if len(kept) > most_words or len(query) > length:
        kept = list(dict.fromkeys(word for word in kept if fold(word) not in FUNCTION_WORDS))
    while len(kept) > most_words or (kept[1:] and len(" ".join(kept)) > length):
        del kept[len(kept) // 2]  # the subject tends to come first, and the question last
    return f"{' '.join(kept)[:length]} {suffix}".strip()


def keywords(query: str) -> list[str]:
    """Bare words, safe in any service's query language."""
    found = dict.fromkeys(word.lower() for word in re.findall(r"[^\W_]+", query))
    content = [word for word in found if fold(word) not in FUNCTION_WORDS and word != "not"]
    return ([word for word in content if not ABOUT_PAPERS.fullmatch(word)] or content)[:10]


def first_day(since: str | None) -> str:
    return (since or "1000") + "-01-01"[len(since or "1000") - 4 :]


def last_day(until: str | None) -> str:
    year, month, day = [*map(int, (until or "2999").split("-")), 0, 0][:3]
    return f"{year}-{month or 12:02}-{day or calendar.monthrange(year, month or 12)[1]:02}"


def check_status(status: int, refusal: str, wait: float = 0) -> None:
    if status in (202, 429, 503):
        raise ThrottledError(
            f"it is limiting requests ({status}). Wait, or add another engine", wait
        )
    if status in (500, 502, 504):
        raise ThrottledError(f"it answered {status}. Try later, or add another engine", wait)
    if status in (401, 402, 403):
        raise RefusedError(f"it answered {status}. {refusal}")
    if status != 200:
        raise SearchError(f"it answered {status}")


async def get(
    url: str, params: dict[str, Any], refusal: str, headers: dict[str, str] | None = None
) -> httpx.Response:
    given = {name: value for name, value in params.items() if value not in (None, "")}
    async with client_for(url) as client:
        # A key in a header must not follow a redirect to another host.
        response = await client.get(
            url, params=given, headers=headers, follow_redirects=not headers
        )
    check_status(response.status_code, refusal, retry_after(response.headers))
    return response
