"""The claim check: which sentences of one passage, if any, say what a claim says."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from deep_researcher.evidence.conflicts import (
    adds_currency,
    conflicts,
    flips_negation,
    recasts_negation,
)
from deep_researcher.evidence.ledger import Passage, Quote, in_context, label, quote_from
from deep_researcher.evidence.words import (
    FUNCTION_WORDS,
    coverage,
    holds,
    mentions,
    names,
    numbers,
    proper_names,
    sentences,
    terms,
    words,
)

Judge = Callable[[str, str], float | None]  # None when the entailment model can't tell or be had
CLAUSE_END = re.compile(
    r"; |: |,? (?:but|while|whereas) |, (?:and|so|which|although|though|because) |[；]"
)
LEANS_ON_EARLIER = re.compile(
    r"(?i)^(?:[^,]{0,60}, )?(?:he|she|it|they|this|these|his|her|its|their|the [a-z]+)\b"
)
MAX_SENTENCES = 3
# Shares of the claim's terms that the evidence has.
SOME, MOST, NEARLY_ALL = 0.35, 0.7, 0.9
SURE, ENTAILED, NOT_RULED_OUT = 0.9, 0.5, 0.05  # the entailment model's probabilities


def window(claim: str, passage: Passage) -> list[str]:
    """The fewest sentences that have the claim's terms, the one with most of them first."""
    wanted, titled = set(terms(claim)), set(terms(label(passage)))
    vital = {*terms(" ".join(proper_names(claim))), *numbers(claim)}
    options = [passage["text"]] if "code" in passage else sentences(passage["text"])
    own = {
        option: wanted.intersection(terms(option))
        for option in options
        if option != passage["heading"]
    }
    chosen: list[str] = []
    wanted -= titled
    while own and len(chosen) < MAX_SENTENCES:
        best = max(
            own, key=lambda option: (len(own[option] & wanted), len(own[option]), -len(option))
        )
        gained = own.pop(best) & wanted
        if chosen and len(gained) < 2 and not gained & vital:
            break
        chosen.append(best)
        wanted -= gained
    return chosen


def spliced(claim: str, main: str, passage: Passage, others: Sequence[Passage]) -> bool:
    """Whether it runs, in mid-clause, from the words of one sentence into those of another."""
    ours = words(claim)
    missing = set(terms(claim)) - set(terms(f"{label(passage)} {main}"))
    if not missing:
        return False

    def runs(sentence: str) -> list[tuple[int, int]]:
        blocks = SequenceMatcher(None, ours, words(sentence), autojunk=False).get_matching_blocks()
        return [(start, start + size) for start, _, size in blocks if size >= 3]

    edges = {
        len(words(claim[: mark.start()])) + step
        for mark in re.finditer(r"[;:]| and | who | which | but ", claim)
        for step in (0, 1)
    }
    for sentence in (s for other in others for s in sentences(other["text"]) if s != main):
        for start, end in runs(sentence) if missing.intersection(terms(sentence)) else ():
            borrowed = " ".join(ours[start:end])
            if not missing.intersection(terms(borrowed)) or any(
                holds(name, " ".join(w for w in ours[start:end] if w not in FUNCTION_WORDS))
                for name in names(sentence)
            ):
                continue
            for a, b in runs(main):
                left, right = sorted([(a, b), (start, end)])
                if left[1] >= right[0] and not edges.intersection(range(right[0], left[1] + 1)):
                    return True
    return False


def backing(claim: str, passage: Passage, others: Sequence[Passage], judge: Judge) -> list[Quote]:
    """Code has a veto on numbers, names and negation. Only then is the entailment model asked."""
    if not (chosen := window(claim, passage)):
        return []
    main, ordered = chosen[0], sorted(chosen, key=passage["text"].find)
    evidence = f"{label(passage)}: {' '.join(ordered)}"
    earlier = passage["text"].partition(main)[0] if LEANS_ON_EARLIER.match(main) else ""
    named = proper_names(claim, " ".join(other["text"] for other in others))
    shared = coverage(claim, f"{evidence} {' '.join(name for name in names(earlier))}")
    if (
        shared < SOME
        or not set(numbers(claim)) <= set(numbers(evidence))
        or not mentions(f"{evidence} {earlier}", named)
        or conflicts(claim, main)
        or adds_currency(claim, evidence)
        or spliced(claim, main, passage, others)
        or (
            flips_negation(claim, main)
            and not (recasts_negation(claim, main) and (judge(evidence, claim) or 0) >= SURE)
        )
    ):
        return []
    verbatim = len(chosen) == 1 and holds(main, claim)
    entailed = 1.0 if verbatim else judge(evidence, claim)
    # Names and numbers alone can make up most of a claim's terms, whatever it says of them.
    said = (
        set(terms(claim)) - set(numbers(claim)) - set(terms(" ".join([passage["title"], *named])))
    )
    alike = shared >= MOST and 2 * len(said.intersection(terms(evidence))) >= len(said)
    if entailed is None:
        agrees = alike and (len(chosen) == 1 or shared >= NEARLY_ALL)
    else:
        near_copy = len(chosen) == 1 and shared >= NEARLY_ALL
        agrees = entailed >= ENTAILED or (alike and (entailed >= NOT_RULED_OUT or near_copy))
    return [quote_from(passage, sentence) for sentence in ordered] if agrees else []


def in_one(
    claim: str, passages: Sequence[Passage], others: Sequence[Passage], judge: Judge
) -> list[Quote]:
    likeliest = sorted(passages, key=lambda passage: -coverage(claim, in_context(passage)))[:3]
    return next(filter(None, (backing(claim, one, others, judge) for one in likeliest)), [])


def support(claim: str, passages: Sequence[Passage], judge: Judge) -> list[Quote]:
    """The quotes that back a claim, or none. Clauses may each have a passage of their own."""
    clauses = [clause for clause in CLAUSE_END.split(claim) if terms(clause)]
    if (quotes := in_one(claim, passages, passages, judge)) or len(clauses) < 2:
        return quotes
    opening = " ".join(names(clauses[0])[:1] or clauses[0].split()[:2])
    for clause in clauses:
        # A clause with no subject of its own must not borrow the predicate of some other thing.
        own_subject = re.match(r"[A-Z`]|(the|an?) ", clause) or f"while {clause}" in claim
        suitable = [
            p
            for p in passages
            if not quotes or own_subject or coverage(opening, in_context(p)) == 1
        ]
        if not (found := in_one(clause, suitable, passages, judge)):
            return []
        quotes += [quote for quote in found if quote not in quotes]
    return quotes
