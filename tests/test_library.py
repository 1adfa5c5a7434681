import asyncio
import json
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.language_models.fake_chat_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.retrievers import BaseRetriever
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from samples import FACT, QUESTION
from typing_extensions import TypedDict

from deep_researcher import ResearchError, aresearch, as_tool, build_graph, graph, research
from deep_researcher.state import Output

INPUT = {"research_topic": QUESTION}


def test_the_graph_sync_and_async(lighthouse):
    states = [graph.invoke(INPUT), asyncio.run(graph.ainvoke(INPUT))]
    assert [state["answer"] for state in states] == [FACT, FACT]
    assert set(json.loads(json.dumps(states[0]))) == set(Output.__annotations__)


def test_streaming_names_the_six_nodes(lighthouse):
    async def collect():
        return [name async for update in graph.astream(INPUT) for name in update]

    nodes = (
        "generate_query web_research summarize reflect_on_gaps confidence_router finalize_summary"
    )
    assert [name for update in graph.stream(INPUT) for name in update] == nodes.split()
    assert asyncio.run(collect()) == nodes.split()


def test_inside_a_running_event_loop(lighthouse):
    async def notebook():
        return research(QUESTION).answer, graph.invoke(INPUT)["answer"]

    assert asyncio.run(notebook()) == (FACT, FACT)


def test_context_and_configurable_are_alike_and_take_no_operators_setting(web, lighthouse):
    chosen = {"research_language": "de", "searxng_url": "http://127.0.0.1:9"}
    for state in graph.invoke(INPUT, context=chosen), graph.invoke(INPUT, {"configurable": chosen}):
        assert "## Quellen" in state["running_summary"]


def test_as_a_node_of_a_parent_with_its_own_context(lighthouse):
    class Parent(TypedDict):
        research_topic: str
        answer: str

    @dataclass
    class Context:
        user: str

    parent = StateGraph(Parent, Context).add_node("research", graph).set_entry_point("research")
    assert parent.compile().invoke(INPUT, context=Context("me"))["answer"] == FACT


def test_as_an_agents_tool(lighthouse):
    class Agent(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    call = {"name": "deep_research", "args": {"topic": QUESTION}, "id": "1"}
    agent = create_agent(
        Agent(messages=iter([AIMessage("", tool_calls=[call]), "ok"])), [as_tool()]
    )
    message = agent.invoke({"messages": "Go"})["messages"][2]
    assert message.content.startswith(FACT)
    assert f"[1] {lighthouse}" in message.content
    assert message.artifact["answer"] == FACT


def test_twenty_runs_at_once_do_not_mix(model):
    def run(n):
        engines = [lambda query: FACT.replace("47", f"{n}00")]
        return aresearch(QUESTION, engines=engines, local_llm=f"model-{n}")

    async def together():
        return await asyncio.gather(*map(run, range(1, 21)))

    for n, report in enumerate(asyncio.run(together()), 1):
        assert f" {n}00 metres" in report.answer
        assert (report.usage["model"], len(report.sources_gathered)) == (f"ollama:model-{n}", 1)


def test_any_chat_model_and_any_retriever():
    class Notes(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document(FACT, metadata={"source": "notes/velmar"})]

    own = build_graph(model=FakeListChatModel(responses=[FACT]), engines=[Notes()])
    state = own.invoke(INPUT)
    assert (state["answer"], state["sources_gathered"][0]["url"]) == (FACT, "notes/velmar")


def test_a_checkpointed_run_resumes_with_its_settings_and_stores_no_key(web, model, lighthouse):
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    own = build_graph({"brave_api_key": "hush-hush"}, checkpointer=saver)
    model.script = lambda prompt: model.routes["/missing"]
    with pytest.raises(ResearchError):
        own.invoke(INPUT, thread, context={"research_language": "de", "fresh": True})
    model.script = FACT
    assert "## Quellen" in own.invoke(None, thread)["running_summary"]
    assert len(web.queries) == 1
    assert "hush" not in repr(list(saver.list(thread)))


@pytest.mark.parametrize(
    ("topic", "settings", "message"),
    [
        (" ", {}, "empty"),
        ("x" * 2001, {}, "limit is 2,000"),
        ("x", {"loops": 2}, "no setting 'loops'"),
    ],
)
def test_bad_input_is_a_research_error(topic, settings, message):
    with pytest.raises(ResearchError, match=message):
        research(topic, **settings)
