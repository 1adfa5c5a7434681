"""Turn a sentence that the model wrote into a finding, or refuse it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from deep_researcher.evidence.conflicts import flips_negation
from deep_researcher.evidence.language import language_of
from deep_researcher.evidence.ledger import Finding, Passage, Status, in_context, label, quote_from
from deep_researcher.evidence.quoting import (
    INSTRUCTS,
    MARKS,
    REFERS_BACK,
    closest,
    quoted,
    stands_alone,
    without_site,
)
from deep_researcher.evidence.support import Judge, support
from deep_researcher.evidence.topic import addresses, asks_for_summary
from deep_researcher.evidence.words import (
    FUNCTION_WORDS,
    coverage,
    holds,
    mentions,
    names,
    numbers,
    proper_names,
    terms,
)

TAG = re.compile(r"(?i) ?\[(?:P\d+|inferred)(?:[,;] ?(?:P?\d+|inferred))*\]")
ABOUT_THE_PROMPT = re.compile(
    r"(?i)\b(provided|given|above|these) (context|text|notes|passages?|information)\b|\bas an AI\b"
    r"|\b(the|this) (context|notes|passages?|text) (do(es)?|says?|states?|mentions?|provides?)\b"
)


def is_sum(number: str, known: set[str]) -> bool:
    values = [float(one) for one in known if re.fullmatch(r"\d+(\.\d+)?", one)][:30]
    return any(number in (f"{a + b:.10g}", f"{a - b:.10g}") for a, b in permutations(values, 2))


@dataclass
class Checker:
    passages: list[Passage]  # as the model saw them: the first is [P1]
    judge: Judge
    question: str
    language: str
    may_infer: bool

    @cached_property
    def everything(self) -> str:
        return " ".join([self.question, *map(in_context, self.passages)])

    def tagged(self, text: str) -> list[Passage]:
        tags = dict.fromkeys(map(int, re.findall(r"\d{1,6}", "".join(TAG.findall(text)))))
        return [self.passages[n - 1] for n in tags if 0 < n <= len(self.passages)]

    def is_grounded(self, text: str) -> bool:
        return is_grounded(text, self.everything)

    def speaks_for_all(self, text: str) -> bool:
        """A small model says of "these papers" what it has read in one of them."""
        groups = () if self.may_infer else re.findall(r"(?i)\bthese \w+s\b", self.question)
        return any(
            holds(text, group) and not holds(" ".join(p["text"] for p in self.passages), group)
            for group in filter(asks_for_summary, groups)
        )

    def sentence(self, written: str) -> Finding | None:
        text, tagged = without_tags(written), self.tagged(written)
        copied, _, rest = text.partition(": ")
        if rest and any(is_label(copied, passage) for passage in self.passages):
            # A small model copies a note whole: its label, and a "This" that points at nothing.
            text = "" if REFERS_BACK.match(rest) else rest
        invented = any(address not in self.everything for address in addresses(text))
        unfit = ABOUT_THE_PROMPT.search(text) or INSTRUCTS.search(text) or text.endswith(("?", ":"))
        if invented or unfit or self.speaks_for_all(text) or not terms(text):
            return None
        if "inferred" in "".join(TAG.findall(written)).lower():
            return self.inferred(text, tagged)
        for passages in filter(None, (tagged, self.passages)):
            if quotes := support(text, passages, self.judge):
                is_theirs = text == MARKS.sub("", quotes[0]["quote"])
                return Finding(
                    text=text, status="quoted" if is_theirs else "supported", quotes=quotes
                )
        return self.translated(text, tagged or self.passages)

    def stand_in(self, written: str) -> Finding | None:
        """The source's own sentence, for one that was refused although it is close to it."""
        text = without_tags(written)
        for passage in self.tagged(written) if self.may_infer else ():
            own = closest(text, passage)
            if coverage(text, own) >= 0.5 and stands_alone(own) and not REFERS_BACK.match(own):
                return quoted(passage, own)
        return None

    def inferred(self, text: str, tagged: list[Passage]) -> Finding | None:
        """A conclusion may be new, but none of its names, and no number but a sum or difference."""
        cited = " ".join([self.question, *map(in_context, tagged)])
        known = set(numbers(cited))
        if not (self.may_infer and tagged and mentions(self.everything, proper_names(text))):
            return None
        if not all(number in known or is_sum(number, known) for number in numbers(text)):
            return None
        finding = resting_on(text, "inferred", tagged)
        nearly_theirs = (q["quote"] for q in finding["quotes"] if coverage(text, q["quote"]) >= 0.7)
        return None if any(flips_negation(text, quote) for quote in nearly_theirs) else finding

    def translated(self, text: str, passages: list[Passage]) -> Finding | None:
        """Across languages only numbers and names can be compared, so the claim stays unchecked."""
        likeliest = max(passages, key=lambda passage: coverage(text, in_context(passage)))
        evidence = in_context(likeliest)
        if language_of(likeliest["text"]) == self.language or language_of(text) != self.language:
            return None
        full_names = [name for name in names(text) if " " in name and self.language != "de"]
        named = all(coverage(name, f"{evidence} {self.question}") for name in full_names)
        anchored = len(passages) < len(self.passages) or coverage(text, evidence)
        if anchored and named and set(numbers(text)) <= set(numbers(evidence)):
            return resting_on(text, "unchecked", [likeliest])
        return None

    def cell(self, written: str, row: str, heads: list[str]) -> Finding | None:
        """A cell says nothing without its row's or its column's name."""
        text, tagged = without_tags(written), self.tagged(written) or self.tagged(row)
        for head in heads if terms(text) else ():
            about = [p for p in tagged or self.passages if coverage(head, in_context(p)) == 1]
            if quotes := support(text, about, self.judge):
                return Finding(text=text, status="supported", quotes=quotes)
        return self.inferred(text, tagged) if text.strip("-–— ") else None

    def code(self, text: str) -> Finding | None:
        """Code that the model put together is shown unchecked, if the sources have its names."""
        for passage in self.passages:
            if text.strip() and text.strip() in passage["text"]:
                return Finding(
                    text=text, status="quoted", quotes=[quote_from(passage, text.strip())]
                )
        likeliest = max(self.passages, key=lambda passage: coverage(text, passage["text"]))
        called = " ".join(re.findall(r"(?<=\.)\w+(?=\()|\w+_\w+", text))
        if coverage(text, likeliest["text"]) >= 0.5 and set(terms(called)) <= set(
            terms(self.everything)
        ):
            return resting_on(text, "unchecked", [likeliest])
        return None


def is_label(text: str, passage: Passage) -> bool:
    """Perhaps with a heading left out."""
    whole = label(without_site(passage))
    return coverage(text, whole) == 1 and (" - " in text or coverage(whole, text) == 1)


def without_tags(text: str) -> str:
    pieces = re.split("(`[^`]+`)", TAG.sub("", text))
    return "".join(
        piece if n % 2 else MARKS.sub("", piece) for n, piece in enumerate(pieces)
    ).strip()


def resting_on(text: str, status: Status, passages: list[Passage]) -> Finding:
    quotes = [
        quote_from(passage, closest(text, passage) or passage["text"]) for passage in passages
    ]
    return Finding(text=text, status=status, quotes=quotes)


def is_grounded(text: str, known: str) -> bool:
    """For a heading or a gap: it brings in no name, number or address."""
    content = [word for word in text.split()[1:] if word.lower() not in FUNCTION_WORDS]
    title_case = len(content) > 1 and all(not word[0].islower() for word in content)
    named = re.findall(r"\w+[A-Z]\w*", text) if title_case else proper_names(text)
    return (
        mentions(known, named)
        and set(numbers(text)) <= {*terms(known), *numbers(known)}
        and all(address in known for address in addresses(text))
    )
