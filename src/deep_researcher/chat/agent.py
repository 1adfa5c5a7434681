"""A model that calls tools decides for itself when to search."""

import asyncio
from datetime import date
from typing import Any

from deep_researcher.chat.clock import time_in
from deep_researcher.chat.conversation import Turn
from deep_researcher.chat.exchange import Exchange
from deep_researcher.evidence.checker import TAG
from deep_researcher.evidence.ledger import Part, Passage, without_repeats
from deep_researcher.evidence.ranking import in_turn, scored
from deep_researcher.evidence.words import count_tokens
from deep_researcher.nodes.generate_query import strings
from deep_researcher.nodes.notes import RULES, write
from deep_researcher.report import layout, markdown
from deep_researcher.runs.job import result_of
from deep_researcher.runs.saved import Result

PROMPT = """\
Today is {today}. You are a research assistant, in a conversation. Reply to the user's last \
message, in its language. For any matter of fact, use the passages below, or else search: \
several searches at once if they help, each naming its subject in full. Small talk needs neither.

When you write from passages: {rules}

{history}"""
CLOSING = "{done}\n\nThe user's last message: {message}"
ROUNDS, SEARCHES = 5, 4
RELEVANT = -4.0  # log-odds of a passage


def tool(name: str, description: str, argument: str) -> dict[str, Any]:
    schema = {
        "type": "object",
        "properties": {argument: {"type": "string"}},
        "required": [argument],
    }
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": schema},
    }


TOOLS = [
    tool("search", "Search for facts, and read what is found.", "query"),
    tool("current_time", "The time and date in a time zone such as Asia/Tokyo.", "timezone"),
    tool(
        "research", "Write a full report, which takes minutes. Only if one is asked for.", "topic"
    ),
]


def called(exchange: Exchange, name: str) -> list[str]:
    calls = (call for call in exchange.run.chat.calls if call["name"] == name)
    return [text for call in calls for text in strings(list(call["args"].values()))[:1] or [""]]


def written(exchange: Exchange, parts: list[Part], passages: list[Passage]) -> Result:
    run = exchange.run
    state: Any = run.state | markdown.render(run.state, parts, run.settings.citation_style)
    state["answer"] = layout.direct_answer(
        [p for p in parts if not isinstance(p["pieces"][0], str)]
    )
    return result_of(state) | {"passages": passages}


async def converse(exchange: Exchange) -> Turn:
    """Each round's prompt stands alone, so it fits the window and suits any provider."""
    run, message, conversation = exchange.run, exchange.message, exchange.conversation
    known, run.state["sources"] = conversation.evidence()
    about = [message, *(turn["asked"] for turn in conversation.recent[-1:])]
    passages = await asyncio.to_thread(scored, about, known, run.helpers.rank, 10)
    passages = [passage for passage in passages if passage["score"] > RELEVANT][: 4 * run.scale]
    history = conversation.history(run.chat.budget(800) // 4 - count_tokens(message) // 2)
    before = PROMPT.format(today=date.today(), rules=RULES, history=history).strip()
    searched: list[str] = []
    times: list[str] = []
    for left in reversed(range(ROUNDS + 1)):
        run.chat.tools, run.chat.calls = TOOLS if left else [], []
        done = "\n".join([*(f"Searched already: {query}" for query in searched), *times])
        after = CLOSING.format(done=done, message=message).strip()
        parts, draft = await write(before, passages, after, 800, run)
        if topics := list(filter(None, called(exchange, "research"))):
            return await exchange.research(topics[0])
        queries = [q for q in dict.fromkeys(called(exchange, "search")) if q and q not in searched]
        zones = called(exchange, "current_time")
        times += [time for time in map(time_in, zones) if time not in times]
        if not (left and (queries or zones)):
            break
        if queries:
            searched += queries[:SEARCHES]
            found = await exchange.search(queries[:SEARCHES])
            passages = without_repeats(in_turn(found) + passages)
    run.chat.tools = []
    sourced = searched or TAG.search(draft.text)
    if draft.kept and (sourced or not draft.dropped):
        parts = [layout.paragraph(time) for time in times] + parts
        return exchange.cited(message, written(exchange, parts, passages))
    if searched and passages:  # the sources' own words stand in
        result = await exchange.through_graph(searched[0], (passages, run.state["sources"]))
        return exchange.cited(searched[0], result)
    if sourced or not (draft.text or times):
        return await exchange.look_up(searched[0] if searched else message)
    return exchange.unsourced(draft.text or " ".join(times))
