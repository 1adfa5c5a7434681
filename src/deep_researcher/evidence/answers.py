"""Where the answer to a one-fact question most likely stands, and how likely that is."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from deep_researcher.evidence.leads import is_about, lead_queries
from deep_researcher.evidence.ledger import Finding, Passage, Question, in_context
from deep_researcher.evidence.quoting import closest, quoted, statements, subject, without_site
from deep_researcher.evidence.ranking import best_first
from deep_researcher.evidence.support import proper_terms
from deep_researcher.evidence.words import coverage, holds, numbers, terms, words

Read = Callable[[str, str], list[tuple[str, float]] | None]
DIRECT, THROUGH_LEADS = 4, 5
SHAPES = {  # what an answer must have in it, by how the question asks
    r"^when\b|\b(what|which) (year|date)|\bdate of\b|\bwhen\?": r"\d",
    r"\bhow (many|much|long|old)\b|\b(what|which) (\w+ )?version\b": r"\d|\b(one|no)\b",
    r"^(who|whom)\b|\bwho\?": r"[^\W\da-z]",
    r"^where\b|\bplace of\b": r"(?<![\w])(?<!\d )[^\W\d]\w*\b(?! \d)",
}
# Log-odds that a candidate is right, from `benchmarks/retrieval.py --fit`.
WEIGHTS: dict[str, float] = {
    "base": -3.0,
    "rank": 0.2,
    "read": 0.2,
    "covered": 2.0,
    "described": 1.0,
    "titled": 1.0,
    "halfway": -3.0,
    "lead": -1.0,
}


@dataclass
class Candidate:
    passage: Passage
    asked: str  # the question, or what is left of it after a lead
    span: str  # the words that the reading model points at, if it could be asked
    signs: dict[str, float]

    @property
    def odds(self) -> float:
        return sum(WEIGHTS.get(name, 0) * value for name, value in self.signs.items())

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


def candidate(
    question: Question, passage: Passage, read: Read, halfway: set[str], top: float, lead_top: float
) -> Candidate:
    whole, lead, text = question["wordings"][-1], passage.get("lead"), in_context(passage)
    asked = lead["rest"] if lead else whole
    spans = read(asked, in_context(without_site(passage)))
    known = f"{whole} {lead['name']}" if lead else whole
    fitting = (
        pair for pair in spans or [] if holds(text, pair[0]) and could_answer(pair[0], known)
    )
    span, odds = next(fitting, ("", passage["score"] if spans is None else -10.0))
    evidence = f"{lead['context']} {text}" if lead else text
    vital = proper_terms(whole) | set(numbers(whole))
    covered = max(coverage(wording, evidence) for wording in question["wordings"])
    titled = (
        words(subject(passage)) == words(lead["name"]) if lead else holds(whole, subject(passage))
    )
    found = Candidate(passage, asked, span, {})
    sentence = (found.quote or {"text": ""})["text"]
    found.signs = {
        "base": 1,
        "rank": passage["score"],
        "read": odds,
        "sure": max(odds, 0),
        "spanless": not span,
        "spantitle": bool(span) and holds(passage["title"], span),
        "covered": covered,
        "missing": bool(vital - set(terms(evidence))),
        "sentence": coverage(asked, f"{passage['title']} {passage['heading']} {sentence}"),
        "lead": bool(lead),
        "leadrank": passage["score"] if lead else 0,
        "leadread": odds if lead else 0,
        "described": bool(lead and lead["describes"]),
        "titled": bool(lead) and titled,
        "about": bool(lead and is_about(lead["name"], passage["title"])),
        "dtitled": not lead and titled,
        "leadodds": lead["odds"] if lead else 0,
        "leadbehind": lead["odds"] - lead_top if lead else 0,
        "gain": covered - coverage(whole, lead["context"]) if lead else 0,
        "behind": 0 if lead else passage["score"] - top,
        "top": top if lead else 0,
        "halfway": not lead and text in halfway,
    }
    return found


def candidates(question: Question, read: Read) -> list[Candidate]:
    passages = best_first(question["passages"])
    direct = [passage for passage in passages if "lead" not in passage][:DIRECT]
    led = [passage for passage in passages if "lead" in passage]
    led.sort(
        key=lambda p: -p["score"] - p["lead"]["odds"] - 3 * is_about(p["lead"]["name"], p["title"])
    )
    leads = [query["lead"] for query in lead_queries(question | {"followed": []})]
    halfway = {lead["context"] for lead in leads if lead["describes"]}
    top = direct[0]["score"] if direct else 0
    lead_top = max((lead["odds"] for lead in leads), default=0)
    found = [
        candidate(question, passage, read, halfway, top, lead_top)
        for passage in direct + led[:THROUGH_LEADS]
    ]
    return sorted(found, key=lambda one: -one.odds)
