"""Choose the command, and turn each way of ending into one line and an exit status."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from deep_researcher.cli.arguments import with_flag
from deep_researcher.errors import SettingsError, describe
from deep_researcher.report.text import one_line

COMMANDS = ("chat", "serve", "runs", "resume", "export", "models", "doctor", "cache")
CLEAN_UP: list[Callable[[], None]] = []
CUT_SHORT, WRONG_INPUT, FAILED, INTERRUPTED = 3, 2, 1, 130


def leave(status: int, message: str = "") -> NoReturn:
    """At once: a thread that is reading a page or loading a model can't be cancelled."""
    with suppress(OSError, RuntimeError):
        print(message, file=sys.stderr, end="\n" * bool(message), flush=True)
        sys.stdout.flush()
    while CLEAN_UP:
        CLEAN_UP.pop()()
    os._exit(status)


def run(checkout: Path | None = None) -> NoReturn:
    """`main.py` passes its folder, and gets JSON and the example topic."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: leave(128 + number, "\nStopped."))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # by default, collecting slows the imports
    sys.dont_write_bytecode = False  # or each start would compile thousands of files anew
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")  # Logfire's is slow to load
    arguments = sys.argv[1:]
    command = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "research"
    try:
        leave(import_module(f"{__package__}.{command}").main(arguments, checkout))
    except BrokenPipeError:
        leave(FAILED)
    except (KeyboardInterrupt, EOFError):  # at a prompt
        leave(INTERRUPTED, "Stopped.")
    except Exception as error:
        if "--verbose" in arguments:
            traceback.print_exc()
        status = WRONG_INPUT if isinstance(error, SettingsError) else FAILED
        leave(status, f"Error: {one_line(with_flag(describe(error), arguments))}")
