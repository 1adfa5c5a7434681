"""Let the user edit the plan before anything is searched."""

from langgraph.types import interrupt

from deep_researcher.evidence import topic
from deep_researcher.evidence.ledger import Question, new_question, outlined
from deep_researcher.nodes.generate_query import distinct, strings
from deep_researcher.nodes.run import Run
from deep_researcher.state import Brief

MAX_QUESTIONS = 20
HOW = "Resume with the sub-questions to research, as a list, or with true to keep these."


def reviewed(brief: Brief, questions: list[Question], run: Run) -> tuple[Brief, list[Question]]:
    """The topic's own words are always searched, so they are not up for review."""
    whole, planned = questions[0], {question["text"]: question for question in questions[1:]}
    reply = interrupt({"questions": list(planned), "how": HOW})
    reply = reply.get("questions") if isinstance(reply, dict) else reply
    if not isinstance(reply, list):
        return brief, questions
    edited = [
        planned.get(text) or new_question(text, topic.is_narrow(text, brief["language"]), [text])
        for text in strings(reply)
    ]
    if edited[MAX_QUESTIONS:]:
        run.warn(f"Only the first {MAX_QUESTIONS} sub-questions were researched.")
    questions = [whole, *distinct(edited[:MAX_QUESTIONS], [whole])]
    run.say(f"Questions to answer: {len(questions)}", "plan", questions=outlined(questions))
    return brief | {"narrow": brief["narrow"] and not questions[1:]}, questions
