"""Two real Aegra processes. `.ci/run` installs them: `TEAM_ENV=... pytest -n0 tests/team.py`."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from cluster import TOKENS, Cluster, kill
from langgraph_sdk import get_sync_client
from samples import FACT, QUESTION
from servers import Model, Web, copying, in_turn

TOPIC = {"research_topic": QUESTION}


@pytest.fixture(scope="module")
def team():
    web, model = Web(), Model()
    web.page("Velmar Lighthouse", FACT)
    variables = {"SEARXNG_URL": web.url, "FETCH_ALLOW_HOSTS": web.host, "SEARCH_API": "searxng"}
    with Cluster(variables | {"OLLAMA_BASE_URL": model.url}) as cluster:
        cluster.callback(web.close)
        cluster.callback(model.close)
        cluster.web, cluster.model = web, model
        cluster.urls = [cluster.start_worker(), cluster.start_worker()]
        yield cluster


def client(team, user="ana", worker=0):
    return get_sync_client(url=team.urls[worker], api_key=TOKENS[user])


def begin(ana, **run):
    thread = ana.threads.create()["thread_id"]
    return thread, ana.runs.create(thread, "deep_researcher", **{"input": TOPIC, **run})["run_id"]


def error_of(ana, thread, run):
    ana.runs.join(thread, run)
    return ana.runs.get(thread, run)["error_message"] or ""


@pytest.mark.parametrize("headers", [{}, {"x-api-key": "wrong"}, {"x-auth-scheme": "langsmith"}])
def test_nobody_gets_in_without_a_token(team, headers):
    assert httpx.post(f"{team.urls[0]}/threads", json={}, headers=headers).status_code == 401


def test_it_refuses_to_start_without_users(team, free_port):
    line = [team.programs / "python", "-m", "uvicorn", "aegra_api.main:app", f"--port={free_port}"]
    config = {"AEGRA_CONFIG": str(team.workers[team.urls[0]].args[3]), "TEAM_TOKENS": ""}
    done = subprocess.run(line, env=team.variables | config, capture_output=True, timeout=120)
    assert (done.returncode != 0, b"Set TEAM_TOKENS" in done.stdout + done.stderr) == (True, True)


def test_a_run_is_seen_from_each_process_and_only_by_its_user(team):
    thread, run = begin(client(team))
    assert client(team, worker=1).runs.join(thread, run)["answer"] == FACT
    bo = client(team, "bo")
    assert bo.threads.search() == []
    for pry in (
        lambda: bo.threads.get_state(thread),
        lambda: bo.threads.get_history(thread),
        lambda: bo.runs.get(thread, run),
        lambda: bo.runs.create(thread, "deep_researcher", input=TOPIC),
        lambda: bo.threads.delete(thread),
    ):
        with pytest.raises(httpx.HTTPStatusError, match=r"(?i)not found|404"):
            pry()


def test_progress_is_streamed_and_the_plan_can_be_edited(team):
    ana = client(team)
    thread, run = begin(ana, context={"review_plan": True})
    ana.runs.join(thread, run)
    assert ana.runs.get(thread, run)["status"] == "interrupted"
    events = ana.runs.stream(
        thread, "deep_researcher", command={"resume": True}, stream_mode="custom"
    )
    assert "search" in [event.data["step"] for event in events if event.event == "custom"]
    assert ana.threads.get_state(thread)["values"]["answer"] == FACT


def test_the_processes_share_one_cache(team):
    client(team).runs.join(*begin(client(team)))
    asked = len(team.web.requests)
    with ThreadPoolExecutor(8) as pool:
        users = [client(team, worker=n % 2) for n in range(8)]
        states = list(pool.map(lambda ana: ana.runs.join(*begin(ana)), users))
    assert ({state["answer"] for state in states}, len(team.web.requests)) == ({FACT}, asked)
    assert not (team.folder / "home").exists()


def test_a_caller_sets_no_address_path_or_key(team, server):
    ana = client(team)
    context = {"ollama_base_url": server.url, "searxng_url": server.url, "docs_path": "."}
    run = begin(ana, context=context | {"fresh": True}, webhook=server.url)
    assert (ana.runs.join(*run)["answer"], server.requests) == (FACT, [])
    assert "operator" in error_of(ana, *begin(ana, context={"local_llm": "/other.gguf"}))
    assert "does not search" in error_of(ana, *begin(ana, context={"search_api": "docs"}))


@pytest.mark.parametrize("key", ["run_settings", "model"])
def test_nor_by_rewriting_the_state(team, key):
    ana = client(team)
    thread, run = begin(ana, context={"review_plan": True})
    ana.runs.join(thread, run)
    forged = {
        "run_settings": {"search_api": "docs", "docs_path": "."},
        "model": {"provider": "embedded", "name": "/other.gguf", "window": 4096},
    }
    command = {"resume": True, "update": {key: forged[key]}}
    run = ana.runs.create(thread, "deep_researcher", command=command)["run_id"]
    assert "his server" in error_of(ana, thread, run)


def test_a_run_outlives_its_process(team):
    asked = threading.Event()
    team.model.script = in_turn(lambda prompt: asked.set() or team.model.silence(), copying)
    run = begin(client(team), context={"fresh": True})
    assert asked.wait(60)
    for process in team.workers.values():  # either may have taken it
        kill(process)
    team.urls = [team.start_worker()]
    while (status := client(team).runs.get(*run)["status"]) in ("pending", "running"):
        time.sleep(0.5)
    assert (status, client(team).runs.join(*run)["answer"]) == ("success", FACT)
