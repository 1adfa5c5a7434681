import gc
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import uvicorn
from hypothesis import settings
from offline import NOWHERE
from samples import FACT, WORKINGS
from servers import Model, Server, Web, unused_port, wait_for_port

from deep_researcher.settings import Settings

TRACERS = ("LANGSMITH", "LANGCHAIN", "LOGFIRE", "OTEL_")

gc.set_threshold(50_000)  # as the commands do
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=5000, database=None)
settings.load_profile("quick")


class NoWaiting(dict):
    def __setitem__(self, name, turn):
        pass


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """None of the developer's settings, and every service on loopback."""
    for name in list(os.environ):
        theirs = name.lower().endswith("_proxy") or name.startswith(TRACERS)
        if theirs or name.lower() in Settings.model_fields:
            monkeypatch.delenv(name)
    for name in Settings.model_fields:
        if name.endswith("_base_url") and name != "openai_base_url":
            monkeypatch.setenv(name.upper(), NOWHERE)
    monkeypatch.setenv("DEEP_RESEARCHER_HOME", str(tmp_path / ".home"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("deep_researcher.engines.searcher.BACKOFF", 0)
    monkeypatch.setattr("deep_researcher.reading.pacing.NEXT_TURN", NoWaiting())


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    """The addresses that this process connected to. Only loopback is let through."""
    made, connect = [], socket.socket.connect

    def recording(self, address):
        if self.family == socket.AF_UNIX:  # the process that commands are forked from
            return connect(self, address)
        made.append(f"{address[0]}:{address[1]}")
        if address[0] != "127.0.0.1":
            raise OSError("the tests stay on loopback")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", recording)
    yield made
    assert [address for address in made if not address.startswith("127.0.0.1:")] == []


@pytest.fixture
def server():
    yield (started := Server())
    started.close()


@pytest.fixture
def model(isolated, monkeypatch):
    started = Model()
    monkeypatch.setenv("OLLAMA_BASE_URL", started.url)
    yield started
    started.close()


@pytest.fixture
def web(model, monkeypatch):
    started = Web()
    monkeypatch.setenv("SEARXNG_URL", started.url)
    monkeypatch.setenv("FETCH_ALLOW_HOSTS", started.host)
    yield started
    started.close()


@pytest.fixture
def lighthouse(web):
    """The address of a page that answers QUESTION and TOPIC."""
    return web.page("Velmar Lighthouse", " ".join([FACT, *WORKINGS]))


@pytest.fixture
def strong(model, monkeypatch):
    """The same server, as a model with a large window behind OpenAI's API."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("CONTEXT_WINDOW", "128000")
    return model


@pytest.fixture
def free_port():
    return unused_port()


@pytest.fixture
def redis(free_port, monkeypatch):
    if not (shutil.which("redis-server") or os.environ.get("CI")):
        pytest.skip("redis-server is not installed")
    line = ["redis-server", "--bind", "127.0.0.1", "--port", str(free_port), "--save", ""]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        wait_for_port(process, free_port)
        monkeypatch.setenv("REDIS_URL", url := f"redis://127.0.0.1:{free_port}")
        yield url
        process.kill()


@pytest.fixture
def serve(web, monkeypatch):
    """Starts the app with some more variables set, and gives a client for it."""
    from deep_researcher.server.app import create_app  # xdist's main process need not wait for it

    with ExitStack() as stack:

        def start(**variables):
            for name, value in variables.items():
                monkeypatch.setenv(name, value)
            listener = socket.create_server(("127.0.0.1", 0))
            config = uvicorn.Config(
                create_app(Path()), log_level="error", timeout_graceful_shutdown=0
            )
            server = uvicorn.Server(config)
            (thread := threading.Thread(target=server.run, args=[[listener]])).start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=url, timeout=60, verify=False))

        yield start
