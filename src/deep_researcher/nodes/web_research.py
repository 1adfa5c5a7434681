"""Search, read, and choose each sub-question's best passages. No chat model is involved."""

import asyncio
import sqlite3
from contextlib import aclosing
from copy import deepcopy
from itertools import groupby
from operator import itemgetter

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
    Source,
    cited_by,
    in_context,
)
from deep_researcher.evidence.passages import by_row
from deep_researcher.evidence.ranking import (
    best_first,
    broadest_first,
    central,
    on_the_subject,
    scored,
    tour,
    without_namesakes,
)
from deep_researcher.evidence.words import holds
from deep_researcher.nodes.collector import Collector
from deep_researcher.nodes.review import reviewed
from deep_researcher.nodes.run import Run
from deep_researcher.state import Loop, State, Update

PAGES, LEAD_PAGES = 10, 3  # read for one query
SHORTLIST = {True: 20, False: 30}  # passages that the ranking model sees, for narrow and broad
KEPT = 8
FLOOR = -6.0  # log-odds below which a passage is not worth keeping, where there are many
NEWEST = 6.0


def worth_reading(hits: list[Hit], query: Query, run: Run) -> list[Hit]:
    if lead := query.get("lead"):
        titled = [hit for hit in hits if is_about(lead["name"], hit["work"]["title"])]
        others = [hit for hit in hits if hit not in titled]
        return (titled + others)[:LEAD_PAGES]
    return hits if hits and "page" in hits[0] else hits[: max(PAGES, run.settings.min_sources or 0)]


def preference(passage: Passage, sources: dict[str, Source], newest: str) -> float:
    """Reliable sources, such as the makers' own, come first, and for "the latest" the newest."""
    source = sources[passage["url"]]
    return 5 * (source["reliability"] - 0.6) + NEWEST * (source.get("published") == newest)


def choose(
    question: Question, query: Query, passages: list[Passage], sources: dict[str, Source], run: Run
) -> list[Passage]:
    lead, wordings = query.get("lead"), question["wordings"]
    if question["narrow"] and not run.roomy:
        passages = [row for passage in passages for row in by_row(passage)]
    had = {(p["url"], p["text"]) for p in question["passages"] if p.get("lead") == lead}
    fresh = [p for p in passages if (p["url"], p["text"]) not in had]
    if topic.asks_for_summary(run.state["brief"]["question"]):
        documents = [[*own] for _, own in groupby(fresh, itemgetter("url"))]
        ranked = [passage for own in documents for passage in central(own)]
        return broadest_first(ranked, set())[: max(KEPT * run.scale, 2 * len(documents))]
    if lead:
        elsewhere = [p for p in fresh if p["text"] not in lead["context"]]
        about = [
            p
            for p in elsewhere
            if is_about(lead["name"], p["title"]) or holds(p["text"], lead["name"])
        ]
        return [
            p | {"lead": lead} for p in scored([lead["rest"]], about, run.helpers.rank, LEAD_PAGES)
        ]
    if question["narrow"]:
        fresh = without_namesakes(wordings[-1], fresh)
    else:  # a heading ranks high, and says nothing
        fresh = [p for p in fresh if p["text"] not in p["heading"]] or fresh
        fresh = on_the_subject(run.state["questions"][0]["wordings"][-1], fresh)
    size = 1 if question["narrow"] and not run.roomy else run.scale
    most = SHORTLIST[question["narrow"]] * min(size, 3)
    ranked = scored(wordings, fresh, run.helpers.rank, most)
    ranked = [passage for passage in ranked if passage["score"] > FLOOR or len(fresh) <= KEPT]
    dates = [
        sources[p["url"]].get("published", "")
        for p in ranked
        if p["score"] > ranked[0]["score"] - NEWEST
    ]
    newest = max(dates, default="") if topic.asks_for_latest(question["text"]) else ""
    for passage in ranked:
        passage["score"] += preference(passage, sources, newest)
    if least := run.settings.min_sources:
        return broadest_first(ranked, cited_by(question["findings"]))[: max(KEPT * size, least)]
    kept, whole = best_first(ranked)[: KEPT * size], run.state["questions"][0]["wordings"][-1]
    for passage in () if run.roomy or question["narrow"] else kept:
        # A small model's sub-questions are vague, and "best practices" would find anything.
        if (on_topic := run.helpers.rank(whole, in_context(passage))) is not None:
            passage["score"] = min(passage["score"], round((passage["score"] + on_topic) / 2, 2))
    return kept


def add_sections(questions: list[Question], read: list[Passage], run: Run) -> None:
    whole, chosen = questions[0], [p for question in questions for p in question["passages"]]
    sections = tour(whole["wordings"][-1], chosen, read, run.helpers.rank)[: 2 * KEPT * run.scale]
    whole["passages"] = list(
        {p["url"] + p["text"]: p for p in whole["passages"] + sections}.values()
    )


async def update_index(run: Run) -> None:
    try:
        await asyncio.to_thread(docs.update, run.settings, run.say, run.warn)
    except (sqlite3.Error, OSError) as error:
        raise ResearchError(
            f"Cannot use the index {docs.index_path(run.settings)}: {error}. "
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
