"""Write each sub-question's findings from its best new passages, and check every sentence."""

import asyncio
from collections import Counter
from copy import deepcopy

from deep_researcher.evidence.disputes import mark_disputes
from deep_researcher.evidence.ledger import (
    Answer,
    Finding,
    Passage,
    Question,
    cited_by,
    in_context,
    label,
)
from deep_researcher.evidence.quoting import REFERS_BACK, quoted, repeats, stands_alone, statements
from deep_researcher.evidence.ranking import best_first, overlap
from deep_researcher.evidence.topic import asks_for_summary, outline
from deep_researcher.evidence.words import coverage, terms
from deep_researcher.nodes import one_fact
from deep_researcher.nodes.notes import RULES, in_language, write
from deep_researcher.nodes.run import Run
from deep_researcher.state import State, Update

SMALL_PROMPT = (
    "Answer the question in two or three short sentences, using only these notes.{language}"
)
PROMPT = """\
You are researching: {topic}

Write what the passages below say about the question at the end, in up to {count} plain \
sentences, the most important first.{language} If they do not answer it, reply with the single \
word: unknown

{rules}"""

RELEVANT, FIRM = -1.0, 2.5  # log-odds of a passage
SHOWN_TO_SMALL = 3
FINDINGS = 6  # for one sub-question in one loop


def is_section(question: Question, run: Run) -> bool:
    """Of the reader's own outline."""
    return question["text"] in outline(run.state["brief"]["wishes"])


def best_sentences(question: Question, passages: list[Passage], run: Run) -> list[Finding]:
    """Each section's best sentence comes before any section's second, so that more is covered."""
    summary, found = asks_for_summary(run.state["brief"]["question"]), []
    taken: Counter[tuple[str, str]] = Counter()
    for passage in (passage for passage in passages if "code" not in passage):
        asked = passage["title"] if summary else question["wordings"][0]
        scores, whole = {}, list(filter(stands_alone, statements(passage)))
        named = [s for s in whole if is_section(question, run) and coverage(question["text"], s)]
        for n, sentence in enumerate(named or whole):
            if not REFERS_BACK.match(sentence):
                text = f"{label(passage)}: {sentence}"
                score = run.helpers.rank(asked, text)
                scores[sentence] = (overlap(asked, text) if score is None else score) - n * (
                    2 if "opens" in passage else 0.5
                )
        for sentence in sorted(scores, key=lambda sentence: -scores[sentence])[:2]:
            if summary or "opens" in passage or scores[sentence] > RELEVANT:
                weight = (passage["score"] + max(scores[sentence], 0)) / 2
                section = passage["url"], passage["heading"]
                heading = label(passage).rpartition(" - ")[2] * ("opens" in passage)
                found.append(
                    quoted(passage, sentence, heading) | {"weight": weight - 3 * taken[section]}
                )
                taken[section] += 1
    return sorted(found, key=lambda finding: -finding["weight"])


def suits(passage: Passage, question: Question, whole: Question) -> bool:
    """It is neither on the topic at large, nor on the sub-question apart from the topic."""
    has, asked, topic = (
        set(terms(t)) for t in (in_context(passage), question["text"], whole["text"])
    )
    own, shared = asked - topic, asked & topic
    return not own or (bool(own & has) and len(shared & has) >= 0.6 * min(len(shared), 4))


async def cover(question: Question, questions: list[Question], run: Run) -> None:
    alone = run.roomy or is_section(question, run)
    seen = {text for one in ([question] if alone else questions) for text in one["shown"]}
    relevant = [
        p
        for p in best_first(question["passages"])
        if p["score"] > RELEVANT - 3 * run.roomy and (run.roomy or suits(p, question, questions[0]))
    ]
    new = [passage for passage in relevant if passage["text"] not in seen]
    wanted = FINDINGS * run.scale + min(sum("opens" in passage for passage in new) // 2, FINDINGS)
    if run.roomy:
        topic, language = run.state["brief"]["question"], in_language(run)
        before = PROMPT.format(topic=topic, count=wanted // 2, language=language, rules=RULES)
        shown, limit = new, 40 * wanted
    else:
        before, shown, limit = (
            SMALL_PROMPT.format(language=in_language(run)),
            new[:SHOWN_TO_SMALL],
            130,
        )
    written, refused = [], False
    every_source = run.settings.min_sources or asks_for_summary(run.state["brief"]["question"])
    if shown:
        parts, draft = await write(
            before, shown, f"Question: {question['wordings'][0]}", limit, run
        )
        code = [part["pieces"][0] for part in parts if part["kind"] == "code"]
        prose = [finding for finding in draft.kept if finding not in code]
        written = [f | {"weight": shown[0]["score"] + 5 - n} for n, f in enumerate(prose[:wanted])]
        refused = (
            run.roomy
            and not written
            and any("unknown" in text.lower() for text in draft.dropped[:1])
        )
    own = (
        []
        if refused or (run.roomy and written and not every_source)
        else await asyncio.to_thread(best_sentences, question, new, run)
    )
    added: list[Finding] = []
    for finding in written + own:
        others = added + [
            f for one in ([question] if run.roomy else questions) for f in one["findings"]
        ]
        requoted = finding not in written and any(
            finding["quotes"][0] in f["quotes"] for f in others
        )
        widens = every_source and not cited_by([finding]) <= cited_by(others)
        if (len(added) < wanted or widens) and not (requoted or repeats(finding, others)):
            added.append(finding)
    question["findings"] += added
    used = {quote["quote"] for finding in added for quote in finding["quotes"]}
    done = [p["text"] for p in new if p in shown or any(quote in p["text"] for quote in used)]
    question["shown"] += [] if run.cut_short else done
    # What another sub-question already reported from the same passages answers this one too.
    everything = (finding for one in questions for finding in one["findings"])
    shared = [f for f in everything if any(f["quotes"][0]["quote"] in p["text"] for p in relevant)]
    if (findings := question["findings"] or shared) and not refused:
        checked = [f for f in findings + shared if f["status"] in ("supported", "quoted")]
        firm = bool(written and checked[1:]) and (run.roomy or relevant[0]["score"] >= FIRM)
        question["answer"] = Answer(findings=findings, strength="firm" if firm else "fair")


async def summarize(state: State, run: Run) -> Update:
    questions = deepcopy(state["questions"])

    async def write_up(question: Question) -> None:
        run.say(question["text"], "write")
        await (
            one_fact.answer(question, run)
            if question["narrow"]
            else cover(question, questions, run)
        )
        await asyncio.to_thread(mark_disputes, question, state["sources"])
        question["summarized"] = (
            question["summarized"] if run.cut_short else len(question["passages"])
        )

    changed = [
        q
        for q in questions
        if len(q["passages"]) > q["summarized"]
        or (q["narrow"] and not q["answer"] and q["passages"] and not run.roomy)
    ]
    if run.roomy:
        await asyncio.gather(*map(write_up, changed))
    else:  # in turn, so that each leaves out what the others have said
        sections_first = outline(state["brief"]["wishes"])
        for question in sorted(changed, key=lambda q: bool(sections_first and q is questions[0])):
            await write_up(question)
    return {"questions": questions}
