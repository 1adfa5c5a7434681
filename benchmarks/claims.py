"""The claim check: on AttributionBench, on sentences made false, and on sentences reworded.

    python benchmarks/claims.py DATA [--tuning] [--no-model]

Thresholds were chosen on every third attribution row, the first 80 reworded sentences and seed 0.
Those are used with --tuning, and otherwise left out.
"""

import argparse
from functools import cache
from pathlib import Path
from random import Random

import altered
from scoring import LABELLED, load, share

from deep_researcher.evidence.checker import without_tags
from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.passages import Block, Document, cut
from deep_researcher.evidence.support import support
from deep_researcher.evidence.words import sentences
from deep_researcher.llm.encoders import Judge


def passages(title, text):
    blocks = [Block(line) for line in text.splitlines()]
    return cut(Document(Work(url=title, title=title, kind="web"), blocks))


def attribution(data, tuning):
    for n, row in enumerate(load(data / "attribution/dev.jsonl")):
        if (n % 3 == 0) == tuning:
            evidence = []
            for text in row["references"]:
                title, _, rest = (
                    text.partition("\n\n") if text.startswith("Title:") else ("", "", text)
                )
                evidence += passages(title.removeprefix("Title:").strip(), rest)
            yield row["attribution_label"], without_tags(row["claim"]), evidence


def made_false(pages, tuning):
    random = Random(0 if tuning else 1)
    for title in random.sample(sorted(pages), 400):
        other = random.choice(sorted(pages))
        own, theirs = (
            [s for s in sentences(pages[t]) if len(s.split()) >= 8] for t in (title, other)
        )
        if not (own and theirs):
            continue
        sentence = random.choice(own)
        evidence = passages(title, pages[title]) + passages(other, pages[other])
        for change in (altered.swap_number, altered.swap_name, altered.negate):
            if (claim := change(sentence, pages[title], pages[other], random)) not in (
                None,
                sentence,
            ):
                yield change.__name__, claim, evidence
        second = random.choice([s for s in own if s != sentence][: random.choice([0, 9])] or theirs)
        yield "splice", altered.splice(sentence, second), evidence


def reworded(pages, tuning):
    rows = load(LABELLED / "reworded.jsonl")
    for row in rows[:80] if tuning else rows[80:]:
        yield "reworded", row["reworded"], passages(row["title"], pages[row["title"]])


def cases(data, tuning):
    rows = load(data / "multihop/hotpotqa.jsonl")
    pages = {page["title"]: page["text"] for row in rows for page in row["paragraphs"]}
    return [*attribution(data, tuning), *made_false(pages, tuning), *reworded(pages, tuning)]


def measure(cases, judge):
    accepted = {}
    for kind, claim, evidence in cases:
        verdict = all(support(sentence, evidence, judge) for sentence in sentences(claim))
        accepted.setdefault(kind, []).append(verdict)
    true, false = accepted.pop("attributable"), accepted.pop("not attributable")
    balanced = (sum(true) / len(true) + 1 - sum(false) / len(false)) / 2
    yield f"attribution: balanced accuracy {balanced:.1%}"
    yield f"attribution: accepts true {share(true)}, false {share(false)}"
    yield f"reworded: accepts {share(accepted.pop('reworded'))}"
    for kind, verdicts in accepted.items():
        yield f"{kind}: rejects {share(not verdict for verdict in verdicts)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--no-model", action="store_true")
    options = parser.parse_args()
    judge = (lambda evidence, claim: None) if options.no_model else cache(Judge(print))
    print(*measure(cases(options.data, options.tuning), judge), sep="\n")
