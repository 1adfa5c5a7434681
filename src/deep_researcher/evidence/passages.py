"""Cut a document into verbatim passages that keep their heading."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from deep_researcher.evidence.ledger import Passage, Work
from deep_researcher.evidence.words import sentences

PASSAGE_BYTES = 700
CODE_BYTES = 1200


@dataclass
class Block:
    """A paragraph, list item, table row or piece of code."""

    text: str
    heading: str = ""
    code: bool = False
    page: int | None = None


@dataclass
class Document:
    work: Work
    blocks: list[Block]
    losses: list[str] = field(default_factory=list)  # the parts that could not be read


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def pieces(block: Block) -> Iterator[str]:
    """The block whole if it is short, else in runs of sentences or lines."""
    text, limit = block.text, CODE_BYTES if block.code else PASSAGE_BYTES
    if size(text) <= limit:
        yield text
        return
    start = end = 0
    for unit in text.splitlines() if block.code else sentences(text):
        parts = [unit]
        if size(unit) > 2 * limit:
            parts = textwrap.wrap(unit, limit * len(unit) // size(unit), expand_tabs=False)
        for part in parts:
            following = max(text.find(part, end), end) + len(part)
            if end > start and size(text[start:following]) > limit:
                yield text[start:end].strip("\n" if block.code else None)
                start = end
            end = following
    yield text[start:].strip("\n" if block.code else None)


def cut(document: Document) -> list[Passage]:
    url, title = document.work["url"], document.work["title"]
    passages: list[Passage] = []
    for block in document.blocks:
        heading = block.heading[:200]
        for n, text in enumerate(filter(None, pieces(block))):
            last = passages[-1] if passages and not n else None  # a line break only joins blocks
            if (
                last
                and not (block.code or "code" in last)
                and (last["heading"], last.get("page")) == (heading, block.page)
                and size(last["text"]) + size(text) <= PASSAGE_BYTES
            ):
                last["text"] += f"\n{text}"
                continue
            passages.append(Passage(url=url, title=title, heading=heading, text=text))
            if block.page:
                passages[-1]["page"] = block.page
            if block.code:
                passages[-1]["code"] = True
    return passages


def by_row(passage: Passage) -> list[Passage]:
    """For a one-fact question, where a table's other rows only mislead."""
    lines = passage["text"].splitlines()
    is_table = "code" not in passage and all(" | " in line for line in lines)
    return [passage | {"text": line} for line in lines] if is_table else [passage]
