"""Questions end to end, each through `python main.py` with empty caches and the real model.

    python benchmarks/questions.py QUESTIONS.jsonl --out RUNS.jsonl [--skip N] [--limit N]

Rows that are already in --out are kept, so a run can go on later. With --without-gold, each
question's own pages are taken off the web. Broad topics are scored by their key points.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median
from urllib.request import urlopen

from scoring import body, contains, found_gold, is_right, load, share, web_without_gold

MAIN = Path(__file__).parent.parent / "main.py"
LEVELS = {"8 to 10": (8, 10), "5 to 7": (4.1, 7.9), "3 to 4": (2.1, 4), "0 to 2": (0, 2)}


def metered():
    with urlopen(f"{os.environ['OLLAMA_BASE_URL']}/meter", timeout=10) as reply:
        return {"model_ms": 0, "tokens_in": 0, "tokens_out": 0} | json.load(reply)


def timed(question, environment):
    start = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, MAIN, question],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    state = json.load(process.stdout)
    megabytes = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 10**6
    return {"state": state, "seconds": time.monotonic() - start, "megabytes": megabytes}


def ask(row, without_gold):
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"DEEP_RESEARCHER_HOME": home}
        if without_gold:
            environment["SEARXNG_URL"] = web_without_gold(row)
        metered()
        first = timed(row["question"], environment) | metered()
        return row | first | {"again": timed(row["question"], environment)["seconds"]}


def costs(rows):
    own = [row["seconds"] - row["model_ms"] / 1000 for row in rows]
    read, written = (fmean(row[key] for row in rows) for key in ("tokens_in", "tokens_out"))
    yield f"tokens: {read:.0f} in, {written:.0f} out"
    yield f"seconds: {fmean(row['seconds'] for row in rows):.1f} in all"
    yield f"own seconds: mean {fmean(own):.1f}, median {median(own):.1f}, most {max(own):.1f}"
    yield f"own memory: at most {max(row['megabytes'] for row in rows):.0f} MB"
    yield f"asked again: {fmean(row['again'] for row in rows):.1f} s"


def answers(rows):
    states = [(row, row["state"]) for row in rows]
    reported = (contains(body(s), r["answers"]) and len(body(s).split()) <= 250 for r, s in states)
    yield f"right: {share(is_right(*pair) for pair in states)}"
    yield f"all gold pages: {share(found_gold(*pair) for pair in states)}"
    yield f"answer in a body of at most 250 words: {share(reported)}"
    yield f"empty or at most 4: {share(not s['answer'] or s['confidence'] <= 4 for _, s in states)}"
    for level, (low, high) in LEVELS.items():
        there = (is_right(r, s) for r, s in states if low <= s["confidence"] <= high)
        yield f"right at confidence {level}: {share(there)}"


def topics(rows):
    for row in rows:
        text = body(row["state"]).partition("\n")[2]
        made = (bool(re.search(p["pattern"], text, re.I | re.S)) for p in row["key_points"])
        yield f"{share(made)} in {len(text.split())} words: {row['question']}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--without-gold", action="store_true")
    options = parser.parse_args()
    options.out.touch()
    asked = {row["question"] for row in load(options.out)}
    for row in load(options.questions)[options.skip :][: options.limit]:
        if row["question"] not in asked:
            with options.out.open("a") as out:
                print(json.dumps(ask(row, options.without_gold)), file=out)
    rows = load(options.out)
    print(*(topics if "key_points" in rows[0] else answers)(rows), *costs(rows), sep="\n")
