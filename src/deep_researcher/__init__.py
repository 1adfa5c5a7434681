"""A research assistant that ties every sentence to a quote from a source that it read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deep_researcher.errors import ResearchError

if TYPE_CHECKING:
    from deep_researcher.library import Report, aresearch, as_tool, build_graph, research
    from deep_researcher.workflow import graph

__all__ = ["Report", "ResearchError", "aresearch", "as_tool", "build_graph", "graph", "research"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command's help does not wait for LangGraph."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"{__name__}.{'workflow' if name == 'graph' else 'library'}"), name
    )
