"""Extraction: text that must be extracted is, and text that must not be is not.

python benchmarks/pages.py DATA
"""

import sys
from collections import Counter
from pathlib import Path

from scoring import load

from deep_researcher.errors import UnreadableError
from deep_researcher.reading import formats


def extracted(path, url):
    try:
        blocks = formats.read(path.read_bytes(), "text/html", url).blocks
    except UnreadableError:
        return ""
    return " ".join(" ".join(f"{block.heading} {block.text}" for block in blocks).split())


if __name__ == "__main__":
    folder, counts = Path(sys.argv[1]) / "pages", Counter()
    for row in load(folder / "gold.jsonl"):
        text = extracted(folder / row["file"], row["url"])
        for side in ("with", "without"):
            counts.update((side, " ".join(piece.split()) in text) for piece in row[side])
    right, missed, wrong = counts["with", True], counts["with", False], counts["without", True]
    print(f"{right} found, {missed} missed, {wrong} unwanted")
    print(f"F1 {2 * right / (2 * right + missed + wrong):.3f}")
