"""Choose, of all that was read, the passages that a sub-question keeps."""

from itertools import groupby
from operator import itemgetter

from deep_researcher.evidence import topic
from deep_researcher.evidence.leads import is_about
from deep_researcher.evidence.ledger import (
    Lead,
    Passage,
    Query,
    Question,
    Source,
    cited_by,
    in_context,
    without_repeats,
)
from deep_researcher.evidence.passages import by_row
from deep_researcher.evidence.ranking import (
    best_first,
    broadest_first,
    central,
    on_the_subject,
    scored,
    tour,
    without_namesakes,
)
from deep_researcher.evidence.words import holds
from deep_researcher.nodes.run import Run

SHORTLIST = {True: 20, False: 30}  # passages that the ranking model sees, for narrow and broad
KEPT, KEPT_FOR_LEAD = 8, 3
FLOOR = -6.0  # log-odds below which a passage is not worth keeping, where there are many
NEWEST = 6.0


def preference(passage: Passage, sources: dict[str, Source], newest: str) -> float:
    """Reliable sources, such as the makers' own, come first, and for "the latest" the newest."""
    source = sources[passage["url"]]
    return 5 * (source["reliability"] - 0.6) + NEWEST * (source.get("published") == newest)


def for_summary(fresh: list[Passage], run: Run) -> list[Passage]:
    documents = [[*own] for _, own in groupby(fresh, itemgetter("url"))]
    ranked = [passage for own in documents for passage in central(own)]
    return broadest_first(ranked, set())[: max(KEPT * run.scale, 2 * len(documents))]


def for_lead(lead: Lead, fresh: list[Passage], run: Run) -> list[Passage]:
    name, elsewhere = lead["name"], [p for p in fresh if p["text"] not in lead["context"]]
    about = [p for p in elsewhere if is_about(name, p["title"]) or holds(p["text"], name)]
    best = scored([lead["rest"]], about, run.helpers.rank, KEPT_FOR_LEAD)
    return [passage | {"lead": lead} for passage in best]


def for_question(
    question: Question, fresh: list[Passage], sources: dict[str, Source], run: Run
) -> list[Passage]:
    wordings = question["wordings"]
    if question["narrow"]:
        fresh = without_namesakes(wordings[-1], fresh)
    else:  # a heading ranks high, and says nothing
        fresh = [p for p in fresh if p["text"] not in p["heading"]] or fresh
        fresh = on_the_subject(run.state["questions"][0]["wordings"][-1], fresh)
    size = 1 if question["narrow"] and not run.roomy else run.scale
    most = SHORTLIST[question["narrow"]] * min(size, 3)
    ranked = scored(wordings, fresh, run.helpers.rank, most)
    ranked = [passage for passage in ranked if passage["score"] > FLOOR or len(fresh) <= KEPT]
    dates = [
        sources[p["url"]].get("published", "")
        for p in ranked
        if p["score"] > ranked[0]["score"] - NEWEST
    ]
    newest = max(dates, default="") if topic.asks_for_latest(question["text"]) else ""
    for passage in ranked:
        passage["score"] += preference(passage, sources, newest)
    if least := run.settings.min_sources:
        return broadest_first(ranked, cited_by(question["findings"]))[: max(KEPT * size, least)]
    kept, whole = best_first(ranked)[: KEPT * size], run.state["questions"][0]["wordings"][-1]
    for passage in () if run.roomy or question["narrow"] else kept:
        # A small model's sub-questions are vague, and "best practices" would find anything.
        if (on_topic := run.helpers.rank(whole, in_context(passage))) is not None:
            passage["score"] = min(passage["score"], round((passage["score"] + on_topic) / 2, 2))
    return kept


def choose(
    question: Question, query: Query, passages: list[Passage], sources: dict[str, Source], run: Run
) -> list[Passage]:
    lead = query.get("lead")
    if question["narrow"] and not run.roomy:
        passages = [row for passage in passages for row in by_row(passage)]
    had = {(p["url"], p["text"]) for p in question["passages"] if p.get("lead") == lead}
    fresh = [p for p in passages if (p["url"], p["text"]) not in had]
    if topic.asks_for_summary(run.state["brief"]["question"]):
        return for_summary(fresh, run)
    return for_lead(lead, fresh, run) if lead else for_question(question, fresh, sources, run)


def add_sections(questions: list[Question], read: list[Passage], run: Run) -> None:
    whole, chosen = questions[0], [p for question in questions for p in question["passages"]]
    sections = tour(whole["wordings"][-1], chosen, read, run.helpers.rank)[: 2 * KEPT * run.scale]
    whole["passages"] = without_repeats(whole["passages"] + sections)
