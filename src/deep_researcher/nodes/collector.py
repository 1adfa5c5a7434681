"""Read what a search found, each work once, and enter it in the ledger."""

import asyncio
from datetime import date

from deep_researcher.engines.protocol import Hit
from deep_researcher.engines.searcher import is_wanted
from deep_researcher.errors import UnreadableError
from deep_researcher.evidence.copies import is_copy, page_from, same_work, voice_of
from deep_researcher.evidence.ledger import Page, Passage, Source, Work
from deep_researcher.evidence.passages import Block, Document
from deep_researcher.evidence.reliability import reliability
from deep_researcher.network import without_login
from deep_researcher.nodes.run import Run
from deep_researcher.reading.fetch import Fetcher
from deep_researcher.reading.text import read_markdown
from deep_researcher.tracing import span


class Collector:
    def __init__(self, run: Run) -> None:
        self.run, self.sources = run, dict(run.state["sources"])
        self.fetcher = Fetcher(run.settings.allowed_hosts, run.cache)
        self.reading: dict[str, asyncio.Task[Page | None]] = {}

    async def aclose(self) -> None:
        for task in self.reading.values():
            task.cancel()
        await self.fetcher.aclose()

    async def read(self, hit: Hit) -> Page | None:
        if "page" in hit:
            return hit["page"]
        if "text" in hit:  # a retriever gives other pieces of one document for each query
            return await self.page_of(hit)
        if (url := hit["work"]["url"]) not in self.reading:
            self.reading[url] = asyncio.create_task(self.page_of(hit))
        return await self.reading[url]

    async def fetch(self, url: str) -> Page:
        async def download() -> Page:
            with span("fetch", url=without_login(url)):
                return await asyncio.to_thread(page_from, await self.fetcher.read(url))

        return await self.run.cache.through("page", [url, self.fetcher.allowed_hosts], download)

    async def page_of(self, hit: Hit) -> Page | None:
        work = hit["work"]
        if work.get("retracted"):
            return page_from(Document(work, [Block(work["title"])]))
        if "text" in hit:
            document = await asyncio.to_thread(
                read_markdown, hit["text"], work["url"], work["title"]
            )
            return await asyncio.to_thread(page_from, Document(work, document.blocks))
        try:
            if hit["fetch"]:
                page = await self.fetch(hit["fetch"])
                wanted = [is_wanted(one, self.run.settings) for one in (work, page["work"])]
                if work["kind"] == "web" and wanted == [True, False]:  # it was a redirect
                    return None
                # An engine knows more about a paper than its file does, and less about a page.
                known = page["work"] | work if work["kind"] == "paper" else work | page["work"]
                return page | {"work": known}
        except UnreadableError as error:
            self.run.warn(f"Skipped {without_login(hit['fetch'])}: {error}.")
        part: Work = work | {"read": "abstract" if work["kind"] == "paper" else "snippet"}
        return page_from(Document(part, [Block(hit["snippet"])])) if hit["snippet"] else None

    def enter(self, page: Page) -> list[Passage]:
        """The passages that may serve as evidence, under the address of the work's first copy."""
        work, settings = page["work"], self.run.settings
        if not is_wanted(work, settings.model_copy(update={"sites": None})):
            return []
        copies = (source for source in self.sources.values() if is_copy(page, source))
        source = self.sources.get(work["url"]) or next(copies, None) or self.add(page)
        if work.get("retracted") and not source.get("retracted"):
            worth, reason = reliability(work, "")
            source = source | {
                "retracted": True,
                "reliability": worth,
                "reliability_reason": reason,
            }
            self.sources[source["url"]] = source
        if source.get("retracted"):
            self.run.warn(f"“{source['title']}” was retracted, so it supports nothing here.")
            return []
        if source["url"] != work["url"] and not same_work(work, source):
            return []  # its wording may differ a little, and a quote must be verbatim
        return [
            passage | {"url": source["url"], "title": source["title"]}
            for passage in page["passages"]
        ]

    def add(self, page: Page) -> Source:
        work, settings = page["work"], self.run.settings
        worth, reason = reliability(work, self.run.state["brief"]["question"])
        by_document = bool(settings.sites or settings.docs_path or settings.fetch_allow_hosts)
        source: Source = {
            **work,
            "reliability": worth,
            "reliability_reason": reason,
            "voice": voice_of(page, list(self.sources.values()), by_document),
            "sketch": page["sketch"],
            "figures": page["figures"],
        }
        if work["kind"] == "web":
            source.setdefault("accessed", date.today().isoformat())
        self.sources[work["url"]] = source
        self.run.say(work["title"], "read", url=work["url"])
        for loss in page["losses"]:
            self.run.warn(f"Read only part of {work['url']}: {loss}.")
        return source
