"""The report as one HTML file, with no script and nothing loaded from outside."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from markdown_it.token import Token

from deep_researcher.evidence.ledger import Passage
from deep_researcher.report import tokens
from deep_researcher.report.records import address
from deep_researcher.report.text import one_line, printable
from deep_researcher.state import Citation, GatheredSource, Loop, Output

PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<article class="report">
{body}</article>
</body>
</html>
"""


def at_quote(source: GatheredSource, citation: Citation) -> str:
    if not (url := address(source).partition("#")[0]):
        return f"#source-{source['id']}"
    if "page" in citation:
        return f"{url}#page={citation['page']}"
    words = max(citation["quote"].replace(" | ", "\n").splitlines(), key=len).split()
    ends = [words] if len(words) <= 10 else [words[:5], words[-4:]]
    return f"{url}#:~:text=" + ",".join(
        quote(one_line(" ".join(end)), safe="").replace("-", "%2D") for end in ends
    )


def in_passage(text: str, url: str, passages: Sequence[Passage]) -> str:
    around = next((p["text"] for p in passages if p["url"] == url and text in p["text"]), None)
    before, quoted, after = (escape(printable(one)) for one in (around or text).partition(text))
    return f"<q>{before}<mark>{quoted}</mark>{after}</q>" if around else f"<q>{quoted}</q>"


def citation(_: Any, siblings: Sequence[Token], index: int, __: Any, env: Any) -> str:
    number, about = siblings[index].content, siblings[index].meta
    if not about:
        return f'<span class="number" id="source-{number}">[{number}]</span>'
    source, citations = about["source"], about["citations"]
    quotes = "".join(in_passage(one["quote"], source["url"], env["passages"]) for one in citations)
    title, target = escape(one_line(source["title"])), escape(at_quote(source, citations[0]))
    return (
        f'<span class="citation {about["status"]}"><a href="{target}">[{number}]</a>'
        f'<span class="quote" role="tooltip">{quotes}<cite>{title}</cite></span></span>'
    )


def bar(loop: Loop) -> str:
    middle, height = 40 * loop["loop"] - 22, 6 * loop["confidence"] + 1
    return (
        f'<rect x="{middle - 14}" y="{75 - height:g}" width="28" height="{height:g}" rx="2"/>'
        f'<text x="{middle}" y="{71 - height:g}">{loop["confidence"]:g}</text>'
        f'<text x="{middle}" y="90" class="loop">↻ {loop["loop"]}</text>'
    )


def chart(trail: list[Loop]) -> str:
    bars = "".join(map(bar, trail))
    values, width = ", ".join(f"{loop['confidence']:g}" for loop in trail), 40 * len(trail)
    return (
        f'<svg class="chart" role="img" aria-label="Confidence by loop: {values}" '
        f'width="{width}" height="94" viewBox="0 0 {width} 94">{bars}</svg>\n'
    )


def body(state: Output, passages: Sequence[Passage] = ()) -> str:
    """Given the passages, each quote is shown within its own."""
    markdown, parsed = tokens.parser(), tokens.parse(state)
    markdown.add_render_rule("citation", citation)
    headings = [n for n, one in enumerate(parsed) if (one.type, one.tag) == ("heading_open", "h2")]
    sources = headings[-1] if headings and state["sources_gathered"] else len(parsed)
    before, after = (
        markdown.renderer.render(part, markdown.options, {"passages": passages})
        for part in (parsed[:sources], parsed[sources:])
    )
    drawn = chart(state["trail"]) if state["trail"] else ""
    return f'{before}{drawn}<section class="sources">\n{after}</section>\n'


def page(state: Output) -> str:
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    return PAGE.format(
        title=escape(one_line(state["research_topic"])), style=style, body=body(state)
    )
