"""The graph under a real `langgraph dev`."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client
from offline import NOWHERE
from samples import CHECKOUT, FACT, QUESTION
from servers import Model, Web, unused_port, wait_for_port
from test_docs import examples

from deep_researcher.settings import RunSettings, Settings


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder, web, model = tmp_path_factory.mktemp("server"), Web(), Model()
    web.page("Velmar Lighthouse", FACT)
    web.page("Harbour crane", "Odile Brandt painted the harbour crane.")
    for name in ("langgraph.json", "configuration.py"):
        shutil.copy(CHECKOUT / name, folder)
    port = unused_port()
    inherited = {k: v for k, v in os.environ.items() if k.lower() not in Settings.model_fields}
    variables = inherited | {
        "SEARXNG_URL": web.url,
        "FETCH_ALLOW_HOSTS": web.host,
        "OLLAMA_BASE_URL": model.url,
        "DUCKDUCKGO_BASE_URL": NOWHERE,
        "DEEP_RESEARCHER_HOME": str(folder / "home"),
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGSMITH_API_KEY": "",
    }
    program = Path(sys.executable).with_name("langgraph")
    line = [program, "dev", "--no-browser", "--no-reload", "--port", str(port)]
    with subprocess.Popen(line, cwd=folder, env=variables) as process:
        wait_for_port(process, port)
        yield f"http://127.0.0.1:{port}"
        process.kill()
    web.close()
    model.close()


@pytest.fixture
def client(url):
    return get_sync_client(url=url, api_key=None)


def test_studio_sees_one_input_and_the_settings_of_a_run(client):
    schemas = client.assistants.get_schemas(client.assistants.search()[0]["assistant_id"])
    settings = schemas["context_schema"]["properties"]
    assert list(schemas["input_schema"]["properties"]) == ["research_topic"]
    assert set(settings) == set(RunSettings.model_fields)
    assert all(setting["description"] for setting in settings.values())
    assert settings["research_depth"]["enum"] == ["quick", "standard", "deep"]


def test_a_second_topic_on_a_thread_inherits_nothing(client):
    thread = client.threads.create()["thread_id"]
    first = client.runs.wait(
        thread,
        "deep_researcher",
        input={"research_topic": QUESTION},
        context={"research_language": "de"},
    )
    assert (first["answer"], "## Quellen" in first["running_summary"]) == (FACT, True)
    topic = {"research_topic": "Who painted the harbour crane?"}
    events = list(
        client.runs.stream(thread, "deep_researcher", input=topic, stream_mode=["custom", "values"])
    )
    second = [event.data for event in events if event.event == "values"][-1]
    assert "search" in [event.data["step"] for event in events if event.event == "custom"]
    assert ("Brandt" in second["answer"], second["research_loop_count"]) == (True, 1)
    assert "Velmar" not in str(second)
    assert "## Sources" in second["running_summary"]


@pytest.mark.parametrize(
    "context",
    [
        {"llm_provider": "embedded"},
        {"local_llm": "/models/other.gguf"},
        {"search_api": "docs", "docs_path": "."},
    ],
)
def test_a_caller_opens_no_path_and_starts_no_download(url, context):
    run = {
        "assistant_id": "deep_researcher",
        "input": {"research_topic": QUESTION},
        "context": context,
    }
    reply = httpx.post(f"{url}/runs/wait", json=run, timeout=60).json()
    assert reply["__error__"]["error"] == "SettingsError"


def test_the_examples_in_the_docs(url, capsys):
    for example in examples("server.md"):
        exec(example.replace("http://127.0.0.1:2024", url), {"asyncio": asyncio})
        assert FACT in capsys.readouterr().out
