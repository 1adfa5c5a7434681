"""Make a follow-up stand alone: "When did he die?" can't be searched for."""

import re

from deep_researcher.chat.conversation import Conversation, gist
from deep_researcher.evidence.checker import is_grounded
from deep_researcher.evidence.words import coverage, names, terms
from deep_researcher.nodes.run import Run

PERSON = re.compile(r"(?i)\b(he|she|him|his|her)\b")
THING = re.compile(r"(?i)\b(it|its|they|them|their|there|(?:that|this|these|those)(?: \w+)?)\b")
PROMPT = """\
{history}

Rewrite the next question so that it can be understood alone. Replace words such as "he", "it" \
and "that" with the names they refer to. Reply with the question only.

Question: {message}"""


def by_rule(message: str, asked: str, answer: str) -> str:
    """A person is the one that the answer brought in, and a thing the one that was asked about."""
    new = [name for name in names(answer) if coverage(name, asked) < 1]
    old = [name for name in names(asked) if not asked.startswith(name) or " " in name]
    if found := PERSON.search(message):
        full = [name for name in new + old if " " in name]
        person = next(iter((full if re.search(r"(?i)\bwho", asked) else old) or full or new), "")
        owns = "'s" * (found[0].lower() in ("his", "her") and found.end() < len(message) - 1)
        return (
            f"{message[: found.start()]}{person}{owns}{message[found.end() :]}"
            if person
            else message
        )
    for word in re.findall(r"(?i)\b(?:that|this) (\w+)", message):
        if valued := re.search(rf"(?i)\b{word} \d[\w.]*\w|\b{word} \d", f"{answer} {asked}"):
            message = re.sub(rf"(?i)\b(that|this) {word}", lambda _: valued[0], message)
    subject = [name for name in old if not coverage(name, message)] or [asked] * (not old)
    return f"{message.rstrip('?')} ({', '.join(subject)})?" if subject else message


async def standing_alone(message: str, conversation: Conversation, run: Run) -> str:
    has_subject = [name for name in names(message) if not message.startswith(name)]
    refers = PERSON.search(message) or (THING.search(message) and not has_subject)
    if not (conversation.recent and (refers or re.match(r"(?i)and\b|(what|how) about\b", message))):
        return message
    last, history = conversation.recent[-1], conversation.history(400)
    reply = await run.ask(lambda _: PROMPT.format(history=history, message=message), 60)
    rewritten = reply.partition("\n")[0].removeprefix("Question:").strip('" ')
    meant = THING.sub("", PERSON.sub("", message))
    faithful = coverage(meant, rewritten) == 1 or not terms(meant)
    names_it = set(terms(rewritten)) - set(terms(message)) and not PERSON.search(rewritten)
    if (
        faithful
        and names_it
        and rewritten.endswith("?")
        and is_grounded(rewritten, history + message)
    ):
        return rewritten
    return by_rule(message, last["asked"], gist(last))
