"""JSON on disk that names its format's version, and survives a process killed in mid-write."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from deep_researcher.errors import ConflictError, DamagedError

FORMAT = 1  # of everything in a run's folder, the graph's state included, and of conversations


def checked(stored: dict[str, Any], path: Path) -> Any:
    if (version := stored.pop("format")) > FORMAT:
        raise ConflictError(
            f"{path} has format {version}, and this release reads up to {FORMAT}. "
            "Upgrade Deep Researcher to open it."
        )
    return stored


def read(path: Path) -> Any:
    try:
        return checked(json.loads(path.read_bytes()), path)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DamagedError(f"{path} is damaged. Restore it, or delete the run.") from error


def write(path: Path, value: Any) -> None:
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps({"format": FORMAT, **value}), "utf-8")
    draft.replace(path)


def append(path: Path, value: Any) -> None:
    """The line break comes first, so that a line that was cut off spoils no other."""
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + json.dumps({"format": FORMAT, **value}))


def read_lines(path: Path, skip: int = 0) -> list[Any]:
    found = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):
            found.append(checked(json.loads(line), path))
    return found[skip:]
