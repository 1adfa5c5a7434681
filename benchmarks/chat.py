"""Chat over HTTP, with a scripted model: how soon the first status comes, and fifty at once.

PYTHONPATH=tests python benchmarks/chat.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from lighthouses import NAMES, world
from scoring import share
from servers import unused_port, wait_for_port

CHATS = 50


def say(client, n, message):
    start = time.monotonic()
    body = {"session_id": str(n), "message": message}
    with client.stream("POST", "/api/chat", json=body) as response:
        lines = (line for line in response.iter_lines() if line.startswith("data: "))
        assert json.loads(next(lines)[6:])["type"] == "status"
        seconds, events = time.monotonic() - start, [json.loads(line[6:]) for line in lines]
    return seconds, "".join(event["text"] for event in events if event["type"] == "token")


def converse(client, n):
    """The follow-up names no lighthouse, so only its own conversation can tell which is meant."""
    seconds, _ = say(client, n, f"What colour is the {NAMES[n]} Lighthouse painted?")
    _, answer = say(client, n, "How tall is it?")
    return seconds, answer.startswith(f"“The {NAMES[n]} Lighthouse is {n + 20} metres tall.")


if __name__ == "__main__":
    (web, model, _), port = world(CHATS + 1, 0), unused_port()
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {
            "SEARXNG_URL": web.url,
            "FETCH_ALLOW_HOSTS": web.host,
            "OLLAMA_BASE_URL": model.url,
            "DEEP_RESEARCHER_HOME": home,
        }
        line = [sys.executable, "-m", "deep_researcher", "serve", "--port", str(port)]
        with subprocess.Popen(line, env=variables) as server:
            try:
                wait_for_port(server, port)
                client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300)
                print(f"first status, on a cold server: {converse(client, CHATS)[0]:.2f} s")
                with ThreadPoolExecutor(CHATS) as pool:
                    chats = list(pool.map(converse, [client] * CHATS, range(CHATS)))
            finally:
                server.kill()
    print(f"first status, {CHATS} at once: at most {max(seconds for seconds, _ in chats):.2f} s")
    print(f"follow-ups answered from their own conversation: {share(own for _, own in chats)}")
