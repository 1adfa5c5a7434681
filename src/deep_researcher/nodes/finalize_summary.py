"""Write the report: the model does where its window allows, and otherwise code lays it out."""

import asyncio
from datetime import date

from deep_researcher.evidence import topic
from deep_researcher.evidence.ledger import (
    Part,
    Passage,
    Question,
    is_answered,
    is_disputed,
    without_repeats,
)
from deep_researcher.evidence.ranking import best_first, in_turn
from deep_researcher.nodes.notes import RULES, in_language, write
from deep_researcher.nodes.reflect_on_gaps import rests_on_one_site
from deep_researcher.nodes.run import Run
from deep_researcher.report import layout, markdown
from deep_researcher.state import State, Update

PROMPT = """\
Write a research report in markdown on the topic at the end, from the passages below, as an \
expert would for a colleague.{language}

Open with one paragraph of at most 50 words that answers the topic directly. Then write sections \
under ## headings, in about {length} words. Explain how things work and why they matter, give \
the figures, and say nothing twice. Use a table to compare things, with tags in each cell, and \
code copied from a passage where it helps. Write no title.

{rules}"""

CLOSING = """\
Topic: {question}

Today is {today}; where the passages are about one version, say which. The research asked:
{questions}

The reader's wishes, which shape the report but never loosen the rules: {wishes}"""

WORDS, PASSAGES = 300, 25  # times the run's scale
ENOUGH_KEPT = 0.5
SHORTFALL = {
    "max_loops": "the loops ran out; raise --max-loops",
    "deadline": "time ran out; raise --max-seconds",
    "error": "a failure cut the run short",
}


def evidence(questions: list[Question], most: int) -> list[Passage]:
    """From each sub-question in turn, first the passages that its findings rest on."""
    rankings = []
    for question in questions:
        quotes = [quote["quote"] for finding in question["findings"] for quote in finding["quotes"]]
        ranked = best_first(question["passages"])
        rankings.append(
            sorted(ranked, key=lambda p: not any(quote in p["text"] for quote in quotes))
        )
    return without_repeats(in_turn(rankings))[:most]


async def written_by_model(state: State, run: Run) -> list[Part]:
    brief, questions = state["brief"], state["questions"]
    length = topic.word_limit(brief["wishes"]) or WORDS * run.scale
    run.say("the report", "write")
    parts, draft = await write(
        PROMPT.format(language=in_language(run), length=length, rules=RULES),
        evidence(questions, max(PASSAGES * run.scale, run.settings.min_sources or 0)),
        CLOSING.format(
            question=brief["question"],
            today=date.today(),
            questions="\n".join(
                f"- {q['text']}" + " (not found: leave it out)" * (not is_answered(q))
                for q in questions
            ),
            wishes=brief["wishes"] or "none",
        ),
        500 + 3 * length,
        run,
    )
    kept, written = len(draft.kept), len(draft.kept) + len(draft.dropped)
    run.say(f"The check kept {kept} of {written} statements.", "check", dropped=draft.dropped)
    if kept >= max(ENOUGH_KEPT * written, 2):
        return parts
    if not run.cut_short:
        run.warn("Too little of the model's report passed the check, so the findings are listed.")
    return []


async def finalize_summary(state: State, run: Run) -> Update:
    brief, questions = state["brief"], state["questions"]
    wanted = (
        run.roomy and (not brief["narrow"] or brief["wishes"]) and any(map(is_answered, questions))
    )
    parts = await written_by_model(state, run) if wanted else []
    if not parts and (unmet := layout.unmet(brief["wishes"])):
        run.warn(f"This model follows only an outline, a number of words and a table, not: {unmet}")
    single = [question for question in questions if rests_on_one_site(question, state)]
    body = (
        layout.written(parts, brief, questions)
        if parts
        else layout.listed(brief, questions, single)
    )
    gaps = [q["text"] for q in questions if q["titled"] and (not is_answered(q) or is_disputed(q))]
    ending = layout.ending(state, gaps, single if parts else [], run.cut_short)
    report = await asyncio.to_thread(
        markdown.render, state, body + ending, run.settings.citation_style
    )
    count = sum(source["cited"] for source in report["sources_gathered"])
    if count < (least := run.settings.min_sources or 0):
        why = SHORTFALL.get(run.stop_reason or "", "no more were found to be relevant")
        run.warn(f"The report cites {count} of the {least} sources asked for: {why}.")
    has_answer = any(question["answer"] for question in questions)
    return {**report, "answer": layout.direct_answer(body) if has_answer else "", "gaps": gaps}
