"""How far a kind of source can be trusted. A judgement of the publisher, never of the text."""

import re
from urllib.parse import urlsplit

from deep_researcher.evidence.copies import site_of
from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.words import words

BY_HOST = [
    (
        r"\b(reddit|quora|medium|substack|blogspot|wordpress|tumblr|facebook|twitter|x|tiktok|youtube"
        r"|linkedin|pinterest|fandom)\.com$|^(dev\.to|forums?\.|discuss\.|community\.)",
        0.3,
        "a site where anyone can post",
    ),
    (r"\b(stackoverflow|stackexchange|github)\.com$", 0.5, "a community site with some review"),
    (r"\.(gov|edu|int|mil)$|\.(gov|ac|edu)\.\w\w$|\beuropa\.eu$", 0.8, "a public or academic body"),
    (r"\b(wikipedia\.org|britannica\.com)$", 0.7, "an encyclopedia"),
    (r"^(docs?|developers?)\.|\.readthedocs\.io$", 0.8, "a documentation site"),
]


def is_makers(url: str, topic: str) -> bool:
    """Whether the site is named after something in the topic, and this is its manual or home."""
    name, parts = site_of(url).partition(".")[0], urlsplit(url)
    manual = re.search(r"\b(docs?|documentation|manual|reference)\b", parts.netloc + parts.path)
    named = [word for word in words(topic) if len(word) > 2 and name.removesuffix("-lang") == word]
    return bool(named and (manual or site_of(url).endswith((".org", ".dev", ".io"))))


def publisher(work: Work, topic: str) -> tuple[float, str]:
    if work["kind"] in ("file", "tool"):
        return 0.8, f"your own {work['kind']}"
    if work["kind"] == "paper":
        preprint = re.search(r"(?i)rxiv|ssrn|preprint", work.get("venue", "preprint"))
        return (
            (0.7, "a paper, perhaps not peer-reviewed") if preprint else (0.9, "a published paper")
        )
    if is_makers(work["url"], topic):
        return 0.9, "the makers' own site"
    host = urlsplit(work["url"]).hostname or ""
    known = ((score, reason) for pattern, score, reason in BY_HOST if re.search(pattern, host))
    return next(known, (0.6, "a site of unknown standing"))


def reliability(work: Work, topic: str) -> tuple[float, str]:
    if work.get("retracted"):
        return 0.0, "a retracted paper"
    score, reason = publisher(work, topic)
    if part := work.get("read"):
        return round(
            score - (0.2 if part == "snippet" else 0.1), 1
        ), f"{reason}; only its {part} was read"
    return score, reason
