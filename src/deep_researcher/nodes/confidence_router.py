"""Decide whether to go round again, and record why not."""

from deep_researcher.evidence.ledger import is_answered
from deep_researcher.nodes.run import Run
from deep_researcher.settings import RunSettings
from deep_researcher.state import State, StopReason, Update


def reason_to_stop(state: State, settings: RunSettings, out_of_time: bool) -> StopReason | None:
    if state["stop_reason"]:
        return state["stop_reason"]
    pending = [question for question in state["questions"] if question["queries"]]
    # An answered question has queries only for a dispute, a second site or more sources.
    owed = any(map(is_answered, pending))
    if state["confidence"] >= settings.min_confidence and not owed:
        return "confident"
    if not state["gaps"]:
        return "no_gaps"
    if state["research_loop_count"] >= (settings.max_web_research_loops or 1):
        return "max_loops"
    if not pending:
        return "no_new_queries"
    return "deadline" if out_of_time else None


async def confidence_router(state: State, run: Run) -> Update:
    out_of_time = run.seconds_left is not None and run.seconds_left <= 0
    return {"stop_reason": reason_to_stop(state, run.settings, out_of_time)}


def next_node(state: State) -> str:
    return "finalize_summary" if state["stop_reason"] else "web_research"
