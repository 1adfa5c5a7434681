"""Arrange findings into the parts of a report."""

import re

from deep_researcher.evidence import topic
from deep_researcher.evidence.ledger import Finding, Part, Question, cited_by, spoken
from deep_researcher.evidence.quoting import repeats
from deep_researcher.evidence.words import terms
from deep_researcher.state import Brief, State

ANSWER_WORDS = 60
NARROW_WORDS = 250
FIXED_WORDS = 55  # headings and the reason for the confidence
LONG_SHOT = -1.0  # log-odds
FOLLOWED = re.compile(r"(?i)\b(table|bullets?|list|short|brief(ly)?|\d+[ -]words?)\b")


def heading(text: str) -> Part:
    return Part(kind="heading", pieces=[text])


def paragraph(*pieces: Finding | str) -> Part:
    return Part(kind="paragraph", pieces=list(pieces))


def items(pieces: list[Finding] | list[str]) -> list[Part]:
    return [Part(kind="item", pieces=[piece]) for piece in pieces]


def direct_answer(body: list[Part]) -> str:
    """The opening paragraph, in whole sentences where they fit."""
    opening = next((part for part in body if part["kind"] in ("paragraph", "item")), paragraph())
    words: list[str] = []
    for finding in (piece for piece in opening["pieces"] if not isinstance(piece, str)):
        if words and len(words + spoken(finding).split()) > ANSWER_WORDS:
            break
        words += spoken(finding).split()
    return " ".join(words[:ANSWER_WORDS]) + "…" * (len(words) > ANSWER_WORDS)


def unmet(wishes: str) -> str:
    """The wishes that code can't follow on its own."""
    clauses = [] if topic.outline(wishes) else re.split(r"[,;.\n]| and ", wishes)
    return ", ".join(
        clause.strip() for clause in clauses if terms(clause) and not FOLLOWED.search(clause)
    )


def disputes(brief: Brief, questions: list[Question]) -> list[Part]:
    found = {f["text"]: f for q in questions for f in q["findings"] if f["status"] == "disputed"}
    return [heading(brief["phrases"]["disputes"]), *items(list(found.values()))] if found else []


def within(room: int, questions: list[Question], said: list[Finding]) -> list[list[Finding]]:
    """Each sub-question's findings. All keep their best before any keeps its second."""
    ranked = [
        (n, index, finding)
        for index, question in enumerate(questions)
        for n, finding in enumerate(sorted(question["findings"], key=lambda f: -f.get("weight", 0)))
    ]
    kept: list[list[Finding]] = [[] for _ in questions]
    for _, index, finding in sorted(ranked, key=lambda entry: entry[:2]):
        cost = (
            len(spoken(finding).split())
            + 2
            + (0 if kept[index] else len(questions[index]["text"].split()))
        )
        if finding["status"] != "disputed" and cost <= room and not repeats(finding, said):
            room -= cost
            said = [*said, finding]
            kept[index].append(finding)
    return kept


def is_telling(finding: Finding, best: list[Finding]) -> bool:
    """Another of the user's files may well have an answer of its own."""
    other_files = [url for url in cited_by([finding]) - cited_by(best) if "://" not in url]
    return bool(other_files) or finding.get("weight", 0) > LONG_SHOT


def listed(brief: Brief, questions: list[Question], single_site: list[Question]) -> list[Part]:
    phrases, wishes = brief["phrases"], brief["wishes"]
    answer = next((question["answer"] for question in questions if question["answer"]), None)
    best = sorted(answer["findings"], key=lambda f: -f.get("weight", 0))[:1] if answer else []
    if topic.outline(wishes) and not questions[0]["findings"]:
        best = []  # it belongs in its section
    contested = disputes(brief, questions)
    if best and best[0]["status"] == "disputed":
        best = [f for q in questions[:1] for f in q["findings"] if f["status"] == "disputed"][
            :2
        ] or best
    short = brief["narrow"] or re.search(r"(?i)\b(short|brief(ly)?)\b", wishes)
    limit = topic.word_limit(wishes) or (NARROW_WORDS if short else 10**6)
    fixed = " ".join(
        [
            brief["question"],
            *(spoken(f) for f in best),
            *(q["text"] for q in questions if not q["answer"]),
        ]
    )
    sections = within(limit - FIXED_WORDS - len(fixed.split()), questions, best)
    if brief["narrow"] and answer and answer["strength"] == "firm":  # long shots are noise now
        sections = [[f for f in found if is_telling(f, best)] for found in sections]
    titles = [
        q["text"] if n and q["titled"] else phrases["findings"] for n, q in enumerate(questions)
    ]
    doubt = [phrases["closest"]] if answer and answer["strength"] == "weak" else []
    parts = [paragraph(*doubt, *best)] if best else []
    parts += [] if answer else [paragraph(phrases["no_answer"])]
    if re.search(r"(?i)\btable\b", wishes) and any(sections):
        parts.append(Part(kind="header", pieces=["", phrases["findings"]]))
        for title, findings in zip(titles, sections, strict=True):
            parts += [
                Part(kind="row", pieces=["" if n else title, f]) for n, f in enumerate(findings)
            ]
        return parts + contested
    for title in dict.fromkeys(titles):
        group = [n for n, own in enumerate(titles) if own == title]
        findings = [finding for n in group for finding in sections[n]]
        parts += [heading(title), *items(findings)] if findings else []
        if any(questions[n] in single_site for n in group) and (findings or brief["narrow"]):
            parts.append(paragraph(phrases["single_site"]))
    return parts + contested


def written(parts: list[Part], brief: Brief, questions: list[Question]) -> list[Part]:
    """The model's report, with whatever rests on a contradicted quote marked as disputed."""
    contested = [
        q
        for one in questions
        for f in one["findings"]
        if f["status"] == "disputed"
        for q in f["quotes"]
    ]
    for piece in (piece for part in parts for piece in part["pieces"]):
        if not isinstance(piece, str) and any(quote in contested for quote in piece["quotes"]):
            piece["status"] = "disputed"
    return parts + disputes(brief, questions)


def ending(
    state: State, gaps: list[str], single_site: list[Question], cut_short: bool
) -> list[Part]:
    phrases = state["brief"]["phrases"]
    reasons = [
        f"{state['confidence']:g}/10.",
        state["trail"][-1]["reason"],
        phrases["incomplete"] * cut_short,
    ]
    return [
        *([heading(phrases["gaps"]), *items(gaps)] if gaps else []),
        heading(phrases["confidence"]),
        paragraph(*filter(None, reasons)),
        *items([f"{q['text']} {phrases['single_site']}" for q in single_site if q["titled"]]),
    ]
