"""Ways in which a sentence can borrow a source's words and still say something else."""

import re
from difflib import SequenceMatcher

from deep_researcher.evidence.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    fold,
    names,
    numbers,
    stem,
    terms,
    words,
)

OPPOSITES = [
    (set(map(stem, one.split())), set(map(stem, other.split())))
    for one, other in (
        ("before earlier prior", "after later"),
        (
            "more higher larger greater above over most",
            "less fewer lower smaller below under least",
        ),
        ("maximum largest highest", "minimum smallest lowest"),
        ("increase rise rose raise grew", "decrease fall fell reduce lower decline"),
        ("faster", "slower"),
        ("first", "last"),
        ("won win", "lost lose"),
        ("born birth", "died death"),
        ("enable allow permit", "disable forbid prohibit prevent"),
        ("always all every", "sometimes some rarely"),
        ("north northern", "south southern"),
        ("east eastern", "west western"),
    )
]
DENIALS = {"only", "unless", "except", "insufficient", "unable", "lacks", "fails", "instead"}
CURRENCIES = [
    rf"(?i){sign}|\b({spelled})s?\b"
    for sign, spelled in (
        (r"\$", "usd|dollar"),
        ("€", "eur|euro"),
        ("£", "gbp|pound"),
        ("¥", "yen|yuan"),
    )
]
SCALES = {"thousand", "million", "billion", "trillion"}
UNITS = frozenset(
    map(stem, "second minute hour day week month year kb mb gb tb mg g kg km mile cm mm".split())  # noqa: SIM905
)


def tokens(text: str) -> list[str]:
    text = re.sub(r"n['’]t\b", " not", re.sub(r"(?i)\bcan['’]t\b", "cannot", text))
    return words(re.sub(r"\bnot only\b|\bNo\. ?(?=\d)", "", text))


def is_negation(word: str) -> bool:
    return word in NEGATIONS or (
        not word.isascii() and len(word) == 2 and word[0] in NEGATIONS and word[0] > "\u3400"
    )


def negated(text: str) -> list[list[str]]:
    """For each negation, the two terms that follow it."""
    found = tokens(text)
    return [
        [stem(word) for word in found[n + 1 : n + 7] if word not in FUNCTION_WORDS][:2]
        for n, word in enumerate(found)
        if is_negation(word)
    ]


def is_same(claim: str, evidence: str) -> bool:
    return fold(claim).rstrip(".") == fold(evidence).rstrip(".")


def flips_negation(claim: str, evidence: str) -> bool:
    if is_same(claim, evidence):
        return False
    ours, theirs = negated(claim), negated(evidence)
    said, stated = set(terms(claim)), terms(evidence)
    denied_by_us, denied_by_them = (
        {term for scope in side for term in scope} for side in (ours, theirs)
    )
    # A term that the evidence also uses outside its negation may be what the claim is about.
    dropped = [
        scope
        for scope in theirs
        if said.issuperset(scope[:1])
        and (not scope or stated.count(scope[0]) == 1 or said.issuperset(scope))
    ]
    added = [
        scope
        for scope in ours
        if not denied_by_them.intersection(scope) and set(scope[:1]).issubset(stated)
    ]
    return bool(ours and (not theirs or added)) or any(
        not ours or (len(ours) < len(dropped) and not denied_by_us.intersection(scope))
        for scope in dropped
    )


def recasts_negation(claim: str, evidence: str) -> bool:
    """One of them may deny in other words, as "only if" does for "not, except if"."""
    return bool(DENIALS.intersection(words(claim)) ^ DENIALS.intersection(words(evidence)))


def turns_round(claim: str, evidence: str) -> bool:
    ours, theirs = set(map(stem, words(claim))), set(map(stem, words(evidence)))
    return any(
        ours & one and theirs & other and not (theirs & one or ours & other)
        for pair in OPPOSITES
        for one, other in (pair, pair[::-1])
    )


def amounts(text: str) -> set[tuple[str, str]]:
    found = words(re.sub(r"(?<=\d)(?=[A-Za-z])", " ", text))
    pairs = zip(map(stem, found), found[1:], strict=False)
    return {(a, stem(b)) for a, b in pairs if a[0].isdigit() and (b in SCALES or stem(b) in UNITS)}


def changes_unit(claim: str, evidence: str) -> bool:
    theirs = amounts(evidence)
    return any(number in dict(theirs) for number, _ in amounts(claim) - theirs)


def adds_currency(claim: str, evidence: str) -> bool:
    return any(re.search(one, claim) and not re.search(one, evidence) for one in CURRENCIES)


def replaced(claim: str, evidence: str) -> list[tuple[str, str]]:
    """Names and numbers that stand, between the same words, where the evidence has others."""
    ours, theirs = words(claim), words(evidence)
    named = set(words(" ".join(names(claim) + names(evidence)))) - FUNCTION_WORDS
    steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    found = []
    for n, (kind, a, b, c, d) in enumerate(steps):
        before, after = (
            sum(step[2] - step[1] for step in side)
            for side in (steps[max(n - 1, 0) : n], steps[n + 1 : n + 2])
        )
        if (
            kind == "replace"
            and max(b - a, d - c) <= 5
            and before + after >= 3
            and (before or not a)
            and (after or b == len(ours))
        ):
            mine, other = " ".join(ours[a:b]), " ".join(theirs[c:d])
            both_named = all(
                named.issuperset(set(side) - FUNCTION_WORDS) and named.intersection(side)
                for side in (ours[a:b], theirs[c:d])
            )
            if (
                numbers(mine) and numbers(other) and not set(numbers(mine)) <= set(numbers(other))
            ) or (both_named and not set(terms(mine)) & set(terms(other))):
                found.append((mine, other))
    return found


def conflicts(claim: str, evidence: str) -> bool:
    checks = (turns_round, changes_unit, replaced)
    return not is_same(claim, evidence) and any(check(claim, evidence) for check in checks)
