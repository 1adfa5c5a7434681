"""Where the answer to a one-fact question most likely stands, and how likely that is."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from deep_researcher.evidence.leads import has_its_subject, is_about, lead_queries
from deep_researcher.evidence.ledger import Finding, Passage, Question, in_context, label
from deep_researcher.evidence.quoting import closest, quoted, statements, subject, without_site
from deep_researcher.evidence.ranking import best_first
from deep_researcher.evidence.words import (
    coverage,
    holds,
    mentions,
    numbers,
    proper_names,
    terms,
    words,
)

Read = Callable[[str, str], list[tuple[str, float]] | None]
DIRECT, THROUGH_LEADS = 4, 5
SHAPES = {  # what an answer must have in it, by how the question asks
    r"^when\b|\b(what|which) (year|date)|\bdate of\b|\bwhen\?": r"\d",
    r"\bhow (many|much|long|old)\b|\b(what|which) (\w+ )?version\b": r"\d|\b(one|no)\b",
    r"^what (is|was) (\S+ ){1,4}(limit|number|size|precision|length|height|population)\b": r"\d",
    r"^(who|whom)\b|\bwho\?": r"[^\W\da-z]",
    r"^where\b|\bplace of\b": r"(?<![\w])(?<!\d )[^\W\d]\w*\b(?! \d)",
}
AMOUNT = re.compile(r"(?i)\bhow (many|much|long|large|big|often)\b")  # no answer repeats it
LIFESPAN = re.compile(r"\([^()]*\d{4} ?[–-] ?[^()]*\d{4}\)")
# From `benchmarks/retrieval.py --fit`: each sign's weight with the helper models, and without.
WEIGHTS = {
    "base": (-1.53, -2.61),
    "rank": (0.19, 0.11),  # the passage's score
    "read": (0.05, 0.0),  # the reading model's log-odds
    "no_span": (-1.98, 0.0),  # it points at nothing that could be the answer
    "whole": (1.6, 2.37),  # the best sentence has every term of the question
    "titled": (0.03, 1.37),  # the page is about the question's subject, or the lead
    "unseen": (-0.34, -0.72),  # the question names something that no passage does
    "halfway": (-1.6, -1.42),  # the passage only gives a lead
    "lead": (-1.12, -1.41),  # it was found by a lead
    "lead_odds": (0.13, 0.17),
    "gain": (2.3, 2.21),  # the share of the question that it adds to the lead's passage
}


@dataclass
class Candidate:
    passage: Passage
    asked: str  # the question, or what is left of it after a lead
    span: str  # the words that the reading model points at, if it could be asked
    signs: dict[str, float]
    unaided: bool  # it could not

    @property
    def odds(self) -> float:
        """Log-odds that its sentence has the answer."""
        return sum(WEIGHTS[name][self.unaided] * value for name, value in self.signs.items())

    @property
    def quote(self) -> Finding | None:
        holding = [text for text in statements(self.passage) if holds(text, self.span)]
        sentence = closest(
            self.asked, self.passage | {"text": "\n".join(holding)} if holding else self.passage
        )
        return (
            quoted(self.passage, sentence, self.span) | {"weight": self.odds} if sentence else None
        )


def could_answer(text: str, question: str) -> bool:
    """It must add something to the question, and of the right shape."""
    known = set(terms(question))
    new = " ".join(word for word in text.split() if not known.issuperset(terms(word)))
    shapes = (shape for asks, shape in SHAPES.items() if re.search(asks, question.lower()))
    shaped = all(re.search(shape, " ".join([new, *numbers(new)])) for shape in shapes)
    return bool(terms(text)) if " or " in question else bool(new) and shaped


def has_all(sentence: str, question: str) -> bool:
    implied = " born died" if LIFESPAN.search(sentence) else ""
    return coverage(AMOUNT.sub("", question), sentence + implied) == 1 and mentions(
        sentence, proper_names(question)
    )


def candidate(question: Question, passage: Passage, read: Read) -> Candidate:
    whole, lead, text = question["wordings"][-1], passage.get("lead"), in_context(passage)
    asked, known = (lead["rest"], f"{whole} {lead['name']}") if lead else (whole, whole)
    spans = read(asked, in_context(without_site(passage)))
    fitting = (one for one in spans or [] if holds(text, one[0]) and could_answer(one[0], known))
    span, odds = next(fitting, ("", 0.0))
    found = Candidate(passage, asked, span, {}, unaided=spans is None)
    sentence = f"{label(passage)} {quote['text'] if (quote := found.quote) else ''}"
    found.signs = {
        "base": 1,
        "rank": passage["score"],
        "read": odds,
        "no_span": not (span or found.unaided),
        "whole": not lead and any(has_all(sentence, one) for one in question["wordings"]),
        "titled": holds(whole, subject(passage)),
    }
    if lead:
        found.signs |= {
            "titled": words(subject(passage)) == words(lead["name"]),
            "lead": 1,
            "lead_odds": lead["odds"],
            "gain": coverage(whole, f"{lead['context']} {text}") - coverage(whole, lead["context"]),
        }
    return found


def bears_on(question: Question, passage: Passage) -> bool:
    """One shared word can be chance, unless the ranking model finds that it is not."""
    has = set(terms(in_context(passage)))
    wordings = (set(terms(AMOUNT.sub("", wording))) for wording in question["wordings"])
    return passage["score"] > 0 or any(
        len(wanted & has) >= min(2, len(wanted) - 1) for wanted in wordings
    )


def candidates(question: Question, read: Read) -> list[Candidate]:
    if not has_its_subject(question):
        return []
    passages = best_first(question["passages"])
    direct = [p for p in passages if "lead" not in p and bears_on(question, p)][:DIRECT]
    led = [passage for passage in passages if "lead" in passage]
    led.sort(
        key=lambda p: -p["score"] - p["lead"]["odds"] - 3 * is_about(p["lead"]["name"], p["title"])
    )
    leads = [query["lead"] for query in lead_queries(question | {"followed": []})]
    halfway = {lead["context"] for lead in leads if lead["describes"]}
    seen = " ".join(map(in_context, passages))
    unseen = not any(mentions(seen, proper_names(wording)) for wording in question["wordings"])
    found = [candidate(question, passage, read) for passage in direct + led[:THROUGH_LEADS]]
    for one in found:
        one.signs["unseen"] = unseen
        one.signs["halfway"] = "lead" not in one.passage and in_context(one.passage) in halfway
    return sorted(found, key=lambda one: -one.odds)
