"""Each engine through its real client, against a loopback server with the service's wire format."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from samples import FACT, QUESTION, pdf, warned
from servers import Reply

from deep_researcher import ResearchError, research
from deep_researcher.engines import arxiv, crossref, openalex, pubmed
from deep_researcher.errors import SearchError
from deep_researcher.report import records
from deep_researcher.settings import Settings

FIXTURES = Path(__file__).parent / "fixtures"
PAPERS = "What do studies say about lamp oil and keeper sleep?"


@pytest.fixture
def papers(web, monkeypatch):
    def fixture(name):
        return (FIXTURES / name).read_text("utf-8").replace("HOST", web.url)

    for name in ("ARXIV", "PUBMED"):
        monkeypatch.setenv(f"{name}_BASE_URL", web.url)
    for name in ("crossref", "openalex"):
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"{web.url}/{name}")
        web.routes[f"/{name}/works"] = fixture(f"{name}.json")
    web.routes["/api/query"] = fixture("arxiv.xml")
    web.routes["/esearch.fcgi"] = "<eSearchResult><IdList><Id>11</Id></IdList></eSearchResult>"
    web.routes["/efetch.fcgi"] = lambda request: fixture(f"{request.query['db']}.xml")
    full_text = "Studies of 80 nights show that lamp oil fumes shorten keeper sleep by 40 minutes."
    web.routes["/pdf/1"] = Reply(pdf("Lamp oil", full_text), type="application/pdf")
    return web


def test_duckduckgo(web, lighthouse):
    result = f'<div class="result__body"><h2>Velmar</h2><a href="{lighthouse}">A light</a></div>'
    web.routes["/html"] = f"<html><body>{result}</body></html>"
    settings = {"search_api": "duckduckgo", "duckduckgo_base_url": f"{web.url}/html"}
    assert research(QUESTION, **settings).answer == FACT
    web.routes["/html"] = Reply(status=202)
    with pytest.raises(ResearchError, match="limiting requests"):
        research(QUESTION, fresh=True, **settings)


def test_tavily_gives_the_text_itself(model, server):
    result = {"url": "https://a.example/", "title": "Velmar", "content": "", "raw_content": FACT}
    server.routes["/search"] = {"results": [result]}
    report = research(QUESTION, tavily_api_key="k", tavily_base_url=server.url, sites="a.example")
    request = server.requests[0]
    assert (report.answer, request.headers["Authorization"]) == (FACT, "Bearer k")
    assert request.json["include_domains"] == ["a.example"]


def test_brave(server, lighthouse):
    server.routes["/res/v1/web/search"] = {"web": {"results": [{"url": lighthouse}]}}
    settings = {"brave_api_key": "k", "brave_base_url": server.url, "since": 2020, "until": 2021}
    assert research(QUESTION, search_api="brave", **settings).answer == FACT
    assert server.requests[0].headers["X-Subscription-Token"] == "k"
    assert server.requests[0].query["freshness"] == "2020-01-01to2021-12-31"


def test_wikipedia(web):
    web.routes["/w/api.php"] = {"query": {"search": [{"title": "Velmar Lighthouse"}]}}
    web.page("Velmar Lighthouse", FACT, "/wiki/Velmar_Lighthouse")
    settings = {"wikipedia_base_url": web.url, "contact_email": "me@example.org"}
    assert research(QUESTION, search_api="wikipedia", **settings).answer == FACT
    assert "me@example.org" in web.requests[0].headers["User-Agent"]


def test_searxng_takes_no_commands_from_the_topic(web, lighthouse):
    research(f"!!g :de {QUESTION}")
    assert web.queries[0] == f"g de {QUESTION}"


def test_a_literature_question(papers):
    report = research(PAPERS, search_api="papers", citation_style="apa", min_sources=3)
    sources = {source["doi"]: source for source in report.sources_gathered}
    assert len(sources) == len(report.sources_gathered) == 4
    assert "40 minutes" in report.running_summary  # from the preprint's PDF
    assert "blackout shutters" in report.running_summary  # from PubMed Central
    assert sources["10.1000/rota"]["read"] == "abstract"
    assert (sources["10.1000/tonic"]["retracted"], sources["10.1000/tonic"]["cited"]) == (
        True,
        False,
    )
    assert warned(report, "was retracted")
    assert (
        "Varnek, I., & Reyle, T. (2021). Lamp oil and keeper sleep. *Coastal Medicine*, *12*(3), "
        "101–109. <https://doi.org/10.1000/oil>"
    ) in report.running_summary
    assert records.bibtex(vars(report)).count("@article") == 3


def test_each_service_gets_its_own_query_language(papers):
    research('Studies of "lamp (oil)?', search_api="papers", since=2020, research_depth="quick")
    assert papers.asked("/api/query")[0].query["search_query"] == (
        "(all:lamp AND all:oil) AND submittedDate:[202001010000 TO 299912312359]"
    )
    assert papers.asked("/esearch.fcgi")[0].query["term"] == "lamp AND oil"
    assert "from-pub-date:2020" in papers.asked("/crossref/works")[0].query["filter"]
    assert papers.asked("/openalex/works")[0].query["search"] == "lamp oil"


def test_one_failing_paper_engine_does_not_fail_the_run(papers):
    papers.routes["/openalex/works"] = Reply(status=429)
    report = research(PAPERS, search_api="papers")
    assert report.claims
    assert warned(report, "OPENALEX_API_KEY")


@pytest.mark.parametrize("engine", [arxiv, pubmed, crossref, openalex])
def test_an_error_is_not_an_empty_result(server, engine):
    name = engine.__name__.rpartition(".")[2]
    with pytest.raises(SearchError, match="404"):
        asyncio.run(engine.search("oil", Settings(**{f"{name}_base_url": server.url})))


def test_mcp_over_stdio(model):
    servers = {"notes": {"command": sys.executable, "args": [str(FIXTURES / "mcp_server.py")]}}
    report = research(QUESTION, mcp_servers=json.dumps(servers))
    assert (report.answer, report.sources_gathered[0]["url"]) == (FACT, "notes://velmar")


def test_mcp_over_http(model, free_port):
    url = f"http://127.0.0.1:{free_port}/mcp"
    with subprocess.Popen([sys.executable, FIXTURES / "mcp_server.py", str(free_port)]) as process:
        try:
            while process.poll() is None:
                try:
                    httpx.head(url)
                    break
                except httpx.ConnectError:
                    time.sleep(0.1)
            assert (
                research(QUESTION, mcp_servers=json.dumps({"notes": {"url": url}})).answer == FACT
            )
        finally:
            process.kill()
