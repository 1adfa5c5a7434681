"""A conversation: its turns on disk, and the evidence that they and its run have gathered."""

from contextlib import suppress

from typing_extensions import TypedDict

from deep_researcher.errors import NotFoundError
from deep_researcher.evidence.ledger import Page, Passage, Source, without_repeats
from deep_researcher.evidence.words import count_tokens
from deep_researcher.runs import storage
from deep_researcher.runs.saved import Result, SavedRun, conversation_path
from deep_researcher.settings import Settings

REMEMBERED = 20  # turns whose evidence is still used
GIST = 500  # characters of an answer that later prompts get


class Turn(TypedDict):
    message: str
    asked: str  # the message, made to stand alone
    reply: str  # markdown
    result: Result | None  # None for the model's own answer


def gist(turn: Turn) -> str:
    if not (result := turn["result"]):
        return turn["reply"].rpartition("\n\n")[0][:GIST]
    return result["state"]["answer"] or "(no answer was found)"


class Conversation:
    """One that is named after a run is about that run."""

    def __init__(self, session: str, settings: Settings) -> None:
        self.path = conversation_path(settings.data_folder, session)
        self.turns: list[Turn] = storage.read_lines(self.path)
        self.opening: list[Turn] = []
        self.run_settings = {}
        with suppress(NotFoundError):
            run = SavedRun.named(session, settings)
            self.run_settings = run.record()["settings"]
            if result := run.result():
                topic = result["state"]["research_topic"]
                self.opening = [Turn(message=topic, asked=topic, reply="", result=result)]

    @property
    def recent(self) -> list[Turn]:
        return self.opening + self.turns[-REMEMBERED:]

    def add(self, turn: Turn) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        storage.append(self.path, turn)

    def history(self, budget: int) -> str:
        """The latest turns that fit."""
        text = ""
        for turn in reversed(self.recent):
            longer = f"User: {turn['asked']}\nAssistant: {gist(turn)}\n{text}"
            if count_tokens(longer) > budget:
                break
            text = longer
        return text.strip()

    def evidence(self) -> tuple[list[Passage], dict[str, Source]]:
        results = [turn["result"] for turn in self.recent if turn["result"]]
        passages = without_repeats(p for result in results for p in result["passages"])
        sources = {url: one for result in results for url, one in result["sources"].items()}
        return passages, sources


def as_pages(passages: list[Passage], sources: dict[str, Source]) -> list[Page]:
    return [
        Page(
            work=source, passages=own, sketch=source["sketch"], figures=source["figures"], losses=[]
        )
        for url, source in sources.items()
        if (own := [passage for passage in passages if passage["url"] == url])
    ]
