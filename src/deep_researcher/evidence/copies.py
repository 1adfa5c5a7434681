"""Tell copies of one text, and records of one work, from independent sources."""

import heapq
import re
import zlib
from urllib.parse import urlsplit

from deep_researcher.evidence.ledger import Page, Source, Work
from deep_researcher.evidence.passages import Document, cut
from deep_researcher.evidence.words import fold, words

SKETCH = 32
ALIKE = 0.6


def digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def page_from(document: Document) -> Page:
    text = " ".join(block.text for block in document.blocks)
    found = words(text[:50_000])
    shingles = {digest(" ".join(found[n : n + 4])) for n in range(max(len(found) - 3, 1))}
    # Two files may differ in one name only, and still be two contracts.
    telling = [text] if document.work["kind"] == "file" else sorted(set(re.findall(r"\d+", text)))
    return Page(
        work=document.work,
        passages=cut(document),
        sketch=heapq.nsmallest(SKETCH, shingles),
        figures=digest(" ".join(telling)),
        losses=document.losses,
    )


def likeness(one: list[int], other: list[int]) -> float:
    """An estimate of the share of wording that two texts have in common."""
    sample = sorted({*one, *other})[:SKETCH]
    return len(set(sample).intersection(one, other)) / len(sample) if sample else 0.0


def canonical(url: str) -> str:
    parts = urlsplit(url)
    if not parts.netloc:
        return url
    query = re.sub(r"(^|&)(utm_\w+|fbclid|gclid)=[^&]*", "", parts.query).lstrip("&")
    address = f"{parts.netloc.lower().removeprefix('www.')}{parts.path.rstrip('/')}?{query}"
    return re.sub(r"^arxiv\.org/(?:abs|pdf)/(.+?)(?:v\d+)?(?:\.pdf)?\?$", r"arxiv:\1", address)


def same_work(one: Work, other: Work) -> bool:
    if canonical(one["url"]) == canonical(other["url"]) or one.get("doi", 0) == other.get("doi", 1):
        return True
    if one["kind"] != "paper" or other["kind"] != "paper":
        return False
    titles = [words(re.sub(r"^RETRACTED( ARTICLE)?:", "", work["title"])) for work in (one, other)]
    authors = [
        {word for word in words(" ".join(work.get("authors", []))) if word[1:]}
        for work in (one, other)
    ]
    return titles[0] == titles[1] and (
        bool(authors[0] & authors[1]) if all(authors) else len(titles[0]) > 4
    )


def is_copy(page: Page, source: Source) -> bool:
    same_text = (
        page["figures"] == source["figures"] and likeness(page["sketch"], source["sketch"]) >= ALIKE
    )
    return same_text or same_work(page["work"], source)


def site_of(url: str) -> str:
    host = fold(urlsplit(url).hostname or url)
    labels = host.split(".")
    if labels[-1].isdigit():
        return host
    under_country = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3
    return ".".join(labels[-3 if under_country else -2 :])


def voice_of(page: Page, sources: list[Source], by_document: bool) -> str:
    """A lightly edited copy speaks with its original's voice, as do all pages of one site."""
    work = page["work"]
    if work["kind"] == "file":
        return work["url"]
    if original := next(
        (s for s in sources if likeness(page["sketch"], s["sketch"]) >= ALIKE), None
    ):
        return original["voice"]
    return work["url"] if by_document or work["kind"] != "web" else site_of(work["url"])
