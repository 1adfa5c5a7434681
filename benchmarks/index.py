"""The index of --docs: building it, and a later query until the passages are chosen.

    python benchmarks/index.py FOLDER [--copies 10]

No chat model is used. The later query's time leaves out starting Python and importing.
"""

import argparse
import resource
import shutil
import tempfile
import time
from pathlib import Path

from scoring import LABELLED, SILENT, load

from deep_researcher import build_graph


def seconds_to_passages(graph, question):
    start = time.monotonic()
    updates = graph.stream({"research_topic": question}, stream_mode="updates")
    next(update for update in updates if "web_research" in update)
    return time.monotonic() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        for n in range(options.copies):
            shutil.copytree(options.folder, Path(folder, str(n)))
        graph = build_graph({"docs_path": folder, "deep_researcher_home": home}, SILENT)
        rows = load(LABELLED / "manuals.jsonl")[:11]
        first, *later = (seconds_to_passages(graph, row["question"]) for row in rows)
        size = sum(file.stat().st_size for file in Path(home).glob("index/*"))
    print(f"first index: {first:.0f} s, {size / 10**6:.0f} MB")
    print(f"later queries: mean {sum(later) / len(later):.2f} s, most {max(later):.2f} s")
    print(f"memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 10**6:.0f} MB")
