"""Fetching pages and turning them into text."""

import asyncio
import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from samples import FACT, QUESTION, pdf, texts, warned
from servers import Reply

from deep_researcher import research
from deep_researcher.errors import UnreadableError
from deep_researcher.reading import fetch, formats, guard, pacing
from deep_researcher.reading.pdf import MAX_PAGES
from deep_researcher.settings import Settings


def text_of(data, content_type="text/html"):
    data = data.encode() if isinstance(data, str) else data
    return "\n".join(block.text for block in formats.read(data, content_type, "page").blocks)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>It holds 10<sup>6</sup> cells.</p>", "It holds 10^6 cells."),
        ('<p>It has 412<sup><a href="#n">3</a></sup> steps.</p>', "It has 412 steps."),
        ("<p>It has 412<sup>3</sup> steps.</p>", "It has 412^3 steps."),
        ("<p>It costs <del>$90</del> $60.</p>", "It costs $60."),
        ("<table><tr><td>Height<td><ul><li><b>47 m</b></ul></table>", "Height | 47 m"),
        ("<ul><li>One lens<li>Two lamps</ul>", "One lens\nTwo lamps"),
        ("<pre>if lit:\n    turn()</pre>", "if lit:\n    turn()"),
        (f"<noscript><p>{'Long. ' * 99}End.</p></noscript>", f"{'Long. ' * 99}End."),
        ("<p>Lit.</p><p>See: <a href='/x'>Ten other lighthouses</a></p><h2>Comments</h2>", "Lit."),
        ("<ul><li><p><a href='/x'>Velmar</a></p></ul>", "Velmar"),
        ("<nav>Home</nav><p>Short.</p><script>x()</script>", "Short."),
    ],
)
def test_html_keeps_its_meaning(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Příliš žluťoučký kůň.", "windows-1250"), ("灯塔高四十七米。", "gb2312")],
)
def test_encodings(text, encoding):
    assert text_of(f"<p>{text}</p>".encode(encoding), f"text/html; charset={encoding}") == text
    assert text_of(f'<meta charset="{encoding}"><p>{text}</p>'.encode(encoding)) == text


def test_forty_pdfs_at_once():
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(text_of, [pdf("One.", FACT)] * 80)) == {f"One.\n{FACT}"}


def test_a_pdf_past_the_page_limit_is_refused():
    with pytest.raises(UnreadableError, match=f"limit is {MAX_PAGES}"):
        text_of(pdf(*["x"] * (MAX_PAGES + 1)))


def test_a_pdf_with_no_suffix_and_a_broken_page(web):
    web.listed("Velmar", Reply(pdf("Survey", None, FACT), type="application/octet-stream"))
    report = research(QUESTION)
    assert report.claims[0]["citations"] == [{"source_id": 1, "quote": FACT, "page": 3}]
    assert warned(report, "page 2")


def test_a_bot_wall_is_no_evidence_and_the_snippet_is_marked(web):
    web.listed("Velmar", "<title>Just a moment</title><p>Verify you are human.</p>", snippet=FACT)
    report = research(QUESTION)
    assert (texts(report), report.sources_gathered[0]["read"]) == ([FACT], "snippet")
    assert "search snippet only" in report.running_summary
    research(QUESTION)
    assert len(web.asked("/velmar")) == 2


@pytest.mark.parametrize("robots", ["\ufeffUser-agent: *\nDisallow: /velmar*", Reply(status=503)])
def test_robots_txt_is_kept(web, lighthouse, robots):
    web.routes["/robots.txt"] = robots
    assert warned(research(QUESTION), "robots.txt")
    assert not web.asked("/velmar-lighthouse")
    assert web.asked("/robots.txt")[0].headers["User-Agent"].startswith("DeepResearcher/")


def test_a_redirect_to_a_private_address_is_not_followed(web, server):
    web.listed("Velmar", Reply(status=302, headers={"Location": f"{server.url}/secret"}))
    assert warned(research(QUESTION), "private address")
    assert server.requests == []


def test_a_name_that_resolves_to_a_private_address_is_not_fetched(web, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    port = server.http.server_port
    web.routes["/search"] = {"results": [{"url": f"http://localhost:{port}/secret"}]}
    assert warned(research(QUESTION), "private address")
    assert server.requests == []


@pytest.mark.parametrize(
    "address",
    ["10.0.0.1", "127.0.0.1", "169.254.1.1", "100.64.0.1", "::1", "::ffff:10.0.0.1", "fc00::1"],
)
def test_private_addresses(address):
    assert not guard.is_public(address)


def test_pages_go_through_the_proxy_and_loopback_does_not(web, server, monkeypatch):
    async def unresolvable(host):
        raise socket.gaierror

    monkeypatch.setattr(guard, "resolve", unresolvable)
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server.routes["/page"] = f"<p>{FACT}</p>"
    web.routes["/search"] = {"results": [{"url": "http://coast.example/page"}]}
    assert research(QUESTION).answer == FACT
    assert {request.headers["Host"] for request in server.requests} == {"coast.example"}


def test_a_socks_proxy_is_not_used_for_loopback(lighthouse, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:9")
    assert research(QUESTION).answer == FACT


def test_a_page_past_a_limit_is_skipped_and_the_run_goes_on(web, lighthouse, monkeypatch):
    def dripping():
        while not web.closed.wait(0.1):
            yield b"x"

    monkeypatch.setattr(fetch, "MAX_SECONDS", 1)
    bomb = gzip.compress(b" " * (fetch.MAX_BYTES + 1), 1)
    web.listed("Velmar bomb", Reply(bomb, headers={"Content-Encoding": "gzip"}))
    web.listed("Velmar circle", Reply(status=302, headers={"Location": "/velmar-circle"}))
    web.listed("Velmar drip", Reply(dripping()))
    web.listed("Velmar silence", web.silence)
    report = research(QUESTION)
    assert report.answer == FACT
    assert warned(report, "bomb: it is larger than the limit")
    assert warned(report, "circle: it redirects more than")
    assert warned(report, f"drip: {web.host} timed out")
    assert warned(report, f"silence: {web.host} timed out")


def test_turns_at_one_host_are_spaced(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(round(seconds / 100))

    monkeypatch.setattr(pacing, "NEXT_TURN", {"idle": time.monotonic() - 1})
    monkeypatch.setattr(pacing.asyncio, "sleep", sleep)
    for host in "aaba":
        asyncio.run(pacing.wait_turn(host, 100, Settings()))
    assert (waits, set(pacing.NEXT_TURN)) == ([0, 1, 0, 2], {"a", "b"})


def test_a_pdfs_title_is_its_largest_text():
    data = pdf(f"Coastal Medicine, volume 12\n#Lamp oil and the\n#sleep of keepers\n{FACT}")
    title = formats.read(data, "application/pdf", "a.pdf").work["title"]
    assert title == "Lamp oil and the sleep of keepers"


def test_random_bytes_are_not_text():
    with pytest.raises(UnreadableError, match="not text"):
        formats.read(Random(0).randbytes(300), "text/html; charset=utf-8", "a")
