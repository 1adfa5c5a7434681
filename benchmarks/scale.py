"""Time and memory at ten times the usual pages, page size and loops.

    python benchmarks/scale.py DATA

Pages are made of real paragraphs and served on loopback. The model is a script that always asks
for more, so that every loop runs. Each case has a process of its own, with empty caches.
"""

import itertools
import json
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

from langchain_core.language_models import SimpleChatModel
from scoring import load

from deep_researcher import research
from deep_researcher.nodes import web_research

USUAL = {"pages": 10, "paragraphs": 40, "loops": 3}  # pages for a query, paragraphs in a page


class Curious(SimpleChatModel):
    questions: list[str]
    _llm_type = "curious"

    def _call(self, messages, *_, **__):
        asks = "Reply in JSON" in messages[-1].text
        return json.dumps([{"question": self.questions.pop()}]) if asks else "unknown"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def measure(data, pages, paragraphs, loops):
    rows = load(data / "multihop/hotpotqa.jsonl")
    texts = [paragraph["text"] for row in rows for paragraph in row["paragraphs"]]
    web_research.PAGES, numbers = pages, itertools.count()
    with tempfile.TemporaryDirectory() as folder:
        ThreadingHTTPServer.request_queue_size = 256
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"

        def new_pages(query):
            for n in itertools.islice(numbers, pages):
                body = "</p><p>".join(Random(n).sample(texts, paragraphs))
                Path(folder, f"{n}.html").write_text(f"<main><p>{body}</p></main>", "utf-8")
                yield f"http://{host}/{n}.html"

        start = time.monotonic()
        report = research(
            "The history of film",
            model=Curious(questions=[row["question"] for row in rows]),
            engines=[lambda query: list(new_pages(query))],
            context_window=16_000,
            max_web_research_loops=loops,
            fetch_allow_hosts=host,
            deep_researcher_home=folder,
        )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 10**6
    read = f"{len(report.sources_gathered)} pages in {report.research_loop_count} loops"
    return f"{read}, {time.monotonic() - start:.1f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    for name in ("nothing", *USUAL):
        case = {key: value * (10 if key == name else 1) for key, value in USUAL.items()}
        with ProcessPoolExecutor(1) as pool:
            print(f"{name} times ten:", pool.submit(measure, Path(sys.argv[1]), **case).result())
