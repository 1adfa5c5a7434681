"""Read the markdown that a model wrote, and keep only what passes the check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from deep_researcher.evidence.checker import TAG, Checker, without_tags
from deep_researcher.evidence.ledger import Finding, Part, cited_by
from deep_researcher.evidence.quoting import repeats
from deep_researcher.evidence.words import sentences

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
PRONOUN = re.compile(r"(He|She|It|They|Its|His|Her|Their)\b")
LEANS_BACK = re.compile(rf"{PRONOUN.pattern}|(This|These|That|Those|Such|(\w+ ){{1,2}}(it|them))\b")
MAX_SENTENCES = 600


def plain(tokens: list[Token]) -> str:
    """Links, images and emphasis are not the model's to write. Inline code is kept."""
    forms = {"text": "{}", "code_inline": "`{}`", "softbreak": " ", "hardbreak": " "}
    pieces = (child for token in tokens for child in token.children or [])
    return "".join(
        # As in __main__, which a model seldom means as bold.
        "__" if piece.markup == "__" else forms.get(piece.type, "").format(piece.content)
        for piece in pieces
    )


def tagged_sentences(text: str) -> list[str]:
    """Tags that follow the full stop belong to the sentence before."""
    return sentences(re.sub(rf"([.!。])((?:{TAG.pattern.removeprefix('(?i)')})+)", r"\2\1", text))


@dataclass
class Draft:
    checker: Checker
    text: str = ""  # as the model wrote it
    kept: list[Finding] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)

    def read(self) -> list[Part]:
        checkable = self.text if self.checker.passages else ""
        parts = list(self.blocks(SyntaxTreeNode(PARSER.parse(checkable))))
        filled: list[Part] = []
        for part in reversed(parts):  # a heading whose section was dropped goes with it
            following = filled[-1]["kind"] if filled else "heading"
            if "heading" not in part["kind"] or following not in ("heading", part["kind"]):
                filled.append(part)
        return filled[::-1]

    def blocks(self, node: SyntaxTreeNode, in_list: bool = False) -> Iterator[Part]:
        for child in node.children:
            text = plain(child.to_tokens())
            if child.type == "heading":
                title = re.sub(r"^\d+[.)] ", "", without_tags(text))
                if child.tag != "h1" and title and self.checker.is_grounded(title):
                    yield Part(
                        kind="heading" if child.tag == "h2" else "subheading", pieces=[title]
                    )
            elif child.type == "paragraph":
                if findings := self.paragraph(text):
                    yield Part(kind="item" if in_list else "paragraph", pieces=[*findings])
            elif child.type == "table":
                yield from self.table(child)
            elif child.type == "fence":
                if finding := self.keep(child.content, self.checker.code(child.content.rstrip())):
                    yield Part(kind="code", pieces=[finding])
            else:
                yield from self.blocks(child, in_list or child.type == "list_item")

    def keep(self, written: str, finding: Finding | None) -> Finding | None:
        if finding:
            self.kept.append(finding)
        else:
            self.dropped.append(written)
        return finding

    def paragraph(self, text: str) -> list[Finding]:
        findings, last = [], None
        written = [one for one in dict.fromkeys(tagged_sentences(text)) if without_tags(one)]
        if written[1:] and self.checker.may_infer and re.fullmatch(r"\w+( \w+)?\.", written[0]):
            del written[0]  # a heading that runs into its paragraph
        for n, sentence in enumerate(written):
            if len(self.kept) + len(self.dropped) >= MAX_SENTENCES:
                break
            finding = self.checker.sentence(sentence)
            if finding and repeats(finding, self.kept):
                last = finding
                continue
            # "It" must still point at what it pointed at, and in a source that speaks of that.
            if finding and n and LEANS_BACK.match(sentence):
                strays = (
                    last and PRONOUN.match(sentence) and not cited_by([last]) & cited_by([finding])
                )
                finding = finding if last and not strays else None
            if last := self.keep(sentence, finding):
                findings.append(last)
            elif (own := self.checker.stand_in(sentence)) and not repeats(
                own, self.kept + findings
            ):
                findings.append(own)
        return findings

    def table(self, node: SyntaxTreeNode) -> Iterator[Part]:
        rows = [
            [plain(cell.to_tokens()) for cell in row.children]
            for row in node.walk()
            if row.type == "tr"
        ]
        header = [
            without_tags(cell) if self.checker.is_grounded(without_tags(cell)) else ""
            for cell in rows[0]
        ]
        body = []
        for first, *cells in rows[1:100]:
            name, row = without_tags(first), " ".join([first, *cells])
            checked = (
                [
                    self.keep(cell, self.checker.cell(cell, row, [name, column])) or "—"
                    for cell, column in zip(cells, header[1:], strict=False)
                ]
                if self.checker.is_grounded(name)
                else []
            )
            if any(cell != "—" for cell in checked):
                body.append(Part(kind="row", pieces=[name, *checked]))
        if body:
            yield Part(kind="header", pieces=[*header])
            yield from body
