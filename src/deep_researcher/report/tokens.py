"""The markdown report parsed again, with each [n] tied to its quotes: the base of HTML and Word."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from deep_researcher.state import Citation, Claim, Output

NUMBER = re.compile(r"\[(\d+)\]")


def citation_rule(state: StateInline, silent: bool) -> bool:
    """Brackets from any other author are escaped, so they never come here."""
    if not (found := NUMBER.match(state.src, state.pos)):
        return False
    if not silent:
        state.push("citation", "", 0).content = found[1]
    state.pos = found.end()
    return True


def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link"])
    markdown.inline.ruler.before("emphasis", "citation", citation_rule)
    return markdown


def marks(claims: list[Claim]) -> Iterator[tuple[Claim, list[Citation]]]:
    for claim in claims:
        for number in dict.fromkeys(citation["source_id"] for citation in claim["citations"]):
            yield (
                claim,
                [citation for citation in claim["citations"] if citation["source_id"] == number],
            )


def parse(state: Output) -> list[Token]:
    """Claims are in the report's order. The numbers that are left over head the source list."""
    tokens = parser().parse(state["running_summary"])
    numbers = (
        child for token in tokens for child in token.children or [] if child.type == "citation"
    )
    for token, (claim, citations) in zip(numbers, marks(state["claims"]), strict=False):
        source = state["sources_gathered"][citations[0]["source_id"] - 1]
        token.meta = {"status": claim["status"], "citations": citations, "source": source}
    return tokens
