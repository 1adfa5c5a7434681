"""The graph as functions, and as an agent's tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.types import Checkpointer

from deep_researcher.engines.own import OwnEngine
from deep_researcher.errors import ResearchError, SettingsError
from deep_researcher.nodes.run import Setup
from deep_researcher.nodes.wrapper import wait_for
from deep_researcher.state import Claim, GatheredSource, Loop, StopReason, Usage
from deep_researcher.workflow import Graph, wire

TOOL_CLAIMS = 8


@dataclass(frozen=True, kw_only=True)
class Report:
    """The final state, with its keys as attributes. As a string, the markdown report."""

    research_topic: str
    answer: str
    running_summary: str
    claims: list[Claim]
    sources_gathered: list[GatheredSource]
    gaps: list[str]
    confidence: float
    research_loop_count: int
    stop_reason: StopReason
    trail: list[Loop]
    warnings: list[str]
    usage: Usage

    def __str__(self) -> str:
        return self.running_summary

    _repr_markdown_ = __str__


def build_graph(
    settings: Mapping[str, Any] | None = None,
    model: BaseChatModel | None = None,
    engines: Sequence[OwnEngine] | None = None,
    checkpointer: Checkpointer = None,
) -> Graph:
    """A graph with its own settings, LangChain chat model, and search functions or retrievers."""
    return wire(Setup(dict(settings or {}), model, tuple(engines or ())), checkpointer)


async def aresearch(
    topic: str,
    *,
    model: BaseChatModel | None = None,
    engines: Sequence[OwnEngine] | None = None,
    **settings: Any,
) -> Report:
    """Research a topic. Any setting can be given by its name in lower case."""
    if settings.get("review_plan"):
        raise SettingsError("review_plan needs a graph that can pause: build_graph(checkpointer=).")
    graph = build_graph(settings | {"review_plan": False}, model, engines)
    state = await graph.ainvoke({"research_topic": topic})
    return Report(**{field.name: state[field.name] for field in fields(Report)})


def research(
    topic: str,
    *,
    model: BaseChatModel | None = None,
    engines: Sequence[OwnEngine] | None = None,
    **settings: Any,
) -> Report:
    """Like `aresearch`, but waits for the report."""
    return wait_for(aresearch(topic, model=model, engines=engines, **settings))


def in_short(report: Report) -> str:
    lines, numbers = [report.answer or "The sources that were read give no answer."], set()
    for claim in report.claims[:TOOL_CLAIMS]:
        cited = sorted({citation["source_id"] for citation in claim["citations"]})
        numbers.update(cited)
        lines.append(f"- {claim['text']} ({claim['status']}) {''.join(f'[{n}]' for n in cited)}")
    lines.append(f"Confidence: {report.confidence:g}/10")
    lines += [f"[{s['id']}] {s['url']}" for s in report.sources_gathered if s["id"] in numbers]
    return "\n".join(lines)


def as_tool(
    *,
    model: BaseChatModel | None = None,
    engines: Sequence[OwnEngine] | None = None,
    **settings: Any,
) -> BaseTool:
    """A tool that gives an agent a short cited answer, with the whole state as its artifact."""

    async def deep_research(topic: str) -> tuple[str, dict[str, Any]]:
        try:
            report = await aresearch(topic, model=model, engines=engines, **settings)
        except ResearchError as error:
            raise ToolException(str(error)) from error
        return in_short(report), vars(report)

    def blocking(topic: str) -> tuple[str, dict[str, Any]]:
        return wait_for(deep_research(topic))

    return StructuredTool.from_function(
        blocking,
        deep_research,
        name="deep_research",
        description="Research a topic in depth. Returns an answer with checked citations.",
        response_format="content_and_artifact",
        handle_tool_error=True,
    )
