"""Find where two sources give different values for one fact."""

import re
from dataclasses import dataclass
from functools import cached_property

from deep_researcher.evidence.copies import SKETCH, likeness
from deep_researcher.evidence.ledger import Finding, Question, Quote, Source
from deep_researcher.evidence.quoting import quoted
from deep_researcher.evidence.topic import asks_for_latest
from deep_researcher.evidence.words import names, numbers, sentences, terms

ONE_TEMPLATE = 0.3
UNITS = {"metr": "m", "meter": "m", "kilome": "km", "feet": "ft"}


def wording(text: str) -> set[str]:
    return {UNITS.get(term, term) for term in terms(text) if not term[0].isdigit()}


@dataclass
class Statement:
    quote: Quote
    source: Source

    @cached_property
    def wording(self) -> set[str]:
        return wording(self.quote["quote"])

    @cached_property
    def context(self) -> set[str]:
        return self.wording | wording(f"{self.source['title']} {self.quote['heading']}")

    @cached_property
    def names(self) -> list[set[str]]:
        return [set(terms(name)) for name in names(self.quote["quote"])]

    @cached_property
    def values(self) -> dict[str, set[str]]:
        """Its numbers by kind, since a year never contradicts a height, nor metres feet."""
        found: dict[str, set[str]] = {}
        for number, unit in re.findall(r"(\d[\d.,^]*) ?([^\W\d]*)", self.quote["quote"]):
            is_year = re.fullmatch(r"(1[5-9]|20)\d\d[.,]?", number)
            kind = "year" if is_year else "".join(wording(unit))
            found.setdefault(kind, set()).update(numbers(number))
        return found


def other_value(one: Statement, other: Statement, asked: set[str]) -> bool:
    kinds = one.values.keys() & other.values.keys()
    # Two differing values are two measurements, such as the counts of two years.
    if sum(not one.values[kind] & other.values[kind] for kind in kinds) != 1:
        return False
    # A sentence's subject is its first name; a name that only introduces it may be anything.
    if not all(
        not a.names
        or a.names[0] <= b.context
        or asked & b.context & set().union(*a.names[1:]) - a.names[0]
        for a, b in ((one, other), (other, one))
    ):
        return False
    differing = one.wording ^ other.wording
    if len(differing) <= 1 and len(one.wording) >= 3 and not differing & asked:
        return bool(one.names) or one.context == other.context
    both_answer = all(asked <= side.context and asked & side.wording for side in (one, other))
    return len(asked) >= 2 and both_answer and len(one.wording & other.wording) >= 2


def other_name(one: Statement, other: Statement, asked: set[str]) -> bool:
    ours, theirs = one.wording - other.wording, other.wording - one.wording
    return (
        len(asked) >= 2
        and asked <= one.wording & other.wording
        and all(
            own
            and own <= set().union(*side.names[1:])
            and side.names[0] <= one.wording & other.wording
            for own, side in ((ours, one), (theirs, other))
        )
    )


def contradicts(one: Statement, other: Statement, question: Question) -> bool:
    a, b = one.source, other.source
    if a["url"] == b["url"]:
        return False
    if (
        a["kind"] == b["kind"] == "file"
    ):  # two contracts from one template each have their own terms
        alike = len(a["sketch"]) == SKETCH and likeness(a["sketch"], b["sketch"]) >= ONE_TEMPLATE
        if alike or not one.names:
            return False
    if asks_for_latest(question["text"]) and a.get("published") != b.get("published"):
        return False
    wanted = set(numbers(question["text"]))
    if wanted & (set(numbers(one.quote["quote"])) ^ set(numbers(other.quote["quote"]))):
        return False
    asked = wording(question["text"]) - wording("many much year") if question["narrow"] else set()
    if asked <= wording(" ".join(names(question["text"]))):  # "Who was X?" asks for no one value
        asked = set()
    return other_value(one, other, asked) or other_name(one, other, asked)


def mark_disputes(question: Question, sources: dict[str, Source]) -> None:
    """A contradicted finding becomes disputed, and the sentence that contradicts it joins it."""
    rivals = [
        (finding, Statement(finding["quotes"][0], sources[passage["url"]]))
        for passage in question["passages"]
        if "code" not in passage
        for finding in (quoted(passage, sentence) for sentence in sentences(passage["text"]))
    ]
    findings: list[Finding] = question["findings"]
    for finding in [finding for finding in findings if finding["status"] != "inferred"]:
        own = Statement(finding["quotes"][0], sources[finding["quotes"][0]["url"]])
        for rival, statement in rivals:
            if contradicts(own, statement, question):
                known = next((old for old in findings if statement.quote in old["quotes"]), rival)
                findings += [rival] if known is rival else []
                finding["status"] = known["status"] = "disputed"
