"""The caller's own engine: a function, or a LangChain retriever."""

import hashlib
from collections.abc import Callable
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableLambda

from deep_researcher.engines.protocol import Engine, Hit, describe, plain
from deep_researcher.settings import Settings

OwnEngine = Callable[[str], Any] | Runnable[str, Any]


def name_of(engine: OwnEngine) -> str:
    return str(getattr(engine, "name", None) or getattr(engine, "__name__", type(engine).__name__))


def hit_from(result: Any, name: str) -> Hit:
    if isinstance(result, Document):
        result = result.metadata | {"content": result.page_content}
    elif isinstance(result, str):
        is_address = result.startswith(("http://", "https://")) and not result.split()[1:]
        result = {"url" if is_address else "content": result}

    def first(*keys: str) -> str:
        return str(next(filter(None, map(result.get, keys)), ""))

    url, text = first("url", "href", "link", "source"), first("content", "text")
    unnamed = (
        f"{name}:{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}" if text else ""
    )
    kind = "web" if url.startswith(("http://", "https://")) else "tool"
    work = describe(
        url or unnamed, first("title") or url or name, kind, published=first("published", "date")
    )
    hit = Hit(
        work=work,
        snippet=plain(first("snippet", "description", "body")),
        fetch=url if kind == "web" else "",
    )
    if text:
        hit["text"] = text
    return hit


def hits_from(results: Any, name: str) -> list[Hit]:
    if isinstance(results, dict):
        results = results.get("results", results.get("result", [results]))
    if isinstance(results, str | Document | dict):
        results = [results]
    hits: dict[str, Hit] = {}
    for hit in (hit_from(result, name) for result in results or []):
        # A retriever returns several pieces of one document.
        same = hits.setdefault(hit["work"]["url"], hit)
        if same is not hit and "text" in hit:
            same["text"] = f"{same.get('text', '')}\n\n{hit['text']}"
    return list(hits.values())


def adapt(engine: OwnEngine) -> Engine:
    runnable = engine if isinstance(engine, Runnable) else RunnableLambda(engine)

    async def search(query: str, settings: Settings) -> list[Hit]:
        return hits_from(await runnable.ainvoke(query), name_of(engine))

    return search
