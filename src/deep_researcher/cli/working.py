"""Work on a saved run in the terminal, until there is a report to show."""

import argparse
import sys
from pathlib import Path

from deep_researcher.cli import prepare, screen
from deep_researcher.cli.main import CUT_SHORT
from deep_researcher.errors import SettingsError
from deep_researcher.nodes.run import Setup
from deep_researcher.report import files
from deep_researcher.report.text import one_line
from deep_researcher.runs.job import Job
from deep_researcher.runs.saved import SavedRun


def edited(plan: list[str]) -> list[str]:
    """Without a terminal, the lines of standard input replace the plan, if there are any."""
    screen.note("The topic's own words are searched, and these sub-questions:", "bold")
    if not sys.stdin.isatty():
        for question in plan:
            screen.note(f"- {question}")
        return [line for line in sys.stdin.read().splitlines() if line.strip()] or plan
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(output=create_output(sys.stderr))
    for n, question in enumerate(plan, 1):
        screen.note(f"{n}. {question}")
    screen.note("Edit each one, and press Enter. Ctrl-U removes it.", "dim")
    kept = [session.prompt(f"{n}. ", default=one_line(text)) for n, text in enumerate(plan, 1)]
    while added := session.prompt("Add one, or press Enter to start: ").strip():
        kept.append(added)
    return kept


def work(
    run: SavedRun,
    options: argparse.Namespace,
    target: Path | None,
    checkout: Path | None,
    max_loops: int | None = None,
) -> int:
    setup = Setup(checkout=checkout or Path(), may_download=True)
    show, result = screen.Progress(options.verbose).show, None
    is_new = not (run.folder / "checkpoints.sqlite").exists()
    try:
        prepare.start_server(prepare.settled(checkout, run.record()["settings"]))
        while not result:
            record = run.record()
            plan = edited(record["plan"]) if record["status"] == "waiting" else None
            result = prepare.wait_for(Job(run, setup, show, plan, max_loops).finish())
    except SettingsError:
        if is_new:  # it could only fail in the same way again
            run.delete()
        raise
    state = result["state"]
    try:
        if target:
            files.save(state, target)
            screen.note(f"Saved {target}")
    finally:
        screen.show(state, as_json=options.json or bool(checkout))
    if state["stop_reason"] == "error":
        screen.note(f"To go on: deep-researcher resume {run.id}")
        return CUT_SHORT
    screen.note(f"To ask about it: deep-researcher chat {run.id}", "dim")
    return 0
