"""The graph. Only wiring: each node's work is in `nodes`."""

from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from deep_researcher.nodes.confidence_router import confidence_router, next_node
from deep_researcher.nodes.finalize_summary import finalize_summary
from deep_researcher.nodes.generate_query import generate_query
from deep_researcher.nodes.reflect_on_gaps import reflect_on_gaps
from deep_researcher.nodes.run import Setup
from deep_researcher.nodes.summarize import summarize
from deep_researcher.nodes.web_research import web_research
from deep_researcher.nodes.wrapper import node
from deep_researcher.settings import RunSettings
from deep_researcher.state import Input, Output, State

Graph = CompiledStateGraph[State, Any, Input, Output]


def wire(setup: Setup, checkpointer: Checkpointer = None) -> Graph:
    builder = StateGraph(State, RunSettings, input_schema=Input, output_schema=Output)
    for step in (
        generate_query,
        web_research,
        summarize,
        reflect_on_gaps,
        confidence_router,
        finalize_summary,
    ):
        builder.add_node(step.__name__, node(step, setup))

    builder.add_edge(START, "generate_query")
    builder.add_edge("generate_query", "web_research")
    builder.add_edge("web_research", "summarize")
    builder.add_edge("summarize", "reflect_on_gaps")
    builder.add_edge("reflect_on_gaps", "confidence_router")
    builder.add_conditional_edges(
        "confidence_router", next_node, ["web_research", "finalize_summary"]
    )
    builder.set_finish_point("finalize_summary")
    return builder.compile(checkpointer, name="deep_researcher")


graph = wire(Setup())
