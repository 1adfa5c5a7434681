"""The graph's state: one key in, the report out, and the ledger in between."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from deep_researcher.evidence.ledger import Question, Source, Status, Work

StopReason = Literal["no_gaps", "confident", "max_loops", "no_new_queries", "deadline", "error"]


class Citation(TypedDict):
    source_id: int
    quote: str
    page: NotRequired[int]


class Claim(TypedDict):
    text: str
    status: Status
    citations: list[Citation]


class GatheredSource(Work):
    id: int
    cited: bool
    reliability: float
    reliability_reason: str


class Loop(TypedDict):
    loop: int
    queries: list[str]
    read: list[str]
    confidence: float
    reason: str


class Usage(TypedDict):
    model: str
    calls: int
    tokens_in: int
    tokens_out: int
    seconds: float


class Input(TypedDict):
    research_topic: str


class Output(Input):
    answer: str
    running_summary: str
    claims: list[Claim]
    sources_gathered: list[GatheredSource]
    gaps: list[str]
    confidence: float
    research_loop_count: int
    stop_reason: StopReason | None
    trail: list[Loop]
    warnings: list[str]
    usage: Usage


class Brief(TypedDict):
    """What was asked for."""

    question: str  # the topic without its wishes
    wishes: str
    language: str
    phrases: dict[str, str]  # the report's fixed words, in that language
    narrow: bool


class Model(TypedDict):
    provider: str
    name: str
    window: int  # tokens, the same for the whole run: Ollama reloads the model when it changes
    thinks: bool  # it reasons before it answers, so replies get room for that
    refuses: list[str]  # parameters that it answered with 400


class State(Output):
    brief: Brief
    run_settings: dict[str, Any]  # LangGraph keeps no context in checkpoints
    started: float
    model: Model
    questions: list[Question]
    sources: dict[str, Source]  # by address
    searched: list[str]
    refused: dict[str, str]  # engines that are not asked again, and why


Update = dict[str, Any]
