"""What a run knows. Plain dictionaries, so that any checkpointer or client can carry them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

Status = Literal["supported", "quoted", "disputed", "inferred", "unchecked"]


class Passage(TypedDict):
    """A verbatim piece of a source."""

    url: str
    title: str
    heading: str  # the section, defined term or table header that the text stands under
    text: str
    page: NotRequired[int]
    code: NotRequired[bool]
    relevance: NotRequired[float]  # 0 to 1, to the sub-question that chose it
    bridge: NotRequired["Quote"]  # the sentence elsewhere that names this passage's subject


class Quote(TypedDict):
    url: str
    quote: str
    heading: str
    page: NotRequired[int]


class Finding(TypedDict):
    """A claim, citing by address: sources get their numbers only when the report is laid out."""

    text: str
    status: Status
    quotes: list[Quote]


class Work(TypedDict):
    """What is known about a source, apart from its text."""

    url: str
    title: str
    kind: str
    authors: NotRequired[list[str]]
    published: NotRequired[str]  # ISO 8601: a year, a month or a day
    venue: NotRequired[str]
    doi: NotRequired[str]
    volume: NotRequired[str]
    issue: NotRequired[str]
    pages: NotRequired[str]
    accessed: NotRequired[str]
    retracted: NotRequired[bool]
    read: NotRequired[Literal["snippet", "abstract"]]  # absent when the whole text was read


class Page(TypedDict):
    """A work, cut into passages. Only the chosen ones reach the state."""

    work: Work
    passages: list[Passage]
    sketch: list[int]  # a sample of its wording, to tell copies
    figures: int  # a digest of its numbers, to tell a copy from another filling of one template
    losses: list[str]


class Source(Work):
    """A work that we really read."""

    reliability: float
    reliability_reason: str
    voice: str  # sources that are not independent of each other share one
    sketch: list[int]
    figures: int


class Query(TypedDict):
    text: str
    lead: NotRequired[str]  # only hits about this name are read


class Answer(TypedDict):
    text: str
    quotes: list[Quote]
    firm: bool  # the quotes cover the question, and every reader of them agreed


class Question(TypedDict):
    """A sub-question, with all that was found for it."""

    text: str
    narrow: bool
    queries: list[Query]  # still to be searched
    passages: list[Passage]
    shown: list[str]  # the texts of passages that were already summarized
    findings: list[Finding]
    answer: Answer | None
    searched_again: bool  # the one extra search, for a dispute or a second site, is spent


def new_question(text: str, narrow: bool, queries: list[str]) -> Question:
    return Question(
        text=text,
        narrow=narrow,
        queries=[Query(text=query) for query in queries],
        passages=[],
        shown=[],
        findings=[],
        answer=None,
        searched_again=False,
    )


def quote_from(passage: Passage, text: str) -> Quote:
    quote = Quote(url=passage["url"], quote=text, heading=passage["heading"])
    if "page" in passage:
        quote["page"] = passage["page"]
    return quote


def in_context(passage: Passage) -> str:
    return f"{label(passage)}: {passage['text']}"


def label(passage: Passage) -> str:
    title, heading = passage["title"], passage["heading"]
    return title if heading in title else f"{title} - {heading}"
