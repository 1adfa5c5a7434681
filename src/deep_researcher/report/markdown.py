"""The report as markdown. Only this code writes citation numbers and addresses."""

import re
from typing import Any, cast

from deep_researcher.evidence.ledger import Finding, Part, Source
from deep_researcher.evidence.topic import asks_for_latest
from deep_researcher.report.text import escaped, link, printable
from deep_researcher.state import Citation, Claim, GatheredSource, Output, State

PRIVATE = ("voice", "sketch", "figures")


class Writer:
    def __init__(self, state: State) -> None:
        self.sources, self.phrases = state["sources"], state["brief"]["phrases"]
        self.dated = asks_for_latest(state["brief"]["question"])
        self.numbers: dict[str, int] = {}
        self.claims: list[Claim] = []

    def marks(self, finding: Finding) -> str:
        """Enter the claim, and give what follows its text: any remarks, then its citations."""
        citations = []
        for quote in finding["quotes"]:
            number = self.numbers.setdefault(quote["url"], len(self.numbers) + 1)
            citations.append(Citation(source_id=number, quote=quote["quote"]))
            if "page" in quote:
                citations[-1]["page"] = quote["page"]
        status, first = finding["status"], finding["quotes"][0]
        self.claims.append(Claim(text=finding["text"], status=status, citations=citations))
        published = self.sources[first["url"]].get("published")
        remarks = [
            self.phrases.get(status),
            published or self.phrases["undated"]
            if status == "disputed"
            else self.dated and published,
            "page" in first and f"{self.phrases['page']} {first['page']}",
        ]
        remark = ", ".join(escaped(text) for text in remarks if isinstance(text, str))
        numbers = "".join(dict.fromkeys(f"[{citation['source_id']}]" for citation in citations))
        return f"*({remark})* {numbers}" if remark else numbers

    def piece(self, piece: Finding | str) -> str:
        if isinstance(piece, str):
            return escaped(piece)
        text = escaped(piece["text"])
        if piece["status"] == "quoted" or piece["text"] == piece["quotes"][0]["quote"]:
            text = f"{escaped(piece['about'])}: “{text}”" if "about" in piece else f"“{text}”"
        return f"{text} {self.marks(piece)}"

    def block(self, part: Part) -> str:
        kind, first = part["kind"], part["pieces"][0]
        if kind == "code" and not isinstance(first, str):
            fence = "```" + max(re.findall("`*", first["text"]), key=len)
            return f"{fence}\n{printable(first['text'])}\n{fence}\n{self.marks(first)}"
        pieces = list(map(self.piece, part["pieces"]))
        if kind in ("header", "row"):
            row = f"| {' | '.join(piece.replace('|', '&#124;') for piece in pieces)} |"
            return f"{row}\n|{'---|' * len(pieces)}" if kind == "header" else row
        return {"heading": "## ", "subheading": "### ", "item": "- "}.get(kind, "") + " ".join(
            pieces
        )

    def body(self, parts: list[Part]) -> str:
        text, last = "", ""
        for part in parts:
            joined = part["kind"] == "row" or part["kind"] == last == "item"
            text += ("\n" if joined else "\n\n") + self.block(part)
            last = part["kind"]
        return text


def gathered(source: Source, number: int, cited: bool) -> GatheredSource:
    public = {key: value for key, value in source.items() if key not in PRIVATE}
    return cast(GatheredSource, {"id": number, "cited": cited, **public})


def source_list(
    sources: list[GatheredSource], claims: list[Claim], style: str, phrases: dict[str, str]
) -> str:
    entries = [escaped(source["title"]) for source in sources]
    if style != "numeric":
        from deep_researcher.report.styles import formatted  # slow to import

        entries = [formatted(source, style) for source in sources]
    lines = []
    for n, (source, entry) in enumerate(zip(sources, entries, strict=True)):
        if not source["cited"] and (n == 0 or sources[n - 1]["cited"]):
            lines += ["\n" * bool(n) + f"### {escaped(phrases['also_read'])}\n"]
        if style == "numeric" or not link(source["url"]):
            address = f"<{url}>" if (url := link(source["url"])) else escaped(source["url"])
            date = (
                f" ({source['published']})" if style == "numeric" and "published" in source else ""
            )
            entry = f"{entry}{date}{',' * (style == 'numeric')} {address}"
        pages = {
            c["page"]
            for claim in claims
            for c in claim["citations"]
            if c["source_id"] == source["id"] and "page" in c
        }
        remarks = [
            pages and f"{phrases['page']} {', '.join(map(str, sorted(pages)))}",
            phrases.get(source.get("read", "")),
            source.get("retracted") and phrases["retracted"],
        ]
        remark = "; ".join(escaped(text) for text in remarks if isinstance(text, str))
        lines.append(f"- [{source['id']}] {entry}" + f" *({remark})*" * bool(remark))
    return "\n".join([f"## {escaped(phrases['sources'])}\n", *lines]).rstrip() + "\n"


def restyled(state: Output, style: str, phrases: dict[str, str]) -> Output:
    body = state["running_summary"].rpartition("\n## ")[0]
    listed = source_list(state["sources_gathered"], state["claims"], style, phrases)
    return state | {"running_summary": f"{body}\n{listed}"}


def render(state: State, parts: list[Part], style: str) -> dict[str, Any]:
    writer = Writer(state)
    body = f"# {escaped(state['brief']['question'])}{writer.body(parts)}"
    order = dict.fromkeys([*writer.numbers, *state["sources"]])
    sources = [
        gathered(state["sources"][url], n, url in writer.numbers) for n, url in enumerate(order, 1)
    ]
    listed = source_list(sources, writer.claims, style, writer.phrases)
    return {
        "running_summary": f"{body}\n\n{listed}",
        "claims": writer.claims,
        "sources_gathered": sources,
    }
