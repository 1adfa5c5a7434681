"""Choose the command, and turn each way of ending into one line and an exit status."""

import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from deep_researcher.errors import ResearchError, SettingsError
from deep_researcher.report.text import one_line

COMMANDS = ("cache",)
CUT_SHORT, WRONG_INPUT, FAILED, INTERRUPTED = 3, 2, 1, 130


def leave(status: int, message: str = "") -> NoReturn:
    """At once: a thread that is reading a page or loading a model can't be cancelled."""
    with suppress(OSError, RuntimeError):
        print(message, file=sys.stderr, end="\n" * bool(message), flush=True)
        sys.stdout.flush()
    os._exit(status)


def run(checkout: Path | None = None) -> NoReturn:
    """`main.py` passes its folder, and gets JSON and the example topic."""
    signal.signal(signal.SIGINT, lambda *_: leave(INTERRUPTED, "\nStopped."))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    command = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "research"
    try:
        leave(import_module(f"{__package__}.{command}").main(arguments, checkout))
    except BrokenPipeError:
        leave(FAILED)
    except Exception as error:
        if "--verbose" in arguments:
            traceback.print_exc()
        known = isinstance(error, ResearchError)
        message = str(error) if known else f"{error!r}. Run again with --verbose to see where."
        leave(
            WRONG_INPUT if isinstance(error, SettingsError) else FAILED,
            f"Error: {one_line(message)}",
        )
