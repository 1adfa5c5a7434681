"""The team's server under load, with faults. Everything is on loopback, and the model is a script.

    TEAM_ENV=... python benchmarks/load.py [--runs 500] [--workers 2] [--calm]

Each run asks for the height of its own invented lighthouse, and is shown two others' pages too.
Unless --calm, a fifth of all requests fail, stall or return rubbish; one worker is killed after a
fifth of the runs and started anew, and Redis after half of them.
"""

import argparse
import itertools
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

import httpx
import psutil
from langgraph_sdk import get_sync_client

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from cluster import TOKENS, Cluster, kill
from servers import Model, Reply, Web

AT_ONCE, MAX_SECONDS, MODEL_SECONDS = 50, 1500, 1
SYLLABLES = ["vel", "kor", "mar", "tan", "dus", "fen", "lo", "rik", "sab", "nor", "bri", "gal"]
NAMES = ["".join(three).title() for three in itertools.permutations(SYLLABLES, 3)]


def text_of(n):
    name = f"The {NAMES[n]} Lighthouse"
    return f"{name} is {n + 20} metres tall. {name} is painted white, and has a rotating lens."


def faulty(route, server, share, random):
    def answer(request):
        match random.randrange(3) if random.random() < share else None:
            case 0:
                return Reply("Out of order", 500)
            case 1:
                return server.closed.wait(60) and ""
            case 2:
                return Reply(random.randbytes(300))
        return route(request) if callable(route) else route

    return answer


def world(runs, share):
    web, model, random = Web(), Model(), Random(0)
    urls = [web.page(f"{NAMES[n]} Lighthouse", text_of(n)) for n in range(runs + 2)]

    def search(request):
        named = [n for n in range(runs) if NAMES[n].lower() in request.query["q"].lower().split()]
        hits = [url for n in named[:1] for url in urls[n : n + 3]]
        return {"results": [{"url": url, "title": "", "content": ""} for url in hits]}

    copying, web.routes["/search"] = model.script, search
    model.script = lambda prompt: time.sleep(MODEL_SECONDS) or copying(prompt)
    web.routes = {path: faulty(route, web, share, random) for path, route in web.routes.items()}
    model.routes["/api/chat"] = faulty(model.routes["/api/chat"], model, share, random)
    return web, model, {url: text_of(n) for n, url in enumerate(urls)}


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
        for client in itertools.islice(itertools.cycle(self.clients), n % 2, None):
            if time.monotonic() > self.deadline:
                raise TimeoutError
            with suppress(httpx.HTTPError):
                return call(client)
            self.refused += 1
            time.sleep(0.5)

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


def megabytes(worker):
    processes = psutil.Process(worker.pid).children(recursive=True)
    return round(sum(process.memory_info().rss for process in processes) / 10**6)


def watch(load, cluster, runs, calm):
    first, *others = cluster.workers
    for tenth in range(1, 11):
        while len(load.ended) < tenth * runs // 10:
            time.sleep(0.2)
        print(f"after {len(load.ended)} runs: {megabytes(cluster.workers[first])} MB", flush=True)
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
