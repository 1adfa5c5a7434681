"""Plain text and markdown to blocks."""

import re

from markdown_it import MarkdownIt

from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.passages import Block, Document
from deep_researcher.reading.html import parse, walk


def read_text(text: str, url: str, title: str) -> Document:
    blocks = []
    for paragraph in re.split(r"\n\s*\n", "\n".join(text.splitlines())):
        # A line that goes on in lower case was only wrapped.
        joined = re.sub(r"(?<![.:!?|])\n(?![ \t]*([-*•|]|\d+[.)]) )|\n(?=[a-z])", " ", paragraph)
        blocks += [Block(" ".join(line.split())) for line in joined.splitlines() if line.strip()]
    return Document(Work(url=url, title=title, kind="web"), blocks)


def read_markdown(text: str, url: str, title: str) -> Document:
    body = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return Document(Work(url=url, title=title, kind="web"), walk(parse(f"<body>{body}")).blocks)
