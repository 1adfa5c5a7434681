"""List what is still unknown, give each gap a new query, and compute confidence."""

from copy import deepcopy
from datetime import date

from deep_researcher.engines.protocol import keywords
from deep_researcher.evidence import topic
from deep_researcher.evidence.confidence import assess, voices
from deep_researcher.evidence.language import language_name
from deep_researcher.evidence.leads import lead_queries
from deep_researcher.evidence.ledger import (
    Query,
    Question,
    cited_by,
    in_context,
    is_answered,
    is_disputed,
    outlined,
)
from deep_researcher.evidence.ranking import best_first
from deep_researcher.evidence.words import count_tokens, names, words
from deep_researcher.nodes.generate_query import distinct, proposed
from deep_researcher.nodes.run import Run
from deep_researcher.state import State, Update

PROMPT = """\
Today is {today}. You are researching: {question}

What was asked and found so far:
{found}

The latest searches: {searched}

What would an expert still need in order to answer the topic well? Give at most {count} new \
sub-questions in {language}, each with a short web search query that was not tried yet. Go \
after what is unanswered first. If nothing important is missing, give an empty list.

Reply in JSON only:
{{"questions": [{{"question": "...", "queries": ["..."], "kinds": ["web"]}}]}}"""

NEW_QUESTIONS = 3
DIGEST_TOKENS = 3000  # fixed, so that loop ten costs what loop two did


def cited(questions: list[Question]) -> int:
    return len(cited_by([finding for question in questions for finding in question["findings"]]))


def rests_on_one_site(question: Question, state: State) -> bool:
    deep = state["run_settings"]["research_depth"] == "deep"
    return deep and is_answered(question) and len(voices(question, state["sources"])) == 1


def follow_ups(question: Question, state: State, short_of_sources: bool) -> list[Query]:
    asked, answer = question["wordings"][-1], question["answer"]
    bare = keywords(asked)
    if not question["searched_again"] and (
        is_disputed(question) or rests_on_one_site(question, state)
    ):
        question["searched_again"] = True
        about = [f for f in question["findings"] if f["status"] == "disputed"] or (
            answer["findings"] if answer else []
        )
        return [Query(text=" ".join(dict.fromkeys(bare[:6] + keywords(about[0]["text"]))))]
    if short_of_sources:  # the titles of relevant works find works like them
        return [Query(text=passage["title"]) for passage in best_first(question["passages"])]
    if is_answered(question):
        return []
    leads = lead_queries(question) if question["narrow"] else []
    return leads or [Query(text=text) for text in (" ".join(bare), " ".join(names(asked)))]


def digest(questions: list[Question], budget: int) -> str:
    share = min(budget, DIGEST_TOKENS) // len(questions)
    lines = []
    for question in questions:
        text = f"- {question['text']} ({'answered' if is_answered(question) else 'unanswered'})"
        for finding in sorted(question["findings"], key=lambda finding: -finding.get("weight", 0)):
            longer = f"{text}\n  {finding['text']}"
            text = longer if count_tokens(longer) < share else text
        lines.append(text)
    return "\n".join(lines)


async def models_gaps(questions: list[Question], state: State, run: Run) -> list[Question]:
    brief, searched = state["brief"], "; ".join(state["searched"])[-1500:]

    def prompt(budget: int) -> str:
        return PROMPT.format(
            today=date.today(),
            question=brief["question"],
            found=digest(questions, budget - count_tokens(PROMPT + brief["question"] + searched)),
            searched=searched,
            count=NEW_QUESTIONS,
            language=language_name(brief["language"]),
        )

    known = " ".join(
        [brief["question"], *(in_context(p) for q in questions for p in q["passages"])]
    )
    return distinct(proposed(await run.ask(prompt, 500), known, brief["question"]), questions)[
        :NEW_QUESTIONS
    ]


async def reflect_on_gaps(state: State, run: Run) -> Update:
    questions, brief = deepcopy(state["questions"]), state["brief"]
    short_of_sources = cited(questions) < (run.settings.min_sources or 0)
    searchable = not topic.asks_for_summary(brief["question"])
    for question in questions if searchable else ():
        if question["passages"] or not question["queries"]:  # else it has not been searched yet
            question["queries"] = follow_ups(question, state, short_of_sources)
    settled = is_answered(questions[0]) if brief["narrow"] else topic.outline(brief["wishes"])
    if run.roomy and searchable and not (settled or run.is_last_loop):
        new = await models_gaps(questions, state, run)
        if brief["narrow"]:
            questions[0]["queries"][:0] = [
                query for question in new for query in question["queries"]
            ]
            questions[0]["wordings"][-1:-1] = [question["text"] for question in new[:1]]
        else:
            questions += new

    tried = {frozenset(words(query)) for query in ["", *state["searched"]]}
    for question in questions:
        untried: list[Query] = []
        for query in question["queries"]:
            if (key := frozenset(words(query["text"]))) not in tried and len(untried) < (
                6 if question["narrow"] else 2
            ):
                tried.add(key)
                untried.append(query)
        question["queries"] = untried

    confidence, reason = assess(questions, state["sources"], brief["phrases"])
    loop = state["research_loop_count"]
    run.say(
        f"Loop {loop}: confidence {confidence:g}/10. {reason}",
        "confidence",
        loop=loop,
        confidence=confidence,
        questions=outlined(questions),
    )
    return {
        "questions": questions,
        "gaps": [
            q["text"] for q in questions if q["queries"] or not is_answered(q) or is_disputed(q)
        ],
        "confidence": confidence,
        "trail": [
            *state["trail"][:-1],
            state["trail"][-1] | {"confidence": confidence, "reason": reason},
        ],
    }
