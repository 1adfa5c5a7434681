"""Leads: names that a passage gives for something the question only describes.

"When did the author of Emma die?" finds a page on the novel, which names Jane Austen. That name is
the lead, its sentence the bridge, and "When did Jane Austen die?" the rest of the question.
"""

import re
from collections.abc import Iterator

from deep_researcher.evidence.ledger import Lead, Passage, Query, Question, in_context
from deep_researcher.evidence.quoting import quoted, subject
from deep_researcher.evidence.ranking import best_first, with_site
from deep_researcher.evidence.words import (
    FUNCTION_WORDS,
    coverage,
    fold,
    holds,
    mentions,
    names,
    proper_names,
    sentences,
    terms,
)

PASSAGES, LEADS = 3, 4
SURELY_RELEVANT = 2  # log-odds


def pointed(name: str, sentence: str, clues: set[str]) -> float:
    """From 0 to 1: how closely the question's words stand to the name, above all before it."""
    before, _, after = sentence.partition(name)
    sides = ((terms(before)[:-7:-1], 1.0), (terms(after)[:3], 0.5))
    near = (
        weight / (1 + n / 2)
        for side, weight in sides
        for n, term in enumerate(side)
        if term in clues
    )
    return max(near, default=0.0)


def leads_in(question: str, passage: Passage, titles: set[str], top: float) -> Iterator[Lead]:
    title = subject(passage)
    clues = set(terms(question)) - set(terms(title))
    for sentence in sentences(passage["text"]):
        for name in names(sentence):
            # Not a symbol such as N, nor a piece of an identifier such as SQLITE_MAX_COLUMN.
            is_name = len(name) > 2 and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sentence)
            # Nor a plain word that only has a capital because it opens the sentence.
            opens = sentence.startswith(name) and name[1:].islower() and fold(name) not in titles
            if opens or not (is_name and terms(name)) or coverage(name, question) == 1:
                continue
            odds = (  # weights from a logistic regression on two-hop questions
                0.6 * (passage["score"] - top)
                + 3.3 * pointed(name, sentence, clues)
                + 3.6 * (fold(name) in titles - {fold(title)})
                + 1.1 * (" " in name)
                + 3.3 * coverage(question, f"{title} {sentence}")
                + 3.5 * holds(question, title)
            )
            rest, describes = rest_of(question, name, passage)
            yield Lead(
                name=name,
                bridge=quoted(passage, sentence),
                context=in_context(passage),
                rest=rest,
                describes=describes,
                odds=round(odds, 2),
            )


def has_its_subject(question: Question) -> bool:
    """False if no passage names anything that it names, or ranks so high as to need no name."""
    passages = question["passages"]
    for named in map(proper_names, question["wordings"]):
        seen = " ".join(with_site(passage, named) for passage in passages)
        if not named or any(mentions(seen, name.split()[-1:]) for name in named):
            return True
    return any(passage["score"] > SURELY_RELEVANT for passage in passages)


def lead_queries(question: Question) -> list[Query]:
    """For each of the best leads not yet followed: its name, and what is still asked about it."""
    if not has_its_subject(question):
        return []
    asked = question["wordings"][-1]
    direct = best_first([p for p in question["passages"] if "lead" not in p and "code" not in p])
    titles = {fold(subject(passage)) for passage in direct}
    leads = [
        lead for p in direct[:PASSAGES] for lead in leads_in(asked, p, titles, direct[0]["score"])
    ]
    queries: dict[str, Query] = {}
    for lead in sorted(leads, key=lambda lead: -lead["odds"]):
        if lead["name"] not in (*queries, *question["followed"]) and len(queries) < LEADS:
            content = (
                word for word in re.findall(r"\w+", asked) if fold(word) not in FUNCTION_WORDS
            )
            missing = [word for word in content if not coverage(word, lead["context"])]
            queries[lead["name"]] = Query(text=" ".join([lead["name"], *missing]), lead=lead)
    return list(queries.values())


def is_about(name: str, title: str) -> bool:
    title = re.split(r" \(|, | [-–—|] ", title)[0]
    return min(coverage(name, title), coverage(title, name)) >= 0.5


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
