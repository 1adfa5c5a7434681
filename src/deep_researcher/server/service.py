"""What the routes share: the operator's settings, and the work that is under way."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.responses import StreamingResponse

from deep_researcher.evidence.topic import MAX_LENGTH
from deep_researcher.nodes.run import Setup
from deep_researcher.settings import Settings

RUNS_AT_ONCE, RUNS_QUEUED, CHATS_AT_ONCE = 2, 20, 100
QUIET_SECONDS = 15  # after which a stream sends a comment, so that no proxy closes it
EVENTS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


@dataclass
class Service:
    setup: Setup
    settings: Settings
    runs: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(RUNS_AT_ONCE))
    chats: dict[asyncio.Task[None], tuple[str, str]] = field(
        default_factory=dict
    )  # session, message


async def service(request: Request) -> Service:
    shared: Service = request.app.state.service
    return shared


Shared = Annotated[Service, Depends(service)]


def within_limit(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise HTTPException(413, f"The limit is {MAX_LENGTH:,} characters. Shorten it.")
    return text


def event(kind: str, details: Mapping[str, Any] = {}, number: int | None = None) -> str:
    return f"id: {number}\n" * bool(number) + f"data: {json.dumps({'type': kind, **details})}\n\n"


def streamed(events: AsyncIterator[str]) -> StreamingResponse:
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(events, media_type="text/event-stream", headers=headers)
