"""Leads: names that a passage gives for something the question only describes.

"When did the author of Emma die?" finds a page on the novel, which names Jane Austen. That name is
the lead, its sentence the bridge, and "When did Jane Austen die?" the rest of the question.
"""

import re
from dataclasses import dataclass

from deep_researcher.evidence.ledger import Passage, in_context
from deep_researcher.evidence.words import coverage, holds, names, sentences, terms

NEARBY = 40  # characters before a name in which the question's words point at it


@dataclass
class Lead:
    name: str
    passage: Passage
    bridge: str
    pointed: float  # 0 to 1: how closely the question's words stand to the name


def subject(passage: Passage) -> str:
    """The title without a bracketed remark or the site's name."""
    return re.split(r" \(| [-–—|] ", passage["title"])[0]


def leads_in(question: str, passage: Passage) -> list[Lead]:
    clues = set(terms(question)) - set(terms(subject(passage)))
    found: dict[str, Lead] = {}
    for sentence in sentences(passage["text"]):
        for name in names(sentence):
            if coverage(name, question) == 1 or not terms(name):
                continue
            before, _, after = sentence.partition(name)
            near = [*terms(before)[:-7:-1], *[""] * 6][:6], terms(after)[:3]
            pointed = max(
                (weight / (1 + n / 2) for side, weight in zip(near, (1, 0.5)) for n, t in enumerate(side) if t in clues),
                default=0.0,
            )
            if name not in found or pointed > found[name].pointed:
                found[name] = Lead(name, passage, sentence, pointed)
    return list(found.values())


def rest_of(question: str, name: str, passage: Passage) -> tuple[str, bool]:
    """The question with the name in place of the longest part that the passage covers.

    Also whether that part describes something by way of the passage's subject, as "the author of
    Emma" does and "Emma" alone does not.
    """
    known, tokens = set(terms(in_context(passage))), question.rstrip("? ").split()
    titled = set(terms(passage["title"]))
    best, start, weight = (0, 0, 0), 0, 0
    for n, own in enumerate(map(terms, tokens)):
        if own and known.issuperset(own):
            start, weight = start if weight else n, weight + 1 + titled.issuperset(own)
            best = max(best, (weight, start, n + 1))
        elif own:
            weight = 0
    _, start, end = best
    before, part, after = " ".join(tokens[:start]), " ".join(tokens[start:end]), tokens[end:]
    describes = " of " in part and not holds(passage["title"], part)
    describes |= bool(re.search(r"['’]s \w", part)) and not holds(passage["title"], part)
    owned = re.fullmatch(r"(.*)\bthe \w+ (?:of|for|behind)(?: the)?", before)
    if not describes and re.search("['’]s$", part) and after:
        after, describes = after[1:], True
    elif not describes and owned and terms(" ".join([owned[1], *after])):
        before, describes = owned[1], True
    before = re.sub(r"(?i)\b(the|an?)$", "", before.strip())
    describes &= holds(part, subject(passage)) and bool(terms(" ".join([before, *after])))
    return " ".join([*before.split(), name, *after]) + "?", describes
