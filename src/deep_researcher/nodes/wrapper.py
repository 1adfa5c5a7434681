"""Make an async step into a LangGraph node that has a sync form too."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from functools import cache
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.runtime import get_runtime

from deep_researcher import tracing
from deep_researcher.nodes import start
from deep_researcher.nodes.run import Run, Setup
from deep_researcher.settings import RunSettings
from deep_researcher.state import State, Update

Step = Callable[[State, Run], Awaitable[Update]]
T = TypeVar("T")


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="deep-researcher", daemon=True).start()
    return loop


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Unlike `asyncio.run`, this also works where a loop is running, as in a notebook."""
    future = asyncio.run_coroutine_threadsafe(work, background_loop())
    try:
        return future.result()
    finally:
        future.cancel()


def chosen_settings(config: RunnableConfig, context: object) -> dict[str, Any]:
    """The context may be a parent graph's, of any type. Operator's settings are never taken."""
    if isinstance(context, RunSettings):
        context = context.model_dump(exclude_unset=True)
    own = context if isinstance(context, Mapping) else getattr(context, "__dict__", {})
    given = {**config.get("configurable", {}), **own}
    return {name: given[name] for name in RunSettings.model_fields if name in given}


def node(step: Step, setup: Setup) -> RunnableLambda[State, Update]:
    first, last = step.__name__ == "generate_query", step.__name__ == "finalize_summary"

    async def work(state: State, config: RunnableConfig) -> Update:
        runtime: Any = get_runtime()
        write, over_api = runtime.stream_writer, bool(runtime.server_info)
        if first:
            chosen = chosen_settings(config, runtime.context)
            settings = await asyncio.to_thread(start.settle, setup, chosen, over_api)
            state = await start.first_state(state.get("research_topic"), setup, settings, write)
        else:
            settings = await asyncio.to_thread(start.recall, setup, state, over_api)
        await asyncio.to_thread(tracing.start)
        run, topic = Run(setup, settings, state, write), state["research_topic"]
        with (
            tracing.within_run((state["started"], topic), topic, last) as whole,
            tracing.span(step.__name__),
        ):
            changes = await step(state, run)
            update: Update = (dict(state) if first else {}) | run.update() | changes
            whole.set_attributes(update["usage"] | {"stop_reason": update["stop_reason"] or ""})
        return update

    def blocking(state: State, config: RunnableConfig) -> Update:
        return wait_for(work(state, config))

    return RunnableLambda(blocking, work, name=step.__name__)
