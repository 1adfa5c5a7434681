"""Choosing a model, and speaking each provider's dialect."""

from dataclasses import replace

import huggingface_hub
import pytest
from samples import FACT, QUESTION, TOPIC
from servers import Reply, copying, in_turn

from deep_researcher import ResearchError, research
from deep_researcher.llm import embedded, hub
from deep_researcher.llm.model import COMPATIBLE

KEYS = {key: f"{key}-value" for provider in COMPATIBLE.values() for key in provider.keys}


def calls(model):
    return model.asked("/v1/chat/completions")


def error(status, message, **headers):
    return Reply({"error": {"message": message}}, status, "application/json", headers)


def test_with_nothing_chosen_a_local_chat_model_is_used(model, web, lighthouse, connections):
    names = [{"name": "big:120b-cloud"}, {"name": "far", "remote_host": "x"}, {"name": "embed"}]
    model.routes["/api/tags"] = {"models": [*names, {"name": "tiny"}]}
    model.routes["/api/show"] = lambda request: {
        "capabilities": ["embedding" if request.json["model"] == "embed" else "completion"]
    }
    assert research(QUESTION, **KEYS).usage["model"] == "ollama:tiny"
    assert set(connections) == {model.host, web.host}


def test_a_missing_model_gets_the_line_to_type(lighthouse):
    with pytest.raises(ResearchError, match="ollama pull missing:7b"):
        research(QUESTION, local_llm="missing:7b")


def test_a_library_call_downloads_no_model_unasked(lighthouse):
    with pytest.raises(ResearchError, match="LLM_PROVIDER=embedded"):
        research(QUESTION, ollama_base_url="127.0.0.1:9")


@pytest.mark.parametrize("name", COMPATIBLE)
def test_each_provider_gets_its_own_key_and_parameters(model, lighthouse, monkeypatch, name):
    provider = COMPATIBLE[name]
    monkeypatch.setitem(COMPATIBLE, name, replace(provider, url=f"{model.url}/v1"))
    report = research(QUESTION, llm_provider=name, **KEYS)
    call = calls(model)[-1]
    assert FACT in report.running_summary
    assert call.headers["Authorization"] == f"Bearer {provider.keys[0]}-value"
    assert call.json["model"] == (provider.default_model or "tiny")
    assert {"max_tokens", "max_completion_tokens"} & set(call.json) == {provider.limit}
    assert ("temperature" in call.json) == (not provider.default_model)
    assert "-value" not in repr(report)


def test_a_cloud_provider_without_its_key(lighthouse):
    with pytest.raises(ResearchError, match="GEMINI_API_KEY"):
        research(QUESTION, local_llm="gemini:flash", openai_api_key="other")


def test_a_local_server_needs_no_key(model, lighthouse):
    assert research(QUESTION, openai_base_url=model.url).answer == FACT


@pytest.mark.parametrize("parameter", ["temperature", "max_tokens"])
def test_a_refused_parameter_is_left_out(model, lighthouse, parameter):
    model.script = in_turn(error(400, f"Unsupported value: '{parameter}'"), copying)
    assert research(QUESTION, openai_base_url=model.url).answer == FACT
    assert [parameter in call.json for call in calls(model)] == [True, False]


@pytest.mark.parametrize(
    ("status", "body", "told"),
    [
        (400, "No model is loaded", "No model is loaded"),
        (429, {"message": "Pay up", "code": "insufficient_quota"}, "Pay up"),
    ],
)
def test_a_refusal_is_told_and_not_tried_again(model, lighthouse, status, body, told):
    model.script = Reply({"error": body}, status, "application/json")
    with pytest.raises(ResearchError, match=told):
        research(QUESTION, openai_base_url=model.url)
    assert len(calls(model)) == 1


def test_a_rate_limit_is_waited_out(model, lighthouse):
    model.script = in_turn(error(429, "Slow down", **{"Retry-After": "0.1"}), copying)
    assert research(QUESTION, openai_base_url=model.url).answer == FACT


def test_a_request_too_large_for_the_plan_is_made_smaller(strong, web):
    for n in range(9):
        web.page(f"Velmar {n}", f"The Velmar Lighthouse works with gear {n}. " * 12)
    strong.script = in_turn("{}", error(429, "Request too large: tokens per min"), "unknown")
    research(TOPIC, research_depth="quick")
    assert len(strong.prompts[2]) < 0.8 * len(strong.prompts[1])


@pytest.fixture
def mirror(server, monkeypatch, tmp_path):
    """A model hub that has one GGUF file."""
    constants = huggingface_hub.constants
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_url", lambda repo, name: f"{server.url}/{repo}/{name}"
    )

    def file(request):
        start = int(request.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        headers = {"ETag": '"v1"', "X-Repo-Commit": "0" * 40, "Content-Length": 8 - start}
        return Reply(b"GGUF1234"[start:], 206 if start else 200, headers=headers)

    server.routes["/a/b/c.gguf"] = file
    return server


def test_an_interrupted_download_goes_on_where_it_stopped(mirror):
    hub.folder("a/b").mkdir(parents=True)
    (hub.folder("a/b") / "c.gguf.v1.part").write_bytes(b"GGUF1")
    assert hub.download("a/b", "c.gguf", print).read_bytes() == b"GGUF1234"
    assert mirror.requests[-1].headers["Range"] == "bytes=5-"


@pytest.mark.parametrize("status", [403, 404])
def test_a_mirror_without_the_default_model_gets_the_fallback(mirror, monkeypatch, status):
    said = []
    mirror.routes[f"/{embedded.DEFAULT}"] = Reply(status=status)
    monkeypatch.setattr(embedded, "FALLBACK", "a/b/c.gguf")
    assert embedded.obtain(None, True, said.append) == "a/b/c.gguf"
    assert f"answered {status}" in said[0]


def test_any_other_failure_says_to_try_again(mirror):
    mirror.routes[f"/{embedded.DEFAULT}"] = Reply(status=400)
    with pytest.raises(ResearchError, match="Try again"):
        embedded.obtain(None, True, print)
