"""Progress on stderr, and the report on stdout."""

import sys
import time
from typing import Any

from rich.console import Console

from deep_researcher.report import files
from deep_researcher.report.text import one_line, progress_line
from deep_researcher.state import Output

STYLES = {"search": "cyan", "read": "dim", "confidence": "bold", "warning": "yellow"}


def note(text: str, style: str = "") -> None:
    Console(stderr=True, highlight=False).out(one_line(text), style=style)


class Progress:
    def __init__(self, verbose: bool) -> None:
        self.verbose, self.began = verbose, time.monotonic()

    def show(self, event: Any) -> None:
        clock = f"{time.monotonic() - self.began:6.1f} s  " if self.verbose else ""
        note(clock + progress_line(event), STYLES.get(event["step"], ""))
        for detail in [event.get("url"), *event.get("dropped", [])] if self.verbose else ():
            if detail:
                note(f"{'Dropped: ' * ('dropped' in event)}{detail}", "dim")


def markdown(text: str) -> None:
    if sys.stdout.isatty():
        from rich.markdown import Markdown

        console = Console()
        console.print()
        console.print(Markdown(text), width=min(console.width, 100))
    else:
        print(text, end="", flush=True)


def show(state: Output, as_json: bool) -> None:
    if as_json:
        print(files.as_json(state), end="")
    else:
        markdown(state["running_summary"])
