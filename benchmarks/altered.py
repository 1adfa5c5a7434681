"""True sentences from the pages, made false by code."""

import re

from deep_researcher.evidence.words import names

VERB = re.compile(r"\b(is|was|are|were|has|had|can|will)\b(?! not)")


def swap_number(sentence, paragraph, other, random):
    """Half the time for another number of the same paragraph, which is harder to catch."""
    found = list(re.finditer(r"\b\d+\b", sentence))
    if not found:
        return None
    old = random.choice(found)
    nearby = [n for n in re.findall(r"\b\d+\b", paragraph) if n != old[0] and len(n) == len(old[0])]
    new = (
        random.choice(nearby)
        if nearby and random.random() < 0.5
        else int(old[0]) + random.randint(1, 9)
    )
    return f"{sentence[: old.start()]}{new}{sentence[old.end() :]}"


def swap_name(sentence, paragraph, other, random):
    found = [name for name in names(sentence) if sentence.find(name) > 0]
    pool = names(random.choice([paragraph, other]))
    pool = [name for name in pool if not set(name.split()) & set(re.findall(r"\w+", sentence))]
    return (
        sentence.replace(random.choice(found), random.choice(pool), 1) if found and pool else None
    )


def negate(sentence, paragraph, other, random):
    if " not " in sentence:
        return sentence.replace(" not ", " ", 1)
    return VERB.sub(r"\1 not", sentence, count=1) if VERB.search(sentence) else None


def splice(sentence, second):
    first, last = sentence.split(), second.split()
    return " ".join(first[: len(first) // 2] + last[len(last) // 2 :])
