"""What a node works with: the run's settings, model, cache and clock."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from deep_researcher.engines.catalog import Lineup, lineup
from deep_researcher.engines.own import OwnEngine
from deep_researcher.engines.protocol import Hit
from deep_researcher.errors import ModelError
from deep_researcher.evidence.checker import Checker
from deep_researcher.evidence.ledger import Page, Passage
from deep_researcher.llm import providers
from deep_researcher.llm.chat import Chat, Prompt
from deep_researcher.llm.helpers import Helpers
from deep_researcher.llm.model import is_roomy
from deep_researcher.reading.cache import Cache
from deep_researcher.settings import Settings
from deep_researcher.state import State, Update

MAX_WARNINGS = 100


@dataclass(frozen=True)
class Setup:
    """What is fixed when a graph is built."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    model: BaseChatModel | None = None
    engines: Sequence[OwnEngine] = ()
    checkout: Path = Path()
    may_download: bool = False  # a chat model that nobody named
    known: Sequence[Page] = ()  # earlier evidence, to be searched in place of any engine

    def lineup(self, settings: Settings, topic: str) -> Lineup:
        async def recall(query: str, settings: Settings) -> list[Hit]:
            return [Hit(work=page["work"], snippet="", fetch="", page=page) for page in self.known]

        if self.known:
            return Lineup({"known": recall})
        return lineup(settings, topic, self.engines)


class Run:
    """Lives for one node. What must outlast it goes back into the state through `update`."""

    def __init__(
        self, setup: Setup, settings: Settings, state: State, write: Callable[[Any], None]
    ) -> None:
        self.setup, self.settings, self.state, self.write = setup, settings, state, write
        self.began = time.monotonic() - state["usage"]["seconds"]
        self.warnings, self.stop_reason = list(state["warnings"]), state["stop_reason"]
        self.cache = Cache(settings, self.warn, state["started"])
        self.chat = Chat(settings, state["model"].copy(), setup.model, self.warn)
        only_own = settings.search_api == "docs" or (
            not settings.search_api and (settings.docs_path or setup.engines)
        )
        self.helpers = Helpers(not only_own, self.cache, self.say, self.warn)
        # A local server answers one request at a time, and those that wait would time out.
        self.turns = asyncio.Semaphore(4 if self.chat.model["window"] >= 100_000 else 1)

    @property
    def roomy(self) -> bool:
        return is_roomy(self.chat.model)

    @property
    def scale(self) -> int:
        """How many times the least amount is read and written."""
        window = self.chat.model["window"]
        return (1 + self.roomy + (window >= 64_000)) * (
            1 + (self.settings.research_depth == "deep")
        )

    @property
    def seconds_left(self) -> float | None:
        limit = self.settings.max_seconds
        return limit and limit - (time.monotonic() - self.began)

    @property
    def is_last_loop(self) -> bool:
        return self.state["research_loop_count"] >= (self.settings.max_web_research_loops or 1)

    def say(self, text: str, step: str = "note", **details: Any) -> None:
        self.write({"step": step, "text": text, **details})

    def warn(self, text: str) -> None:
        if text not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(text)
            self.say(text, "warning")

    def fail(self, error: Exception) -> None:
        """Once there are findings, a failure only ends the research early."""
        if not any(question["findings"] for question in self.state["questions"]):
            raise error
        self.stop_reason = "error"
        self.warnings = self.warnings[: MAX_WARNINGS - 1]
        self.warn(str(error))

    def checker(self, passages: list[Passage]) -> Checker:
        brief = self.state["brief"]
        return Checker(
            passages, self.helpers.judge, brief["question"], brief["language"], self.roomy
        )

    @property
    def cut_short(self) -> bool:
        return self.stop_reason in ("deadline", "error")

    async def ask(self, prompt: Prompt, limit: int, schema: Any = None) -> str:
        """The model's reply, or nothing when time is up or the model has failed."""
        model = self.chat.model
        try:
            async with asyncio.timeout(self.seconds_left), self.turns:
                if self.cut_short:
                    return ""
                # An own model's name does not tell how it answers, and tool calls are not kept.
                if self.setup.model or self.chat.tools:
                    return await self.chat.ask(prompt, limit, schema)
                who = [providers.address(self.settings, model), model["name"]]
                request = [who, prompt(self.chat.budget(limit)), limit, schema]
                return await self.cache.through(
                    "model", request, lambda: self.chat.ask(prompt, limit, schema)
                )
        except TimeoutError:
            self.stop_reason = "deadline"
        except ModelError as error:
            self.fail(error)
        return ""

    def update(self) -> Update:
        before: dict[str, Any] = dict(self.state["usage"])
        usage = before | {name: before[name] + count for name, count in self.chat.usage.items()}
        return {
            "model": self.chat.model,
            "usage": usage | {"seconds": round(time.monotonic() - self.began, 2)},
            "warnings": self.warnings,
            "stop_reason": self.stop_reason,
        }
