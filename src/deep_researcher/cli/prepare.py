"""What the commands do before they use a model."""

import asyncio
import os
import sys
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any, TypeVar

from deep_researcher import environment
from deep_researcher.cli.main import CLEAN_UP
from deep_researcher.settings import Settings

T = TypeVar("T")


def settled(checkout: Path | None, given: Mapping[str, Any]) -> Settings:
    folder = checkout or Path()
    settings = environment.load(folder, given)
    for name, value in environment.variables(folder).items():  # such as proxies, for libraries
        os.environ.setdefault(name, value)
    if flush_traces not in CLEAN_UP:
        CLEAN_UP.append(flush_traces)
    return settings


def flush_traces() -> None:
    """A command leaves without running the libraries' own exit handlers."""
    if trace := sys.modules.get("opentelemetry.trace"):
        getattr(trace.get_tracer_provider(), "force_flush", bool)()
    if tracers := sys.modules.get("langchain_core.tracers.langchain"):
        getattr(tracers, "wait_for_all_tracers", bool)()


def start_server(settings: Settings) -> None:
    if settings.llm_provider == "ramalama":
        from deep_researcher.cli import ramalama

        ramalama.ensure(settings)


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run` would end by waiting for threads, such as one that reads a stalled page."""
    return asyncio.new_event_loop().run_until_complete(work)
