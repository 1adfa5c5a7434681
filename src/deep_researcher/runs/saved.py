"""A saved run: a folder with its record, events, checkpoints and result."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout
from typing_extensions import TypedDict

from deep_researcher.errors import ConflictError, DamagedError, NotFoundError, ResearchError
from deep_researcher.evidence.ledger import Passage, Source
from deep_researcher.report import markdown
from deep_researcher.runs import storage
from deep_researcher.settings import Settings
from deep_researcher.state import Output

Status = Literal["running", "waiting", "stopped", "failed", "finished"]


class Record(TypedDict):
    id: str
    research_topic: str
    created: str
    status: Status
    error: str  # why it failed
    plan: list[str]  # the sub-questions that wait for review
    settings: dict[str, Any]


class Result(TypedDict):
    """A report, with the evidence for showing its quotes and answering follow-ups."""

    state: Output
    phrases: dict[str, str]
    passages: list[Passage]
    sources: dict[str, Source]


def conversation_path(data_folder: Path, session: str) -> Path:
    name = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:32]
    return data_folder / "chats" / f"{name}.jsonl"


class SavedRun:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        # Held by whoever works on the run. The system frees it when that process is killed.
        self.lock = FileLock(folder / "lock", thread_local=False)

    @classmethod
    def create(cls, topic: str, settings: Settings, data_folder: Path | None = None) -> Self:
        folder = (data_folder or settings.data_folder) / "runs" / secrets.token_hex(4)
        folder.mkdir(parents=True, mode=0o700)
        run = cls(folder)
        record = Record(
            id=run.id,
            research_topic=topic,
            created=datetime.now(UTC).isoformat(timespec="milliseconds"),
            status="stopped",
            error="",
            plan=[],
            settings=settings.of_run | {"docs_path": str(settings.docs_path or "") or None},
        )
        storage.write(folder / "run.json", record)
        return run

    @classmethod
    def named(cls, name: str, settings: Settings) -> Self:
        folder = settings.data_folder / "runs" / name.lower()
        if not (re.fullmatch("[0-9a-fA-F]{8}", name) and (folder / "run.json").exists()):
            raise NotFoundError(
                f"There is no run {name[:40]!r}. `deep-researcher runs` lists them."
            )
        return cls(folder)

    def record(self) -> Record:
        record: Record = storage.read(self.folder / "run.json")
        if record["status"] == "running" and not self.lock.is_locked:
            try:
                with FileLock(self.lock.lock_file, timeout=0):
                    record = storage.read(self.folder / "run.json")  # it may just have ended
            except Timeout:
                return record
            if record["status"] == "running":
                record["status"] = "stopped"
        return record

    def update(self, **changes: Any) -> None:
        storage.write(self.folder / "run.json", storage.read(self.folder / "run.json") | changes)

    def claim(self) -> None:
        try:
            self.lock.acquire(timeout=0.2)
        except Timeout:
            raise ConflictError(f"Run {self.id} is running. Stop it, or wait for it.") from None

    def events(self, after: int = 0) -> list[dict[str, Any]]:
        return storage.read_lines(self.folder / "events.jsonl", after)

    def result(self) -> Result | None:
        path = self.folder / "result.json"
        return storage.read(path) if path.exists() else None

    def report(self, style: str | None = None) -> Output:
        if not (result := self.result()):
            raise ConflictError(f"Run {self.id} has no report yet. Resume it first.")
        state = result["state"]
        return markdown.restyled(state, style, result["phrases"]) if style else state

    def delete(self) -> None:
        """The conversation about it goes too."""
        with suppress(DamagedError):
            self.record()  # a newer format is left untouched
        self.claim()
        (self.folder / "run.json").unlink()
        self.lock.release()
        shutil.rmtree(self.folder)
        conversation_path(self.folder.parent.parent, self.id).unlink(missing_ok=True)


def records(settings: Settings, warn: Callable[[str], None]) -> list[Record]:
    """The newest first."""
    found = []
    for path in settings.data_folder.glob("runs/*/run.json"):
        try:
            found.append(SavedRun(path.parent).record())
        except (ResearchError, OSError) as error:
            warn(str(error))
    return sorted(found, key=lambda record: record["created"], reverse=True)
