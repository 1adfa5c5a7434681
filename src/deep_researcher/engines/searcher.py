"""Send a query to the engines that suit it, and merge what they find."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from deep_researcher.choices import PAPER_ENGINES, WEB_ENGINES
from deep_researcher.engines.catalog import SCHOLARLY, Lineup
from deep_researcher.engines.protocol import Engine, Hit
from deep_researcher.errors import RefusedError, SearchError, SettingsError, ThrottledError
from deep_researcher.evidence.copies import same_work
from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.ranking import in_turn
from deep_researcher.network import without_login
from deep_researcher.reading.cache import Cache
from deep_researcher.settings import Settings
from deep_researcher.tracing import span

BACKOFF = 1.0
LONGEST_WAIT = 15
MAX_SECONDS = 90.0  # includes waiting for a turn within the service's rate limit


def is_on(url: str, site: str) -> bool:
    parts, (host, _, path) = urlsplit(url.lower()), site.partition("/")
    names = (parts.hostname or "", parts.netloc.rpartition("@")[2])
    on_host = any(f".{name.rstrip('.')}".endswith(f".{host}") for name in names)
    return on_host and f"{parts.path}/".startswith(f"/{path}/".replace("//", "/"))


def is_wanted(work: Work, settings: Settings) -> bool:
    """An undated work passes the date filters, and a local file the site filters."""
    day, since, until = work.get("published"), settings.since or "", settings.until or "9"
    if day and not (since <= f"{day}~" and day <= f"{until}~"):
        return False
    if work["kind"] in ("file", "tool"):
        return True
    allowed = not settings.sites or any(is_on(work["url"], site) for site in settings.sites)
    return allowed and not any(is_on(work["url"], site) for site in settings.exclude_sites or [])


def merged(rankings: list[list[Hit]]) -> list[Hit]:
    """Each engine's best first. Records of one work become one hit, with what each of them knew."""
    hits: list[Hit] = []
    for hit in in_turn(rankings):
        if not (same := next((old for old in hits if same_work(old["work"], hit["work"])), None)):
            hits.append(hit)
            continue
        # The journal's record is the one to cite.
        preprint, final = sorted(
            [hit["work"], same["work"]], key=lambda w: w.get("venue") != "arXiv"
        )
        same["work"] = preprint | final
        same["fetch"] = same["fetch"] or hit["fetch"]
        same["snippet"] = max(same["snippet"], hit["snippet"], key=len)
        if "text" in hit:
            same.setdefault("text", hit["text"])
    return hits


def backoff(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return getattr(error, "seconds", 0) or BACKOFF * state.attempt_number


@dataclass
class Searcher:
    lineup: Lineup
    settings: Settings
    cache: Cache
    warn: Callable[[str], None]
    refused: dict[str, str]  # engines that are not asked again in this run, and why
    failures: list[str] = field(default_factory=list)
    worked: bool = False

    async def search(self, query: str, kinds: list[str]) -> list[Hit]:
        engines = self.lineup.engines | self.lineup.spares
        kinds = kinds or ["web", "papers"][: 2 if SCHOLARLY.search(query) else 1]
        unsuited = [
            *(() if "papers" in kinds else PAPER_ENGINES),
            *(() if "web" in kinds else WEB_ENGINES),
        ]
        first = [name for name in self.lineup.engines if name not in unsuited]
        if all(name not in (*PAPER_ENGINES, *WEB_ENGINES) for name in first):
            first = list(self.lineup.engines)
        others = [name for name in self.lineup.engines if name not in first]
        for names in (first, others, *([spare] for spare in self.lineup.spares)):
            found = await asyncio.gather(*(self.ask(name, engines[name], query) for name in names))
            hits = merged([hits for hits in found if hits])
            if hits or (names is not first and any(hits is not None for hits in found)):
                return hits
            if not others and None not in found and found:
                break
        return []

    async def ask(self, name: str, engine: Engine, query: str) -> list[Hit] | None:
        if name in self.refused:
            self.failures.append(self.refused[name])
            return None
        try:
            with span("search", engine=name, query=query) as details:
                details["hits"] = len(hits := await self.cached(name, engine, query))
        except SettingsError:
            raise
        except Exception as error:  # each client, and a caller's own engine, has errors of its own
            self.failures.append(f"The search on {self.label(name)} failed: {cause_of(error)}.")
            self.warn(self.failures[-1])
            if isinstance(error, RefusedError):
                self.refused[name] = self.failures[-1]
            return None
        self.worked = True
        usable = [hit for hit in hits if is_address(hit["work"]["url"])]
        if len(usable) < len(hits):
            self.warn(f"{name} returned a hit with no usable address, which was left out.")
        return [hit for hit in usable if is_wanted(hit["work"], self.settings)]

    async def cached(self, name: str, engine: Engine, query: str) -> list[Hit]:
        async def attempt() -> list[Hit]:
            async with asyncio.timeout(None if name == "docs" else MAX_SECONDS):
                return await engine(query, self.settings)

        retrying = AsyncRetrying(
            retry=retry_if_exception(
                lambda e: isinstance(e, ThrottledError) and e.seconds <= LONGEST_WAIT
            ),
            wait=backoff,
            stop=stop_after_attempt(3),
            reraise=True,
        )
        if name not in (*WEB_ENGINES, *PAPER_ENGINES):  # private, and may change at any time
            return await attempt()
        filters = self.settings.model_dump(include={"sites", "exclude_sites", "since", "until"})
        request = [self.label(name), query, filters]
        return await self.cache.through("search", request, lambda: retrying(attempt))

    def label(self, name: str) -> str:
        url = getattr(self.settings, f"{name}_url", None) or getattr(
            self.settings, f"{name}_base_url", None
        )
        return f"{name} at {without_login(url)}" if url else name


def is_address(url: str) -> bool:
    try:
        return bool(urlsplit(url).geturl())
    except ValueError:
        return False


def cause_of(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return cause_of(error.exceptions[0])
    if isinstance(error, SearchError):
        return str(error).rstrip(".")
    if "timeout" in type(error).__name__.lower():
        return "it timed out"
    if isinstance(error, ValueError | LookupError):
        return f"its reply was not as expected ({type(error).__name__}). Check its address"
    message = re.sub(r"\?\S+|(?<=//)\S+@", "", str(error))[:200]  # an address may hold a key
    return f"{type(error).__name__}: {message}. Check that it is running and can be reached"
