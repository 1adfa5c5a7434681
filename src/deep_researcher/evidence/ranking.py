"""Order passages by how well they answer a question."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from typing import TypeVar

from deep_researcher.evidence.ledger import Passage, in_context
from deep_researcher.evidence.quoting import subject
from deep_researcher.evidence.words import mentions, proper_names, terms

Rank = Callable[[str, str], float | None]  # None when the ranking model can't tell or be had
T = TypeVar("T")
SECTIONS = 24
ENOUGH_TERMS = 8  # no one passage has all the terms of a long question


def bm25(query: str, texts: list[Counter[str]]) -> list[float]:
    """Over the texts at hand only, so a word that they all share counts for little."""
    scores, lengths = [0.0] * len(texts), [text.total() for text in texts]
    usual_length = sum(lengths) / len(texts) or 1 if texts else 1
    for term in set(terms(query)):
        having = [n for n, text in enumerate(texts) if term in text]
        rarity = math.log(1 + (len(texts) - len(having) + 0.5) / (len(having) + 0.5))
        for n in having:
            count = texts[n][term]
            scores[n] += rarity * count / (count + 0.6 + 0.6 * lengths[n] / usual_length)
    return scores


def overlap(question: str, text: str) -> float:
    """Log-odds from shared words alone, on the ranking model's scale."""
    wanted = set(terms(question))
    share = len(wanted.intersection(terms(text))) / max(min(len(wanted), ENOUGH_TERMS), 1)
    return 16 * min(share, 1) - 10


def best_first(passages: list[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage["score"])


def in_turn(rankings: list[list[T]]) -> list[T]:
    """The first of each, then the second of each, and so on."""
    return [item for row in zip_longest(*rankings) for item in row if item]


def broadest_first(passages: list[Passage], used: set[str]) -> list[Passage]:
    """Each source's best passage comes before any source's second."""
    taken = Counter(used)

    def turn(passage: Passage) -> int:
        taken[passage["url"]] += 1
        return taken[passage["url"]]

    return sorted(best_first(passages), key=turn)


def with_site(passage: Passage, named: list[str]) -> str:
    """A manual's pages seldom name their product, but their addresses do."""
    text, url = in_context(passage), passage["url"].lower()
    return " ".join([*(n for n in named if n.lower() in url and n not in text), text])


def on_the_subject(topic: str, passages: list[Passage]) -> list[Passage]:
    """Those of pages that name something that the topic does, unless none does.

    What one product's manual says of its log would otherwise pass for another's.
    """
    named = proper_names(topic)
    wanted = set(terms(" ".join(named)))
    pages = {p["url"] for p in passages if wanted and wanted & set(terms(with_site(p, named)))}
    return [passage for passage in passages if passage["url"] in pages] or passages


def without_namesakes(question: str, passages: list[Passage]) -> list[Passage]:
    """A page on the Korrin Lighthouse that never names Velmar is not about the Velmar Lighthouse.

    The helper models can't tell, since all its other words fit.
    """
    named = proper_names(question)
    kinds = {name.split()[-1] for name in named if " " in name}
    telling = [word for name in named for word in name.split() if word not in kinds and terms(word)]

    def is_namesake(title: str) -> bool:
        own, _, kind = title.rpartition(" ")
        return kind in kinds and not mentions(question, [own])

    titles = {p["url"]: subject(p) for p in passages if is_namesake(subject(p))}
    # A relative's page may not name the subject, but then the subject's names the relative.
    elsewhere = " ".join(p["text"] for p in passages if p["url"] not in titles)
    related = {url for url, title in titles.items() if title in elsewhere} | {
        p["url"]
        for p in passages
        if p["url"] in titles and any(mentions(with_site(p, named), [word]) for word in telling)
    }
    return [p for p in passages if p["url"] not in titles or p["url"] in related]


def scored(wordings: list[str], passages: list[Passage], rank: Rank, most: int) -> list[Passage]:
    """Shared words make a shortlist, since the ranking model is a thousand times slower."""
    named = proper_names(wordings[-1])
    texts = [with_site(passage, named) for passage in passages]
    counts = [Counter(terms(text)) for text in texts]
    scores: dict[int, float] = {}
    for wording in wordings:
        lexical = bm25(wording, counts)
        shortlist = heapq.nlargest(most, range(len(passages)), key=lexical.__getitem__)
        for n in filter(lexical.__getitem__, shortlist):
            text = texts[n]
            if (score := rank(wording, text)) is None:
                score = overlap(wording, text) + 3 * lexical[n] / lexical[shortlist[0]]
            scores[n] = max(score, scores.get(n, score))
    return best_first([passages[n] | {"score": round(score, 2)} for n, score in scores.items()])


def tour(topic: str, chosen: list[Passage], read: list[Passage], rank: Rank) -> list[Passage]:
    """How each section begins, of the pages that the chosen passages mostly come from.

    Their authors have already divided the topic, in words that no question would have guessed.
    """
    worth: Counter[str] = Counter()
    for passage in chosen:
        worth[passage["url"]] += max(round(passage["score"]), 0)
    found: list[Passage] = []
    for url, points in worth.most_common(2):
        openings: dict[str, Passage] = {}
        for passage in read if points > max(worth.values()) / 2 else ():
            if passage["url"] == url and "code" not in passage and " - " not in passage["heading"]:
                openings.setdefault(passage["heading"], passage)
        best = max(passage["score"] for passage in chosen if passage["url"] == url)
        found += [
            passage | {"score": round((passage["score"] + best) / 2, 2), "opens": True}
            for passage in (
                scored([topic], [*openings.values()], rank, SECTIONS) if len(openings) > 2 else ()
            )
        ]
    return best_first(found)


def central(passages: list[Passage]) -> list[Passage]:
    """For a summary: prose that uses the document's commonest words, and its opening and close."""
    prose = [passage for passage in passages if "code" not in passage]
    counts = [Counter(terms(passage["text"])) for passage in prose]
    spread = Counter(term for count in counts for term in count if term.isalpha())
    common = {term for term, _ in spread.most_common(25)}

    def score(n: int) -> float:
        overview = re.search(r"(?i)abstract|summary|conclusion", prose[n]["heading"])
        return 1 + len(common.intersection(counts[n])) / 4 + 3 * bool(overview) + 2 / (n + 1)

    return best_first([passage | {"score": round(score(n), 2)} for n, passage in enumerate(prose)])
