"""Take a saved run from wherever it stands to its report, or to its next pause."""

import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

import aiosqlite
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command

from deep_researcher.errors import ConflictError, describe
from deep_researcher.evidence.ledger import without_repeats
from deep_researcher.nodes.run import Setup
from deep_researcher.runs import storage
from deep_researcher.runs.saved import Result, SavedRun
from deep_researcher.state import Output, State
from deep_researcher.workflow import Graph, wire

Show = Callable[[dict[str, Any]], None]
THREAD: RunnableConfig = {"configurable": {"thread_id": "run"}}
DEEPER = {"research_depth": "deep", "min_confidence": 10, "max_seconds": None}
PRUNE = """
delete from checkpoints where checkpoint_id < (select max(checkpoint_id) from checkpoints);
delete from writes where checkpoint_id not in (select checkpoint_id from checkpoints);
vacuum;
"""


def result_of(state: State) -> Result:
    passages = without_repeats(p for q in state["questions"] for p in q["passages"])
    for passage in passages:
        passage.pop("lead", None)
    return Result(
        state=cast(Output, {k: v for k, v in state.items() if k in Output.__annotations__}),
        phrases=state["brief"]["phrases"],
        passages=passages,
        sources=state["sources"],
    )


@dataclass
class Job:
    """Making one claims the run, so that nobody else works on it until `finish` has ended."""

    run: SavedRun
    setup: Setup
    show: Show = lambda event: None
    plan: list[str] | None = None  # for a run that waits; None keeps the model's
    max_loops: int | None = None
    unsaved: bool = False

    def __post_init__(self) -> None:
        self.record, result = self.run.record(), self.run.result()
        if self.record["status"] == "finished" and result:
            loops = result["state"]["research_loop_count"]
            if (self.max_loops or 0) <= loops:
                raise ConflictError(
                    f"Run {self.run.id} finished in loop {loops}. "
                    f"To dig deeper, allow more loops, as with --max-loops {loops + 2}."
                )
        self.run.claim()
        self.run.update(status="running", error="")

    @contextmanager
    def saving(self) -> Iterator[None]:
        """A full disk must not cost the research."""
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            if not self.unsaved:
                text = f"Cannot save the run in {self.run.folder}: {error}. Free some space."
                self.show({"step": "warning", "text": text})
            self.unsaved = True

    def tell(self, event: dict[str, Any]) -> None:
        self.show(event)
        with self.saving():
            storage.append(self.run.folder / "events.jsonl", event)

    @asynccontextmanager
    async def checkpointer(self) -> AsyncIterator[AsyncSqliteSaver]:
        saving = self.saving

        class Saver(AsyncSqliteSaver):
            async def aput(self, config: RunnableConfig, *rest: Any, **more: Any) -> RunnableConfig:
                with saving():
                    return await super().aput(config, *rest, **more)
                return config

            async def aput_writes(self, *arguments: Any, **more: Any) -> None:
                with saving():
                    await super().aput_writes(*arguments, **more)

        async with aiosqlite.connect(self.run.folder / "checkpoints.sqlite") as db:
            # Only plain data, so that opening a run that someone sent can run no code.
            saver = Saver(db, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
            try:
                yield saver
            finally:
                # LangGraph records a cancelled step late. Closing in the middle of that write
                # would leave the file locked against the resumed run.
                async with saver.lock:
                    await db.rollback()

    async def next_input(self, graph: Graph) -> Any:
        saved = await graph.aget_state(THREAD)
        if "questions" not in saved.values:
            return {"research_topic": self.record["research_topic"]}
        settings = saved.values["run_settings"]
        if self.max_loops:
            deeper = DEEPER if self.record["status"] == "finished" else {}
            settings = settings | deeper | {"max_web_research_loops": self.max_loops}
        if saved.interrupts and self.record["status"] == "waiting":
            answer = True if self.plan is None else {"questions": self.plan}
            return Command(resume=answer, update={"run_settings": settings})
        if saved.values["stop_reason"] == "error" or self.record["status"] == "finished":
            # From here, only passages that were never written up are, and the gaps get queries.
            changes = {"stop_reason": None, "run_settings": settings}
            await graph.aupdate_state(THREAD, changes, as_node="web_research")
            return None
        return Command(update={"run_settings": settings}) if self.max_loops else None

    async def advance(self) -> Result | None:
        own = {name: value for name, value in self.record["settings"].items() if value is not None}
        if self.max_loops:
            own["max_web_research_loops"] = self.max_loops
        async with self.checkpointer() as saver:
            graph = wire(replace(self.setup, settings={**self.setup.settings, **own}), saver)
            state: Any = {}
            stream: AsyncIterator[Any] = graph.astream(
                await self.next_input(graph),
                THREAD,
                stream_mode=["custom", "values"],
                output_keys=list(State.__annotations__),
                durability="sync",
            )
            async for mode, event in stream:
                if mode == "custom":
                    self.tell(event)
                else:
                    state = event
            if "__interrupt__" in state:
                self.run.update(status="waiting", plan=state["__interrupt__"][0].value["questions"])
                return None
            result = result_of(state)
            failure = state["warnings"][-1] if state["stop_reason"] == "error" else ""
            with self.saving():
                storage.write(self.run.folder / "result.json", result)
                self.run.update(status="failed" if failure else "finished", error=failure, plan=[])
                await saver.conn.executescript(PRUNE)
            return result

    async def finish(self) -> Result | None:
        """None if the plan waits for review."""
        try:
            return await self.advance()
        except Exception as error:
            with self.saving():
                self.run.update(status="failed", error=describe(error))
            raise
        finally:
            self.run.lock.release()
