"""One message's work: the graph's own steps, as a model or code calls on them."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Any

from deep_researcher.chat.conversation import Conversation, Turn, as_pages
from deep_researcher.evidence.ledger import Passage, Source, new_question
from deep_researcher.nodes.run import Run
from deep_researcher.nodes.web_research import web_research
from deep_researcher.report import markdown
from deep_researcher.report.text import printable
from deep_researcher.runs.job import Job, result_of
from deep_researcher.runs.saved import Result, SavedRun
from deep_researcher.state import State
from deep_researcher.workflow import wire

OWN = "*(The model's own answer, not checked against any source.)*"
SETTLED = 6  # the confidence from which earlier evidence is enough


@dataclass
class Exchange:
    message: str
    conversation: Conversation
    run: Run

    def unsourced(self, text: str, remark: str = OWN) -> Turn:
        """Without anything that would pass for a citation."""
        plain = re.sub(r"(?<![\w\])]) ?\[P?\d+\]| \[P?\d+\]|\[inferred\]", "", printable(text))
        closed = plain.strip() + "\n```" * (plain.count("```") % 2)
        return Turn(
            message=self.message, asked=self.message, reply=f"{closed}\n\n{remark}", result=None
        )

    def cited(self, asked: str, result: Result) -> Turn:
        """A report without its title, and without the sources that were only read."""
        state = result["state"]
        used = [source for source in state["sources_gathered"] if source["cited"]]
        style = self.run.settings.citation_style
        state = markdown.restyled(state | {"sources_gathered": used}, style, result["phrases"])
        text = state["running_summary"].partition("\n\n")[2]
        text = (text if used else text.rpartition("\n## ")[0]).strip()
        state |= {"running_summary": text, "trail": []}
        return Turn(message=self.message, asked=asked, reply=text, result=result | {"state": state})

    async def search(self, queries: list[str]) -> list[list[Passage]]:
        state = self.run.state
        state["questions"] = [new_question(query, False, [query]) for query in queries]
        state["brief"]["question"] = " ".join(queries)
        state.update(await web_research(state, self.run))  # type: ignore[typeddict-item]
        return [question["passages"] for question in state["questions"]]

    async def through_graph(
        self, asked: str, known: tuple[list[Passage], dict[str, Source]] | None = None
    ) -> Result:
        """Only from what is known, if that is given."""
        setup = replace(self.run.setup, known=as_pages(*known) if known else ())
        state: Any = {}
        stream: AsyncIterator[Any] = wire(setup).astream(
            {"research_topic": asked},
            context={"max_web_research_loops": 1 if known else 2},
            stream_mode=["custom", "values"],
            output_keys=list(State.__annotations__),
        )
        async for mode, event in stream:
            if mode == "values":
                state = event
            elif not known or event["step"] == "warning":
                self.run.write(event)
        return result_of(state)

    async def look_up(self, asked: str) -> Turn:
        """From the evidence at hand first."""
        known = await asyncio.to_thread(self.conversation.evidence)
        if known[0]:
            self.run.say("Looking through what was read before")
            result = await self.through_graph(asked, known)
            if result["state"]["answer"] and result["state"]["confidence"] >= SETTLED:
                return self.cited(asked, result)
        return self.cited(asked, await self.through_graph(asked))

    async def research(self, topic: str) -> Turn:
        saved = SavedRun.create(topic, self.run.settings)
        self.run.say(f"Researching, as run {saved.id}")
        result = await Job(saved, self.run.setup, self.run.write).finish()
        assert result  # in a chat, no plan waits for review
        return self.cited(topic, result)
