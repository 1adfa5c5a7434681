"""Retrieval on the tuning questions, with no chat model. With --fit, new weights for answers.py.

python benchmarks/retrieval.py DATA [--fit] [--no-helpers]
"""

import argparse
import math
from pathlib import Path

import numpy as np
from scoring import LABELLED, SILENT, contains, found_gold, load, share, web_without_gold

from deep_researcher import build_graph
from deep_researcher.evidence import answers
from deep_researcher.evidence.ledger import spoken
from deep_researcher.llm.helpers import Helpers
from deep_researcher.nodes import one_fact


def tuning_questions(data):
    """None of these is among the questions that are scored end to end."""
    scored = {row["id"] for row in load(data / "questions-multihop.jsonl")}
    rows = load(LABELLED / "one-hop.jsonl") + load(LABELLED / "manuals.jsonl")[:30]
    for path in sorted((data / "multihop").glob("*.jsonl")):
        usable = (
            row | {"set": path.stem}
            for row in load(path)
            if row["id"] not in scored
            and "comparison" not in row["type"]
            and not contains(row["question"], row["answers"])
        )
        rows += list(usable)[:80]
    return rows


def run(row, **settings):
    """The final state, and the candidates of each loop."""
    loops = [[]]

    def recording(*arguments):
        loops.append(answers.candidates(*arguments))
        return loops[-1]

    one_fact.candidates = recording
    graph = build_graph({"max_web_research_loops": 2, **settings}, SILENT)
    return graph.invoke({"research_topic": row["question"]}), loops


def is_right(row, candidate):
    return bool(candidate.quote) and contains(spoken(candidate.quote), row["answers"])


def fit(signs, labels):
    """Logistic regression by Newton's method, with a slight pull towards zero."""
    x = np.array([[row.get(name, 0) for name in answers.WEIGHTS] for row in signs], float)
    y = np.array(labels, float)
    weights = np.zeros(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (p * (1 - p))) @ x + 0.5 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - p) - 0.5 * weights)
    return dict(zip(answers.WEIGHTS, weights.round(2).tolist(), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--no-helpers", action="store_true")
    options = parser.parse_args()
    if options.no_helpers:
        Helpers.call = lambda *arguments: None
    rows = tuning_questions(options.data)
    if options.fit:
        one_fact.CLEAR = math.inf  # so that leads are always followed
    runs = [(row, *run(row)) for row in rows]
    for name in dict.fromkeys(row["set"] for row in rows):
        own = [(row, state, loops[-1]) for row, state, loops in runs if row["set"] == name]
        gold = share(found_gold(row, state) for row, state, _ in own)
        first = share(any(is_right(row, one) for one in last[:1]) for row, _, last in own)
        print(f"{name}: all gold pages {gold}, the best sentence has the answer {first}")
    if options.fit:
        unanswerable = [row for row in rows[::3] if "gold_titles" in row]
        runs += [(row, *run(row, searxng_url=web_without_gold(row))) for row in unanswerable]
        pairs = [(one.signs, is_right(row, one)) for row, _, loops in runs for one in loops[-1]]
        print(fit(*zip(*pairs, strict=True)))
