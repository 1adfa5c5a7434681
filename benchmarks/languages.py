"""Retrieval beyond English: whether the gold paragraph is among the passages chosen.

    python benchmarks/languages.py DATA

Each language's paragraphs are written to a folder and researched as --docs, for one loop and with
no chat model, so no translation helps.
"""

import sys
import tempfile
from pathlib import Path

from scoring import SILENT, load, share

from deep_researcher import build_graph


def finds(graph, row, path):
    topic = {"research_topic": row["question"]}
    for update in graph.stream(topic, stream_mode="updates"):
        if "web_research" in update:
            passages = update["web_research"]["questions"][0]["passages"]
            return any(passage["url"] == str(path) for passage in passages)
    return False


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).glob("languages/*.jsonl")):
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
            rows = {Path(folder, f"{n}.md"): row for n, row in enumerate(load(file))}
            for path, row in rows.items():
                path.write_text("# {title}\n\n{text}".format(**row["paragraphs"][0]), "utf-8")
            graph = build_graph({"docs_path": folder, "deep_researcher_home": home}, SILENT)
            print(file.stem, share(finds(graph, row, path) for path, row in rows.items()))
