"""Confidence, from the ledger alone. docs/confidence.md gives the rule in words."""

from statistics import fmean

from deep_researcher.evidence.ledger import Question, Source, cited_by, is_answered, is_disputed

STRENGTH = {"weak": 4, "fair": 6, "firm": 8}
SHAKY, SOLID = 0.5, 0.8  # reliabilities


def voices(question: Question, sources: dict[str, Source]) -> dict[str, float]:
    """The independent sources behind its answer, each with its reliability."""
    answer = question["answer"]
    behind = (sources[url] for url in cited_by(answer["findings"] if answer else []))
    return {s["voice"]: s["reliability"] for s in sorted(behind, key=lambda s: s["reliability"])}


def points(question: Question, sources: dict[str, Source]) -> int:
    if not (answer := question["answer"]):
        return 2 if question["findings"] else 0
    strength, behind = STRENGTH[answer["strength"]], voices(question, sources)
    if answer["strength"] == "weak":
        return strength
    best, seconded = max(behind.values()), len(behind) > 1
    total = strength + seconded + (seconded and best >= SOLID) - 2 * (best < SHAKY)
    return total if answer["strength"] == "firm" else min(total, 7)


def assess(
    questions: list[Question], sources: dict[str, Source], phrases: dict[str, str]
) -> tuple[float, str]:
    """The score from 0 to 10, and its reason."""
    if not any(question["findings"] for question in questions):
        return 0, phrases["nothing"]
    answered = list(filter(is_answered, questions))
    disputed = any(map(is_disputed, questions))
    ceiling = 6 if disputed else 10 if len(answered) == len(questions) else 7
    score = min(round(fmean(points(question, sources) for question in questions), 1), ceiling)
    behind = {voice: worth for q in answered for voice, worth in voices(q, sources).items()}
    reasons = [
        answered
        and phrases["answered"].format(
            answered=len(answered),
            asked=len(questions),
            voices=len(behind),
            reliability=f"{fmean(behind.values()):.1f}",
        ),
        phrases["disagree"] if disputed else score < STRENGTH["firm"] and phrases["unsure"],
    ]
    return score, " ".join(reason for reason in reasons if isinstance(reason, str))
