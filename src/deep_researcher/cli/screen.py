"""Progress on stderr, and the report on stdout."""

import logging
import sys
import time
from typing import Any

from rich.console import Console

from deep_researcher.report import files
from deep_researcher.report.text import one_line, progress_line
from deep_researcher.state import Output

STYLES = {"search": "cyan", "read": "dim", "log": "dim", "confidence": "bold", "warning": "yellow"}


def note(text: str, style: str = "") -> None:
    Console(stderr=True, highlight=False).out(one_line(text), style=style)


class Progress(logging.Handler):
    def __init__(self, verbose: bool) -> None:
        super().__init__()
        self.verbose, self.began = verbose, time.monotonic()
        if verbose:
            logging.getLogger("deep_researcher").addHandler(self)
            logging.getLogger("deep_researcher").setLevel(logging.DEBUG)

    def emit(self, record: logging.LogRecord) -> None:
        self.show({"step": "log", "text": record.getMessage()})

    def show(self, event: Any) -> None:
        clock = f"[{time.monotonic() - self.began:.1f} s] " if self.verbose else ""
        note(clock + progress_line(event), STYLES.get(event["step"], ""))
        for sentence in event.get("dropped", []) if self.verbose else ():
            note(f"Dropped: {sentence}", "dim")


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
