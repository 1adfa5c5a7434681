"""Save a report in the format that the file's suffix names."""

import json
import os
from importlib import import_module
from pathlib import Path

from deep_researcher.choices import FORMATS
from deep_researcher.errors import ResearchError, SettingsError
from deep_researcher.state import Output

WRITERS = {
    ".html": "html.page",
    ".docx": "word.document",
    ".bib": "records.bibtex",
    ".ris": "records.ris",
}


def as_json(state: Output) -> str:
    return json.dumps(state, indent=2) + "\n"


def content(state: Output, suffix: str) -> bytes:
    if suffix not in WRITERS:
        return (as_json(state) if suffix == ".json" else state["running_summary"]).encode()
    module, function = WRITERS[suffix].split(".")
    made: str | bytes = getattr(import_module(f"{__package__}.{module}"), function)(state)
    return made.encode() if isinstance(made, str) else made


def writable(name: str) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() not in FORMATS:
        raise SettingsError(
            f"Cannot save as '{name}'. End the name in one of {', '.join(FORMATS)}."
        )
    if (
        path.is_dir()
        or not path.parent.is_dir()
        or not os.access(path if path.exists() else path.parent, os.W_OK)
    ):
        raise SettingsError(
            f"Cannot write {path}. Choose a file in a folder that exists and is yours."
        )
    return path


def save(state: Output, path: Path) -> None:
    try:
        path.write_bytes(content(state, path.suffix.lower()))
    except OSError as error:
        raise ResearchError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error
