"""Split the topic into sub-questions, each with its queries."""

import json
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from deep_researcher.evidence import topic
from deep_researcher.evidence.checker import is_grounded
from deep_researcher.evidence.language import language_name, language_of
from deep_researcher.evidence.ledger import Query, Question, new_question, outlined
from deep_researcher.evidence.words import LANGUAGES, coverage, names, proper_names, terms
from deep_researcher.llm.replies import json_values
from deep_researcher.nodes.run import Run
from deep_researcher.state import Brief, State, Update

SMALL_PROMPT = """\
Today is {today}. Write {count} short, different questions, in {language}, that together cover \
this topic.

Topic: {question}

Reply in JSON: {{"questions": ["...", "..."]}}"""

PROMPT = """\
Today is {today}. Plan the research for this topic.

Topic: {question}
The reader's wishes: {wishes}

If one fact answers the topic, give one sub-question. Otherwise give {count} that do not overlap, \
and that together would let an expert write a full report. Cover every side of a comparison. \
Write them in {language}, and state nothing in them that the topic does not say.

For each, give one or two short web search queries, in the languages in which the best sources \
are written, and the kinds of source that suit it: "web", "papers" or both.

Reply in JSON only:
{{"questions": [{{"question": "...", "queries": ["..."], "kinds": ["web"]}}]}}"""

TRANSLATION = "Translate this question into English. Reply with the translation only.\n\n{question}"
PHRASES = """\
Translate the values into {language}. Keep the keys, and words in braces. Reply in JSON only.

{phrases}"""
COUNTS = {"quick": 3, "standard": 4, "deep": 7}


def schema(count: int) -> dict[str, Any]:
    questions = {"type": "array", "items": {"type": "string"}, "maxItems": count}
    return {"type": "object", "properties": {"questions": questions}, "required": ["questions"]}


def strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [" ".join(item.split())[:300] for item in items if isinstance(item, str) and terms(item)]


def entries(value: Any) -> Iterator[dict[str, Any]]:
    """The planned questions, however deeply the model wrapped them."""
    if isinstance(value, dict) and strings(value.get("question")):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from entries(inner)
    elif isinstance(value, str) and len(terms(value)) > 1:
        yield {"question": value}


def proposed(reply: str, known: str, asked: str) -> list[Question]:
    """A model adds the year of its training to queries, and names from memory to questions."""

    def undated(text: str) -> str:
        return re.sub(
            r"(?: in| as of| for)? (20\d\d)\b", lambda year: year[0] * (year[1] in asked), text
        )

    questions, named = [], (proper_names(asked) or names(asked))[:3]
    for entry in entries(json_values(reply)):
        text = undated(strings(entry["question"])[0])
        queries = list(map(undated, strings(entry.get("queries") or entry.get("query"))[:2]))
        unnamed = [name for name in named if not coverage(name, text)]
        # On its own, "What are its limits?" would find anything.
        whole = text if len(unnamed) < len(named) else " ".join([text, *unnamed])
        question = new_question(text, False, queries or [whole])
        question["wordings"] = list(dict.fromkeys([whole, *queries[:1]]))
        question["kinds"] = [
            kind for kind in strings(entry.get("kinds")) if kind in ("web", "papers")
        ]
        question["titled"] = is_grounded(text, known)
        questions.append(question)
    return questions


def distinct(questions: list[Question], known: list[Question]) -> list[Question]:
    kept = list(known)
    for question in questions:
        if all(set(terms(question["text"])) != set(terms(old["text"])) for old in kept):
            kept.append(question)
    return kept[len(known) :]


async def planned(brief: Brief, run: Run) -> list[Question]:
    count = COUNTS[run.settings.research_depth]
    prompt = (PROMPT if run.roomy else SMALL_PROMPT).format(
        today=date.today(),
        count=count,
        language=language_name(brief["language"]),
        question=brief["question"],
        wishes=brief["wishes"] or "none",
    )
    limit = (150 if run.roomy else 35) * count
    reply = await run.ask(lambda _: prompt, limit, None if run.roomy else schema(count))
    questions = proposed(reply, brief["question"], brief["question"])[:count]
    if not questions and not run.cut_short:
        run.warn("The model gave no usable plan, so the topic's own words were searched.")
    return questions


async def own_words(brief: Brief, run: Run) -> Question:
    text = topic.without_addresses(brief["question"]) or brief["question"]
    summary = topic.asks_for_summary(brief["question"])
    question = new_question(text, brief["narrow"], [text])
    if summary:
        question["queries"] = [Query(text="")]
    elif language_of(text) != "en":
        english = await run.ask(lambda _: TRANSLATION.format(question=text), 40 + len(text) // 2)
        for wording in strings(english.partition("\n")[0].strip('"')):
            question["wordings"].append(wording)
            question["queries"].append(Query(text=wording))
    return question


async def with_phrases(brief: Brief, run: Run) -> Brief:
    if brief["language"] in LANGUAGES:
        return brief
    english, name = brief["phrases"], language_name(brief["language"])
    reply = await run.ask(lambda _: PHRASES.format(language=name, phrases=json.dumps(english)), 900)
    given = next((value for value in json_values(reply) if isinstance(value, dict)), {})
    phrases = {
        key: text
        for key, original in english.items()
        for text in strings(given.get(key))
        if sorted(re.findall(r"\{\w*\}?|\}", text)) == sorted(re.findall(r"\{\w+\}", original))
    }
    if len(phrases) < len(english) / 2:
        run.warn(f"The model could not translate the headings into {name}, so they are in English.")
    return brief | {"phrases": english | phrases}


async def generate_query(state: State, run: Run) -> Update:
    run.helpers.warm_up()
    brief = await with_phrases(state["brief"], run)
    whole = await own_words(brief, run)
    questions: list[Question] = []
    if sections := topic.outline(brief["wishes"]):
        for section in sections[:12]:
            wording = f"{section}: {whole['text']}"
            questions.append(new_question(section, False, [wording]) | {"wordings": [wording]})
    elif not topic.asks_for_summary(brief["question"]) and (run.roomy or not brief["narrow"]):
        questions = await planned(brief, run)
    if brief["narrow"]:
        whole["queries"] += [query for question in questions for query in question["queries"]][:4]
        whole["kinds"], questions = questions[0]["kinds"] if questions else [], []
    elif not sections:
        for side, text in topic.sides(whole["text"]).items():
            if not any(
                coverage(side, q["text"]) == 1 and (run.roomy or not topic.sides(q["text"]))
                for q in questions
            ):
                questions.append(new_question(text, False, [text]))
    questions = [whole, *distinct(questions, [whole])]
    run.say(f"Questions to answer: {len(questions)}", "plan", questions=outlined(questions))
    return {"brief": brief, "questions": questions}
