"""Check each part that a run needs, and say how to mend it."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from typing_extensions import TypedDict

from deep_researcher.engines.catalog import lineup
from deep_researcher.engines.protocol import Engine
from deep_researcher.engines.searcher import cause_of
from deep_researcher.errors import ResearchError
from deep_researcher.llm import providers
from deep_researcher.llm.chat import Chat
from deep_researcher.llm.model import is_roomy
from deep_researcher.network import client_for
from deep_researcher.reading.cache import store_for
from deep_researcher.settings import Settings

Status = Literal["ok", "configured", "failed"]
Finding = tuple[Status, str]


class Part(TypedDict):
    status: Status
    detail: str


async def model(settings: Settings, thorough: bool) -> Finding:
    if (settings.llm_provider or await providers.default_provider(settings)) == "embedded":
        from deep_researcher.llm import embedded

        if not await asyncio.to_thread(embedded.ready, settings.local_llm):
            return "failed", "No model is at hand. Get one with `deep-researcher models pull`."
    found = await providers.choose(settings, None, False, lambda _: None, lambda _: None)
    if thorough:
        await Chat(settings, found, None, lambda _: None).ask(lambda _: "Reply with OK.", 5)
    writes = "it writes whole reports" if is_roomy(found) else "code lays out the reports"
    detail = f"{found['name']} ({found['provider']}); with {found['window']:,} tokens, {writes}"
    return "configured" if providers.is_cloud(
        settings, found["provider"]
    ) and not thorough else "ok", detail


async def engine(name: str, search: Engine, settings: Settings, thorough: bool) -> Finding:
    if name == "docs":
        if not await asyncio.to_thread(settings.docs_path.exists):  # type: ignore[union-attr]
            return "failed", f"There is no file or folder {settings.docs_path}. Check DOCS_PATH."
    elif thorough or name.startswith("mcp"):
        await search("water", settings)
    elif name == "searxng":  # without a query, so that the public engines behind it are spared
        url = f"{str(settings.searxng_url).removesuffix('/search')}/search"
        async with client_for(url) as client:
            status = (await client.get(url, params={"q": "", "format": "json"})).status_code
        if status not in (200, 400):
            return "failed", f"It answered {status}. Check SEARXNG_URL, and json in search.formats."
    else:
        return "configured", "`deep-researcher doctor` tries it"
    return "ok", "it answers" if name != "docs" else str(settings.docs_path)


def cache(settings: Settings) -> Finding:
    try:
        (store := store_for(settings)).put("health", b"", 1)
    except Exception as error:
        fix = "Check REDIS_URL" if settings.redis_url else "`deep-researcher cache clear` resets it"
        return "failed", f"{error}. {fix}."
    return "ok", str(store)


def data(settings: Settings) -> Finding:
    try:
        settings.data_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryFile(dir=settings.data_folder, buffering=0) as file:
            file.write(b"test")
    except OSError as error:
        return "failed", f"{settings.data_folder}: {error.strerror}. Set DEEP_RESEARCHER_HOME."
    return "ok", str(settings.data_folder)


async def attempt(name: str, check: Callable[[], Awaitable[Finding]], seconds: float) -> Part:
    try:
        status, detail = await asyncio.wait_for(check(), seconds)
    except TimeoutError:
        slow = name.startswith("mcp") and seconds < 10  # it may take longer than that to start
        status = "configured" if slow else "failed"
        detail = f"No answer within {seconds:g} s. Check that it is running and can be reached."
    except Exception as error:
        cause = str(error) if isinstance(error, ResearchError) else cause_of(error)
        status, detail = "failed", f"{cause[:1].upper()}{cause[1:].rstrip('.')}."
    return Part(status=status, detail=detail)


async def parts(settings: Settings, thorough: bool = False) -> dict[str, Part]:
    """Only a thorough check asks the model to write, and sends anything to a public service."""
    checks: dict[str, Callable[[], Awaitable[Finding]]] = {
        "model": partial(model, settings, thorough)
    }
    wrong = {}
    try:
        engines = lineup(settings, "", ())
        for name, search in (engines.engines | engines.spares).items():
            checks[name] = partial(engine, name, search, settings, thorough)
    except ResearchError as error:
        wrong["search"] = Part(status="failed", detail=str(error))
    checks["cache"] = partial(asyncio.to_thread, cache, settings)
    checks["data"] = partial(asyncio.to_thread, data, settings)
    seconds = 180 if thorough else 1.5
    found = await asyncio.gather(*(attempt(*check, seconds) for check in checks.items()))
    return dict(zip(checks, found, strict=True)) | wrong
