"""Runs over HTTP. Each outlives its connection, and its events are read back from disk."""

import asyncio
import itertools
import mimetypes
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from deep_researcher.errors import ConflictError
from deep_researcher.evidence.topic import checked
from deep_researcher.nodes.review import MAX_QUESTIONS
from deep_researcher.nodes.start import settle
from deep_researcher.report import files
from deep_researcher.runs.job import Job
from deep_researcher.runs.saved import Record, SavedRun, Status, records
from deep_researcher.server.service import (
    EVENTS,
    QUIET_SECONDS,
    RUNS_AT_ONCE,
    RUNS_QUEUED,
    Service,
    Shared,
    event,
    streamed,
    within_limit,
)
from deep_researcher.settings import RunSettings
from deep_researcher.state import Output

router = APIRouter(prefix="/api/research", tags=["research"])
POLL_SECONDS = 0.2


class Start(RunSettings):
    """A topic, and any settings of a run."""

    model_config = ConfigDict(extra="forbid")
    research_topic: str


class Resume(BaseModel):
    max_web_research_loops: int | None = Field(None, ge=1, le=100)
    plan: list[str] | None = Field(None, max_length=MAX_QUESTIONS)


class Summary(BaseModel):
    id: str
    research_topic: str
    created: str
    status: Status
    error: str
    plan: list[str]


class Details(Summary):
    state: Output | None


async def saved(id: str, shared: Shared) -> SavedRun:
    return SavedRun.named(id, shared.settings)


Saved = Annotated[SavedRun, Depends(saved)]


def check_room(shared: Service) -> None:
    if len(shared.runs) >= RUNS_AT_ONCE + RUNS_QUEUED:
        raise HTTPException(
            429, "Too many runs are queued. Try again later.", {"Retry-After": "60"}
        )


def begin(job: Job, shared: Service) -> Record:
    async def work() -> None:
        if shared.turns.locked():
            job.tell({"step": "note", "text": "Waiting for other runs to end"})
        async with shared.turns:
            with suppress(Exception):  # it is in the run's record
                await job.finish()

    def end(_: object) -> None:
        job.run.lock.release(force=True)  # it may have been cancelled before it began
        if shared.runs.get(job.run.id) is task:
            del shared.runs[job.run.id]

    shared.runs[job.run.id] = task = asyncio.create_task(work())
    task.add_done_callback(end)
    return job.run.record()


@router.post("", status_code=202, response_model=Summary)
async def start(body: Start, shared: Shared) -> Record:
    topic = checked(within_limit(body.research_topic))
    chosen = body.model_dump(exclude_unset=True, exclude={"research_topic"})
    settings = await asyncio.to_thread(settle, shared.setup, chosen, True)
    shared.setup.lineup(settings, topic)
    check_room(shared)
    return begin(Job(SavedRun.create(topic, settings), shared.setup), shared)


@router.get("", response_model=list[Summary])
def list_runs(shared: Shared) -> list[Record]:
    return records(shared.settings, lambda _: None)


@router.get("/{id}", response_model=Details)
def read(run: Saved) -> dict[str, Any]:
    record, result = run.record(), run.result()
    return {**record, "state": result and result["state"]}


@router.get("/{id}/events", response_class=StreamingResponse, responses=EVENTS)
def follow(run: Saved, last_event_id: Annotated[int, Header(ge=0)] = 0) -> StreamingResponse:
    """`progress` events from the start, or after `Last-Event-ID`, and `done` with the status."""
    run.record()

    async def events(sent: int) -> AsyncIterator[str]:
        with suppress(FileNotFoundError):  # it was deleted
            for poll in itertools.count(1):
                status = run.record()["status"]  # first, so that no event can slip in between
                for one in await asyncio.to_thread(run.events, sent):
                    yield event("progress", one, sent := sent + 1)
                if status != "running":
                    yield event("done", {"status": status})
                    return
                if poll % round(QUIET_SECONDS / POLL_SECONDS) == 0:
                    yield ": working\n\n"
                await asyncio.sleep(POLL_SECONDS)

    return streamed(events(last_event_id))


@router.post("/{id}/cancel", response_model=Summary)
async def cancel(run: Saved, shared: Shared) -> Record:
    """It can be resumed later."""
    if task := shared.runs.get(run.id):
        task.cancel()
        await asyncio.wait([task])
    elif run.record()["status"] == "running":
        raise ConflictError("Another process is working on this run. Stop it there.")
    return run.record()


@router.post("/{id}/resume", status_code=202, response_model=Summary)
async def resume(run: Saved, shared: Shared, body: Resume | None = None) -> Record:
    """Go on, with an edited `plan` if it waits for one. More loops dig a finished run deeper."""
    body = body or Resume.model_validate({})
    check_room(shared)
    return begin(
        Job(run, shared.setup, plan=body.plan, max_loops=body.max_web_research_loops), shared
    )


@router.get("/{id}/export", response_class=Response)
def export(
    run: Saved,
    suffix: Annotated[
        Literal["md", "html", "json", "docx", "bib", "ris"], Query(alias="format")
    ] = "md",
    style: Literal["numeric", "apa", "mla", "chicago"] | None = None,
) -> Response:
    name = f"report-{run.id}.{suffix}"
    return Response(
        files.content(run.report(style), f".{suffix}"),
        media_type=mimetypes.guess_type(name)[0] or "application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


@router.delete("/{id}", status_code=204)
async def delete(run: Saved, shared: Shared) -> None:
    if run.id in shared.runs:
        await cancel(run, shared)
    run.delete()
