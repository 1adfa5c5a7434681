"""What a run knows. Plain dictionaries, so that any checkpointer or client can carry them."""

import re
from collections.abc import Iterable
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
    opens: NotRequired[bool]  # chosen as the beginning of a section
    score: NotRequired[float]  # log-odds that it bears on the sub-question that chose it
    lead: NotRequired["Lead"]  # how it was found, if not by the sub-question's own words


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
    weight: NotRequired[float]  # where space is short, the lightest findings give way
    about: NotRequired[str]  # what a quoted sentence speaks of, if it does not say so itself


class Lead(TypedDict):
    """A name that a passage gives for something that the question only describes."""

    name: str
    bridge: Finding  # the sentence that gives it
    context: str  # that sentence's whole passage
    rest: str  # the question, with the name in place of the description
    describes: bool  # the question has the plain form "the author of Emma"
    odds: float


class Part(TypedDict):
    """A block of the report. A table has a cell in each piece; other blocks have sentences."""

    kind: Literal["heading", "subheading", "paragraph", "item", "header", "row", "code"]
    pieces: list[Finding | str]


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
    lead: NotRequired[Lead]  # only hits about this name are read


class Answer(TypedDict):
    findings: list[Finding]
    strength: Literal["weak", "fair", "firm"]


class Question(TypedDict):
    """A sub-question, with all that was found for it."""

    text: str
    wordings: list[str]  # what passages are ranked against: the text, and any translation
    titled: bool  # the text may be shown: it has no name or number from the model's memory
    narrow: bool
    kinds: list[str]  # of source that suit it; empty for any
    queries: list[Query]  # still to be searched
    followed: list[str]  # the leads' names
    passages: list[Passage]
    summarized: int  # how many passages it had when it was last summarized
    shown: list[str]  # the texts of passages that the model has written from
    findings: list[Finding]
    answer: Answer | None
    searched_again: bool  # the one extra search, for a dispute or a second site, is spent


def new_question(text: str, narrow: bool, queries: list[str]) -> Question:
    return Question(
        text=text,
        wordings=[text],
        titled=True,
        narrow=narrow,
        kinds=[],
        queries=[Query(text=query) for query in dict.fromkeys(queries)],
        followed=[],
        passages=[],
        summarized=0,
        shown=[],
        findings=[],
        answer=None,
        searched_again=False,
    )


def is_answered(question: Question) -> bool:
    return question["answer"] is not None and question["answer"]["strength"] != "weak"


def is_disputed(question: Question) -> bool:
    return any(finding["status"] == "disputed" for finding in question["findings"])


def outlined(questions: list[Question]) -> dict[str, bool]:
    return {question["text"]: is_answered(question) for question in questions}


def spoken(finding: Finding) -> str:
    return f"{finding['about']}: {finding['text']}" if "about" in finding else finding["text"]


def cited_by(findings: list[Finding]) -> set[str]:
    return {quote["url"] for finding in findings for quote in finding["quotes"]}


def quote_from(passage: Passage, text: str) -> Quote:
    quote = Quote(url=passage["url"], quote=text, heading=passage["heading"])
    if "page" in passage:
        quote["page"] = passage["page"]
    return quote


def in_context(passage: Passage) -> str:
    return f"{label(passage)}: {passage['text']}"


def label(passage: Passage) -> str:
    """Its title and headings, without repeats, or section numbers that would pass for facts."""
    pieces = [passage["title"], *passage["heading"].split(" - ")]
    title, *headings = (re.sub(r"^(\d+\.)+\s", "", piece) for piece in pieces)
    return " - ".join([title, *(heading for heading in headings if heading not in title)])


def without_repeats(passages: Iterable[Passage]) -> list[Passage]:
    return list({(passage["url"], passage["text"]): passage for passage in passages}.values())
