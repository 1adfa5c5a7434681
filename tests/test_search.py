"""Choosing engines, and going on when they fail."""

import pytest
from samples import FACT, QUESTION, TOPIC, warned
from servers import Reply, in_turn

from deep_researcher import ResearchError, research
from deep_researcher.engines.catalog import lineup
from deep_researcher.engines.searcher import is_on
from deep_researcher.settings import Settings

THROTTLED = [
    Reply(status=202),
    Reply(status=429),
    Reply(status=502),
    {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]},
]
SCHOLARLY = "What do studies say about sleep?"


@pytest.mark.parametrize("refusal", THROTTLED)
def test_a_throttled_engine_is_tried_again(web, lighthouse, refusal):
    web.routes["/search"] = in_turn(refusal, web.search)
    assert research(QUESTION).answer == FACT


@pytest.mark.parametrize("refusal", THROTTLED)
def test_then_the_next_configured_engine_is(web, server, lighthouse, refusal):
    web.routes["/search"] = refusal
    server.routes["/res/v1/web/search"] = {"web": {"results": [{"url": lighthouse}]}}
    report = research(QUESTION, brave_api_key="k", brave_base_url=server.url)
    assert report.answer == FACT
    assert warned(report, "searxng")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=403), "search.formats"),
        (THROTTLED[-1], "CAPTCHA"),
        ("<html>", "Check its address"),
    ],
)
def test_when_every_search_fails_there_is_no_report(web, model, reply, cause):
    web.routes["/search"], model.script = reply, f"{FACT} [1] https://example.org"
    with pytest.raises(ResearchError, match=cause):
        research(QUESTION)


def test_a_bad_key_stops_at_once(model, server):
    server.routes["/search"] = Reply({"detail": {"error": "Unauthorized"}}, 401)
    with pytest.raises(ResearchError, match="TAVILY_API_KEY"):
        research(QUESTION, tavily_api_key="wrong", tavily_base_url=server.url)
    assert len(server.requests) == 1


def test_one_failed_search_and_a_hit_with_no_address_lose_nothing_else(web, model, lighthouse):
    def search(request):
        if "crane" in request.query["q"]:
            return Reply(status=500)
        return {"results": [{"title": "Nowhere"}, {"url": lighthouse}]}

    web.routes["/search"] = search
    model.script = '{"questions": ["Who painted the crane?", "Which lens is used?"]}'
    report = research(TOPIC)
    assert report.claims
    assert warned(report, "answered 500")
    assert warned(report, "no usable address")


@pytest.mark.parametrize(
    ("settings", "engines"),
    [
        ({}, "duckduckgo arxiv pubmed crossref openalex"),
        ({"sites": "a.org"}, "duckduckgo"),
        ({"searxng_url": "localhost"}, "searxng"),
        ({"docs_path": ".", "tavily_api_key": "k"}, "docs"),
        ({"search_api": "Wikipedia, ArXiv"}, "wikipedia arxiv"),
    ],
)
def test_paper_engines_join_only_when_nothing_was_chosen(settings, engines):
    assert list(lineup(Settings(**settings), SCHOLARLY, []).engines) == engines.split()


def test_a_plain_question_skips_the_paper_engines(server, lighthouse):
    assert research(QUESTION, search_api="searxng,crossref", crossref_base_url=server.url).answer
    assert server.requests == []


def test_site_filters_hold_on_an_engine_that_ignores_them(web):
    web.page("Velmar", FACT, "/docs/light")
    web.page("Velmar rumour", "The Velmar Lighthouse is 99 metres tall.", "/blog/light")
    web.listed(
        "Velmar moved", Reply(status=302, headers={"Location": "/blog/light"}), "/docs/moved"
    )
    for only in ({"sites": f"{web.url}/docs"}, {"exclude_sites": f"{web.host}/blog"}):
        assert [s["url"] for s in research(QUESTION, **only).sources_gathered] == [
            f"{web.url}/docs/light"
        ]


@pytest.mark.parametrize(
    ("url", "on"),
    [
        ("https://docs.a.org/x", True),
        ("https://nota.org", False),
        ("https://a.org@b.org/a.org", False),
    ],
)
def test_a_site_includes_its_subdomains_only(url, on):
    assert is_on(url, "a.org") is on


@pytest.mark.parametrize(
    ("dates", "height"), [({"since": 2020}, "52"), ({"until": "2019-05"}, "47")]
)
def test_date_filters(web, dates, height):
    web.page("Survey", FACT, head='<meta name="date" content="2019-05-20">')
    web.page("Guide", FACT.replace("47", "52"), head='<meta name="date" content="2023-02-01">')
    report = research(QUESTION, **dates)
    assert (height in report.answer, len(report.sources_gathered)) == (True, 1)


def test_the_makers_own_documentation_comes_first(model):
    sentence = "Quillbase listens on port 7411 by default."
    results = [
        {"url": "https://medium.com/tips", "content": f"{sentence} Follow me for more tips."},
        {
            "url": "https://quillbase.org/docs/net",
            "content": f"Every server has one socket. {sentence}",
        },
    ]
    report = research("Which port does Quillbase listen on?", engines=[lambda query: results])
    assert report.sources_gathered[0]["reliability_reason"] == "the makers' own site"
