"""Progress on stderr, and the report on stdout."""

import sys
import time
from typing import Any

from rich.console import Console

from deep_researcher.report import files
from deep_researcher.report.text import one_line
from deep_researcher.state import Output

LOOKS = {  # by step: what leads the line, and its style
    "search": ("Searching: ", "cyan"),
    "read": ("  Read: ", "dim"),
    "write": ("Weighing: ", ""),
    "confidence": ("", "bold"),
    "warning": ("Warning: ", "yellow"),
}


def note(text: str, style: str = "") -> None:
    Console(stderr=True, highlight=False).out(one_line(text), style=style)


class Progress:
    def __init__(self, verbose: bool) -> None:
        self.verbose, self.began = verbose, time.monotonic()

    def show(self, event: Any) -> None:
        lead, style = LOOKS.get(event["step"], ("", ""))
        clock = f"{time.monotonic() - self.began:6.1f} s  " if self.verbose else ""
        note(f"{clock}{lead}{event['text']}", style)
        for detail in [event.get("url"), *event.get("dropped", [])] if self.verbose else ():
            if detail:
                note(f"{'Dropped: ' * ('dropped' in event)}{detail}", "dim")


def show(state: Output, as_json: bool) -> None:
    if as_json:
        print(files.as_json(state), end="")
    elif sys.stdout.isatty():
        from rich.markdown import Markdown

        console = Console()
        console.print()
        console.print(Markdown(state["running_summary"]), width=min(console.width, 100))
    else:
        print(state["running_summary"], end="")
