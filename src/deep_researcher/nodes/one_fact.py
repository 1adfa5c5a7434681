"""Answer a narrow question. A small model and a reading model each check the other."""

import asyncio

from deep_researcher.evidence.answers import Candidate, candidates, could_answer
from deep_researcher.evidence.leads import lead_queries
from deep_researcher.evidence.ledger import (
    Answer,
    Finding,
    Passage,
    Question,
    cited_by,
    spoken,
    without_repeats,
)
from deep_researcher.evidence.ranking import best_first
from deep_researcher.evidence.support import support
from deep_researcher.evidence.words import coverage
from deep_researcher.nodes.notes import RULES, in_language, write
from deep_researcher.nodes.run import Run

SMALL_PROMPT = "Answer the question in one short sentence, using only these notes.{language}"
PROMPT = """\
Answer the question from the passages below. Give the direct answer in the first sentence, then \
at most three sentences with the steps that lead to it.{language} If the passages do not answer \
the question, or contradict what it takes for granted, reply with the single word: unknown

{rules}"""

# Log-odds that the best candidate is right.
RELEVANT, POSSIBLE, LIKELY, CLEAR = -4.5, -2.0, -0.5, 0.8
SURE_READER = 5  # from these log-odds, the reading model overrules the chat model
QUOTES = 4


def add(question: Question, finding: Finding) -> Finding:
    """The ledger's entry for it: an earlier one, if that says the same."""
    for old in question["findings"]:
        if (old["text"], old["quotes"][0]) == (finding["text"], finding["quotes"][0]):
            old["weight"] = max(old.get("weight", finding["weight"]), finding["weight"])
            old["quotes"] = max(old["quotes"], finding["quotes"], key=len)
            return old
    question["findings"].append(finding)
    return finding


def add_quotes(question: Question, ranked: list[Candidate]) -> None:
    for candidate in ranked[:QUOTES]:
        if candidate.odds > RELEVANT and (quote := candidate.quote):
            add(question, quote)
            if lead := candidate.passage.get("lead"):
                add(question, lead["bridge"] | {"weight": candidate.odds + 0.01})


def seconded(finding: Finding, passages: list[Passage], run: Run) -> Finding:
    """With the quotes of other sources that say the same."""
    for passage in passages:
        if (
            passage["url"] not in cited_by([finding])
            and "://" in passage["url"]
            and len(cited_by([finding])) < 3
        ):
            more = support(finding["text"], [passage], run.helpers.judge)
            finding = finding | {"quotes": finding["quotes"] + more}
    return finding


async def small_answer(question: Question, ranked: list[Candidate], run: Run) -> Answer | None:
    """The model chooses between near ties. Where it misreads both, the best sentence is quoted."""
    best = ranked[0]
    lead = best.passage.get("lead")
    asked = best.asked if lead and lead["describes"] else question["text"]
    shown = [c for c in ranked[:2] if c.odds > best.odds - 1 and c.passage.get("lead") == lead]
    before = SMALL_PROMPT.format(language=in_language(run))
    if lead and not lead["describes"]:
        before += f"\n\n{lead['bridge']['text']}"
    _, draft = await write(before, [one.passage for one in shown], f"Question: {asked}", 60, run)
    known = f"{question['text']} {lead['name'] if lead else ''}"
    written = next((one for one in draft.kept if could_answer(one["text"], known)), None)
    said = " ".join([*(finding["text"] for finding in draft.kept), *draft.dropped])
    agrees = coverage(best.span, said) >= 0.5 if best.span else bool(written)
    overruled = best.signs["read"] >= SURE_READER and not (
        written and coverage(best.span, written["text"]) >= 0.5
    )
    finding = written if written and not overruled else best.quote
    odds = best.odds + (0.5 if agrees else -1)
    if not finding or odds < POSSIBLE or not could_answer(spoken(finding), known):
        return None
    if finding["status"] != "unchecked":
        others = [one.passage for one in ranked[:QUOTES]]
        finding = await asyncio.to_thread(seconded, finding, others, run)
    if lead:
        add(question, lead["bridge"] | {"weight": 50})
    findings = [add(question, finding | {"weight": 100})]
    if odds < LIKELY or best.signs["unseen"]:
        return Answer(findings=findings, strength="weak")
    firm = odds >= CLEAR and agrees and finding["status"] != "unchecked"
    return Answer(findings=findings, strength="firm" if firm else "fair")


async def roomy_answer(question: Question, ranked: list[Candidate], run: Run) -> Answer | None:
    likeliest = [candidate.passage for candidate in ranked]
    others = [passage for passage in best_first(question["passages"]) if passage not in likeliest]
    passages = without_repeats(likeliest + others)[: 8 * run.scale]
    before = PROMPT.format(language=in_language(run), rules=RULES)
    _, draft = await write(before, passages, f"Question: {question['text']}", 400, run)
    if not draft.kept:
        refused = any("unknown" in text.lower() for text in draft.dropped[:1])
        return None if refused or run.cut_short else await small_answer(question, ranked, run)
    first = await asyncio.to_thread(seconded, draft.kept[0], passages[:QUOTES], run)
    findings = [
        add(question, f | {"weight": 100 - n}) for n, f in enumerate([first, *draft.kept[1:]])
    ]
    checked = any(finding["status"] in ("supported", "quoted") for finding in findings)
    return Answer(
        findings=findings[:1], strength="firm" if checked and not draft.dropped else "fair"
    )


async def answer(question: Question, run: Run) -> None:
    ranked = await asyncio.to_thread(candidates, question, run.helpers.read)
    if not ranked:
        return
    best = ranked[0]
    has_leads = not (question["followed"] or run.is_last_loop) and lead_queries(question)
    # A model call costs more than following the leads first.
    worth_asking = (
        best.odds >= (CLEAR if has_leads else POSSIBLE)
        and best.passage["text"] not in question["shown"]
    )
    if run.roomy or worth_asking:
        found = await (roomy_answer if run.roomy else small_answer)(question, ranked, run)
        question["answer"] = found or question["answer"]
        question["shown"] += [] if run.cut_short else [best.passage["text"]]
    add_quotes(question, ranked)
