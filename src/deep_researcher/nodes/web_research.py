"""Search, read, and choose each sub-question's best passages. No chat model is involved."""

import asyncio
import sqlite3
from contextlib import aclosing
from copy import deepcopy

from deep_researcher.engines import docs
from deep_researcher.engines.protocol import Hit, web_hit
from deep_researcher.engines.searcher import Searcher
from deep_researcher.errors import ResearchError, SearchError, SettingsError
from deep_researcher.evidence import topic
from deep_researcher.evidence.leads import is_about
from deep_researcher.evidence.ledger import (
    Page,
    Passage,
    Query,
    Question,
)
from deep_researcher.nodes.choosing import add_sections, choose
from deep_researcher.nodes.collector import Collector
from deep_researcher.nodes.review import reviewed
from deep_researcher.nodes.run import Run
from deep_researcher.reading import index
from deep_researcher.state import Loop, State, Update

PAGES, LEAD_PAGES = 10, 3  # read for one query


def worth_reading(hits: list[Hit], query: Query, run: Run) -> list[Hit]:
    if lead := query.get("lead"):
        titled = [hit for hit in hits if is_about(lead["name"], hit["work"]["title"])]
        others = [hit for hit in hits if hit not in titled]
        return (titled + others)[:LEAD_PAGES]
    return hits if hits and "page" in hits[0] else hits[: max(PAGES, run.settings.min_sources or 0)]


async def update_index(run: Run) -> None:
    try:
        await asyncio.to_thread(index.update, run.settings, run.say, run.warn)
    except (sqlite3.Error, OSError) as error:
        raise ResearchError(
            f"Cannot use the index {index.index_path(run.settings)}: {error}. "
            "Check the disk and DEEP_RESEARCHER_HOME, or run `deep-researcher cache clear`."
        ) from error


async def web_research(state: State, run: Run) -> Update:
    questions, loop = deepcopy(state["questions"]), state["research_loop_count"] + 1
    if loop == 1 and run.settings.review_plan:
        state["brief"], questions = reviewed(state["brief"], questions, run)
    engines = run.setup.lineup(run.settings, state["research_topic"])
    searcher = Searcher(engines, run.settings, run.cache, run.warn, dict(state["refused"]))
    addresses = topic.addresses(state["research_topic"])[:10] if loop == 1 else []
    if "docs" in engines.engines and loop == 1:
        await update_index(run)
    if not (addresses or "docs" in engines.engines or run.setup.known) and topic.asks_for_summary(
        state["brief"]["question"]
    ):
        raise SettingsError(
            "The topic names no subject. Add one, or a URL, or give a file with --docs."
        )
    searches = [(question, query) for question in questions for query in question["queries"]]
    pages: list[list[Page]] = [[] for _ in searches]

    async def find(question: Question, query: Query, found: list[Page]) -> None:
        hits = [web_hit(url, url, "") for url in addresses]
        if query["text"]:
            run.say(query["text"], "search", loop=loop)
            hits += worth_reading(
                await searcher.search(query["text"], question["kinds"]), query, run
            )
        elif not hits:
            hits = await engines.engines["known" if run.setup.known else "docs"]("", run.settings)
            if len(hits) == docs.SUMMARISED and not run.setup.known:
                run.warn(f"A summary covers at most {len(hits)} files, the first by name.")
        tasks = [asyncio.ensure_future(collector.read(hit)) for hit in hits]
        try:
            await asyncio.gather(*tasks)
        finally:  # when time is up, the pages that did arrive still count
            found += filter(
                None, (task.result() for task in tasks if task.done() and not task.cancelled())
            )

    async with aclosing(Collector(run)) as collector:
        try:
            async with asyncio.timeout(run.seconds_left):
                await asyncio.gather(
                    *(find(*search, found) for search, found in zip(searches, pages, strict=True))
                )
        except TimeoutError:
            run.stop_reason = "deadline"
    if not (searcher.worked or any(pages) or run.cut_short):
        causes = dict.fromkeys(searcher.failures or run.warnings[-1:])
        run.fail(SearchError(" ".join(causes)))
        return {}  # the queries are still to be searched when the run is resumed

    # Entered in the order of the searches, not of arrival, so that a run can be repeated.
    pools: dict[tuple[int, str], tuple[Question, Query, dict[tuple[str, str], Passage]]] = {}
    for (question, query), found in zip(searches, pages, strict=True):
        name = query["lead"]["name"] if "lead" in query else ""
        pool = pools.setdefault((id(question), name), (question, query, {}))[2]
        pool.update(((p["url"], p["text"]), p) for page in found for p in collector.enter(page))
        question["queries"] = []
        question["followed"] += [name] if name else []
    for question, query, pool in pools.values():
        question["passages"] += await asyncio.to_thread(
            choose, question, query, list(pool.values()), collector.sources, run
        )
    if loop == 1 and not (questions[0]["narrow"] or topic.outline(state["brief"]["wishes"])):
        everything = [passage for _, _, pool in pools.values() for passage in pool.values()]
        await asyncio.to_thread(add_sections, questions, everything, run)

    queries = [query["text"] for _, query in searches if query["text"]]
    read = [url for url in collector.sources if url not in state["sources"]]
    return {
        "brief": state["brief"],
        "questions": questions,
        "sources": collector.sources,
        "searched": state["searched"] + queries,
        "refused": searcher.refused,
        "research_loop_count": loop,
        "trail": [
            *state["trail"],
            Loop(loop=loop, queries=queries, read=read, confidence=0, reason=""),
        ],
    }
