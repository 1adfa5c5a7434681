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


def rest_of(question: str, lead: Lead) -> str:
    """The question with the lead's name in place of the longest part that its passage covers."""
    known, tokens = set(terms(in_context(lead.passage))), question.rstrip("? ").split()
    best, start, count = (0, 0, 0), 0, 0
    for n, token in enumerate(tokens):
        own = terms(token)
        if own and known.issuperset(own):
            start, count = start if count else n, count + 1
            best = max(best, (count, start, n + 1))
        elif own:
            count = 0
    _, start, end = best
    start -= start > 0 and tokens[start - 1].lower() in ("the", "a", "an")
    owner = "'s" if end and re.search("['’]s$", tokens[end - 1]) else ""
    return " ".join([*tokens[:start], lead.name + owner, *tokens[end:]]) + "?"
