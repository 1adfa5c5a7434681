"""The HTTP API, under a real server."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import schemathesis
from commands import forked
from hypothesis import HealthCheck, given, settings
from offline import NOWHERE
from samples import FACT, QUESTION, TOPIC, picture
from servers import Reply, copying, in_turn

from deep_researcher import environment
from deep_researcher.server import research


def events(response):
    lines = response.text.splitlines()
    return [json.loads(line[6:]) for line in lines if line.startswith("data: ")]


def text(response, kind):
    return "".join(event["text"] for event in events(response) if event["type"] == kind)


def start(api, topic=QUESTION, **chosen):
    run = api.post("/api/research", json={"research_topic": topic, **chosen}).json()
    return f"/api/research/{run['id']}"


def chat(api, message, session="s"):
    return api.post("/api/chat", json={"session_id": session, "message": message})


def test_health_really_checks(serve, model, web, monkeypatch):
    api = serve(SEARCH_API="searxng,duckduckgo")
    found = {name: part["status"] for name, part in api.get("/api/health").json()["parts"].items()}
    assert found == dict.fromkeys(["model", "searxng", "cache", "data"], "ok") | {
        "duckduckgo": "configured"
    }
    model.routes["/api/tags"], web.routes["/search"] = model.silence, Reply(status=403)
    response = api.get("/api/health")
    assert (response.status_code, response.json()["status"]) == (200, "degraded")
    assert response.json()["parts"]["model"]["status"] == "failed"
    assert "search.formats" in response.json()["parts"]["searxng"]["detail"]


def test_models(serve):
    assert serve(OPENROUTER_API_KEY="k").get("/api/models").json()["models"] == [
        {"provider": "ollama", "name": "tiny"},
        {"provider": "openrouter", "name": "google/gemini-2.5-flash"},
    ]


def test_chat_streams_only_what_passed_the_check(serve, lighthouse, model):
    model.script = f"{FACT} It was built in 1802."
    response = chat(serve(), QUESTION)
    kinds = list(dict.fromkeys(event["type"] for event in events(response)))
    assert (kinds, events(response)[-1]) == (["status", "token", "done"], {"type": "done"})
    assert (f"{FACT}” [1]" in text(response, "token"), "1802" in response.text) == (True, False)


def test_a_failure_is_an_event(serve):
    assert "ollama serve" in text(
        chat(serve(OLLAMA_BASE_URL=NOWHERE, LOCAL_LLM="a"), "Hi"), "error"
    )


def test_chats_stay_apart_and_can_be_reset(serve, model):
    api, model.script = serve(), lambda prompt: prompt.partition("\n\n")[2]

    def remembered(name):
        chat(api, f"My name is {name}", name)
        return text(chat(api, "What is my name?", name), "token")

    names = [f"../Guest{n}x" for n in range(8)]
    for name, answer in zip(names, ThreadPoolExecutor(8).map(remembered, names), strict=True):
        assert [other for other in names if other in answer] == [name]
    api.post("/api/reset", json={"session_id": names[0]})
    assert "Guest" not in text(chat(api, "What is my name?", names[0]), "token")


def test_an_image(serve, model):
    api, model.script = serve(USE_PROVIDER="cloud"), "Red."
    model.capabilities += ["vision"]

    def send(data, **form):
        form |= {"session_id": "s", "message": "Colour?"}
        return api.post("/api/chat/image", data=form, files={"image": data})

    assert text(send(picture("GIF"), provider="local"), "token").startswith("Red.")
    assert "OPENROUTER_API_KEY" in text(send(picture("GIF")), "error")
    assert [send(data).status_code for data in (b"text", bytes(10_000_001))] == [422, 413]


def test_use_provider_yields_to_llm_provider(monkeypatch):
    monkeypatch.setenv("USE_PROVIDER", "Cloud")
    monkeypatch.setenv("LOCAL_LLM", "tiny")
    chosen = [environment.load(Path(), given) for given in ({}, {"llm_provider": "ollama"})]
    assert [(one.llm_provider, one.local_llm) for one in chosen] == [
        ("openrouter", "google/gemini-2.5-flash"),
        ("ollama", "tiny"),
    ]


def test_a_run_from_start_to_deletion(serve, lighthouse):
    run = start(api := serve())
    followed = events(api.get(f"{run}/events"))
    assert followed[-1] == {"type": "done", "status": "finished"}
    assert events(api.get(f"{run}/events", headers={"Last-Event-ID": "2"})) == followed[2:]
    assert api.get(run).json()["state"]["answer"] == FACT
    assert [one["research_topic"] for one in api.get("/api/research").json()] == [QUESTION]
    assert api.get(f"{run}/export?format=bib&style=apa").text.startswith("@")
    assert api.post(f"{run}/resume").status_code == 409
    assert (api.delete(run).status_code, api.get(run).status_code) == (204, 404)


def test_cancel_and_resume(serve, lighthouse, web, model):
    model.script = in_turn(model.silence, copying)
    run = start(api := serve())
    while not model.prompts:
        time.sleep(0.02)
    assert [api.post(f"{run}/{action}").status_code for action in ("resume", "cancel")] == [
        409,
        200,
    ]
    assert (api.get(run).json()["status"], api.get(f"{run}/export").status_code) == ("stopped", 409)
    api.post(f"{run}/resume")
    api.get(f"{run}/events")
    assert (api.get(run).json()["state"]["answer"], len(web.queries)) == (FACT, 1)


@pytest.mark.parametrize(
    ("plan", "count"), [(None, 2), ([], 1), (["Who?", QUESTION, "Lamp oil"], 3)]
)
def test_reviewing_the_plan(serve, lighthouse, model, plan, count):
    model.script = in_turn('["Who lit the Velmar lamp?"]', copying)
    run = start(api := serve(), TOPIC, review_plan=True)
    assert events(api.get(f"{run}/events"))[-1]["status"] == "waiting"
    assert api.get(run).json()["plan"] == ["Who lit the Velmar lamp?"]
    api.post(f"{run}/resume", json={"plan": plan})
    api.get(f"{run}/events")
    assert len(api.get(run).json()["state"]["trail"][0]["queries"]) == count


def test_limits(serve, model, lighthouse, monkeypatch):
    monkeypatch.setattr(research, "RUNS_QUEUED", 1)
    api, model.script = serve(), model.silence
    assert chat(api, "x" * 2001).status_code == 413
    asked = [api.post("/api/research", json={"research_topic": QUESTION}) for _ in range(4)]
    assert [response.status_code for response in asked] == [202, 202, 202, 429]
    assert api.post(f"/api/research/{asked[2].json()['id']}/cancel").json()["status"] == "stopped"


@pytest.mark.parametrize(
    "chosen",
    [
        {"docs_path": "."},
        {"searxng_url": NOWHERE},
        {"local_llm": "embedded:a/b"},
        {"llm_provider": "openai"},
        {"search_api": "docs"},
        {"max_web_research_loops": 0},
    ],
)
def test_a_caller_sets_no_path_address_or_download(serve, chosen):
    response = serve().post("/api/research", json={"research_topic": QUESTION, **chosen})
    assert (response.status_code, type(response.json()["detail"])) == (422, str)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_no_other_site_can_drive_it(serve, headers):
    assert serve().get("/api/research", headers=headers).status_code == 403


def test_any_other_address_needs_a_token(serve):
    assert "API_TOKEN" in forked("serve", "--host", "0.0.0.0").stderr
    api = serve(API_TOKEN="secret")
    sent = [{"Authorization": f"Bearer {word}", "Host": "lab.example"} for word in ("x", "secret")]
    assert [api.get("/api/research", headers=one).status_code for one in sent] == [401, 200]
    assert (api.get("/page/choices").status_code, api.get("/api/health").json()["parts"]) == (
        401,
        {},
    )


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
def test_no_request_that_the_spec_can_describe_gets_a_500(serve, lighthouse):
    api = serve()
    for result in schemathesis.openapi.from_url(
        f"{api.base_url}/openapi.json"
    ).get_all_operations():
        cases = [result.ok().as_strategy(generation_mode=m) for m in schemathesis.GenerationMode]

        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        @given(cases[0] | cases[1])
        def check(case):
            assert case.call().status_code < 500

        check()
