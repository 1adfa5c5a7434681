"""The team's server under load, with faults. Everything is on loopback, and the model is a script.

    TEAM_ENV=... PYTHONPATH=tests python benchmarks/load.py [--runs 500] [--workers 2] [--calm]

Each run asks for the height of its own invented lighthouse, and is shown two others' pages too.
Unless --calm, a fifth of all requests fail, stall or return rubbish; one worker is killed after a
fifth of the runs and started anew, and Redis after half of them.
"""

import argparse
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
from cluster import TOKENS, Cluster, kill
from langgraph_sdk import get_sync_client
from lighthouses import NAMES, world

AT_ONCE, MAX_SECONDS = 50, 1500


def verdict(n, state, pages):
    urls = {source["id"]: source["url"] for source in state["sources_gathered"]}
    citations = [citation for claim in state["claims"] for citation in claim["citations"]]
    if any(one["quote"] not in pages[urls[one["source_id"]]] for one in citations):
        return "FAULT: a quote is not verbatim"
    if NAMES[n] not in state["research_topic"] or not set(urls.values()) <= {*[*pages][n : n + 3]}:
        return "FAULT: mixed with another run"
    if not state["answer"]:
        return "a report with no answer"
    if NAMES[n] not in state["answer"]:
        return f"a report on another lighthouse, at confidence {state['confidence']:g}"
    return "a report with its own answer"


class Load:
    def __init__(self, cluster, pages):
        self.pages, self.ended, self.refused = pages, [], 0
        self.deadline = time.monotonic() + MAX_SECONDS
        self.clients = [get_sync_client(url=url, api_key=TOKENS["ana"]) for url in cluster.workers]

    def ask(self, call, n):
        """As through a load balancer: a request that one process fails goes to the next."""
        while time.monotonic() < self.deadline:
            with suppress(httpx.HTTPError):
                return call(self.clients[n % len(self.clients)])
            self.refused, n = self.refused + 1, n + 1
            time.sleep(0.5)
        raise TimeoutError

    def outcome(self, n):
        topic = {"research_topic": f"How tall is the {NAMES[n]} Lighthouse today?"}

        def begin(client):
            thread = client.threads.create()["thread_id"]
            return thread, client.runs.create(thread, "deep_researcher", input=topic)["run_id"]

        ids, run = self.ask(begin, n), {"status": "pending"}
        while run["status"] in ("pending", "running"):
            time.sleep(2)
            run = self.ask(lambda client: client.runs.get(*ids), n)
        if run["status"] == "success":
            return verdict(n, run["output"], self.pages)
        return re.sub(r" at http\S+| failed.*| timed out.*", "", f"error: {run['error_message']}")

    def one(self, n):
        try:
            self.ended.append(self.outcome(n))
        except TimeoutError:
            self.ended.append("FAULT: lost")


def memory(worker):
    """Mapped files, such as the helper models' weights, are paged in as new words come up."""
    usage = [process.memory_info() for process in psutil.Process(worker.pid).children(True)]
    whole, files = (sum(getattr(one, kind) for one in usage) / 10**6 for kind in ("rss", "shared"))
    return f"{whole - files:.0f} MB, and {files:.0f} MB of mapped files"


def watch(load, cluster, runs, calm):
    first, *others = cluster.workers
    for tenth in range(1, 11):
        while len(load.ended) < tenth * runs // 10:
            time.sleep(0.2)
        print(f"after {len(load.ended)} runs: {memory(cluster.workers[first])}", flush=True)
        if not calm and others and tenth == 2:
            kill(cluster.workers[others[0]])
            cluster.start_worker(httpx.URL(others[0]).port)
        if not calm and tenth == 5:
            kill(cluster.redis)
            time.sleep(3)
            cluster.start_redis()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, choices=range(10, 1300), metavar="N")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--calm", action="store_true")
    options = parser.parse_args()
    web, model, pages = world(options.runs, 0 if options.calm else 0.2)
    variables = {"SEARXNG_URL": web.url, "FETCH_ALLOW_HOSTS": web.host, "MODEL_TIMEOUT": "20"}
    with Cluster(variables | {"OLLAMA_BASE_URL": model.url, "LOG_LEVEL": "CRITICAL"}) as cluster:
        for _ in range(options.workers):
            cluster.start_worker()
        load, start = Load(cluster, pages), time.monotonic()
        watcher = threading.Thread(target=watch, args=[load, cluster, options.runs, options.calm])
        watcher.start()
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(load.one, range(options.runs)))
        watcher.join()
        print(f"{60 * options.runs / (time.monotonic() - start):.0f} runs a minute")
    print(f"{load.refused} requests had to be sent again")
    for ending, count in Counter(load.ended).most_common():
        print(count, ending)
    sys.exit(any("FAULT" in ending for ending in load.ended))
