"""Run the command in a process of its own."""

import io
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

MODULE = ("-m", "deep_researcher")
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["langgraph.graph", "langchain_ollama", "trafilatura", "rich.console"])


def started(*arguments, program=MODULE):
    line = [sys.executable, *map(str, [*program, *arguments])]
    return subprocess.run(line, input="", capture_output=True, encoding="utf-8", timeout=400)


def child(arguments, typed, variables, outputs):
    os.environ.clear()
    os.environ.update(variables)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv[1:], sys.stdin = map(str, arguments), io.StringIO(typed)
    runpy.run_module("deep_researcher", run_name="__main__")


def forked(*arguments, typed=""):
    """The same, from a process that has imported the libraries, which takes most of the time."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("out", "err")]
        process = FORKS.Process(target=child, args=(arguments, typed, dict(os.environ), outputs))
        process.start()
        process.join(400)
        process.kill()
        assert process.exitcode is not None, "the command hung"
        texts = (path.read_text("utf-8") for path in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)
