"""Conversations over HTTP."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, StringConstraints

from deep_researcher import environment
from deep_researcher.chat import images
from deep_researcher.chat.conversation import Conversation
from deep_researcher.chat.reply import reply
from deep_researcher.errors import describe
from deep_researcher.evidence.topic import checked
from deep_researcher.llm.providers import is_cloud
from deep_researcher.nodes.run import Setup
from deep_researcher.report.text import progress_line
from deep_researcher.server.service import (
    CHATS_AT_ONCE,
    EVENTS,
    QUIET_SECONDS,
    Service,
    Shared,
    event,
    streamed,
    within_limit,
)

router = APIRouter(prefix="/api", tags=["chat"])
SessionId = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class Session(BaseModel):
    session_id: SessionId


class Message(Session):
    message: str


def answering(
    shared: Service, setup: Setup, session: str, message: str, image: str = ""
) -> StreamingResponse:
    message = checked(within_limit(message))
    if len(shared.chats) >= CHATS_AT_ONCE:
        raise HTTPException(429, "Too many chats are under way. Try again.", {"Retry-After": "10"})
    queue: asyncio.Queue[str] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def send(kind: str, **details: str) -> None:  # some steps report from a thread
        loop.call_soon_threadsafe(queue.put_nowait, event(kind, details))

    async def work() -> None:
        try:
            turn = await reply(
                session, message, setup, lambda e: send("status", text=progress_line(e)), image
            )
            for token in re.findall(r"\s*\S+", turn["reply"]):
                send("token", text=token)
        except Exception as error:
            send("error", text=describe(error))
        finally:
            send("done")

    async def events() -> AsyncIterator[str]:
        sent = event("status", {"text": "Thinking"})
        while sent != event("done"):
            yield sent
            try:
                sent = await asyncio.wait_for(queue.get(), QUIET_SECONDS)
            except TimeoutError:
                sent = ": working\n\n"
        yield sent

    # It outlives the connection, so that a page that is reloaded finds the answer.
    shared.chats[task := asyncio.create_task(work())] = session, message
    task.add_done_callback(shared.chats.pop)
    return streamed(events())


@router.post("/chat", response_class=StreamingResponse, responses=EVENTS)
async def chat(body: Message, shared: Shared) -> StreamingResponse:
    """Events of the types `status`, then `token` or `error`, and `done`."""
    return answering(shared, shared.setup, body.session_id, body.message)


def on_provider(where: str | None, shared: Service) -> dict[str, Any]:
    if where == "cloud":
        return {"llm_provider": "openrouter", "local_llm": shared.settings.cloud_llm}
    if not where:
        return {}
    usual = environment.load(shared.setup.checkout, {"use_provider": "local"})
    provider = "ollama" if is_cloud(usual, usual.llm_provider) else None
    return {"use_provider": "local", "llm_provider": provider, "local_llm": None}


@router.post("/chat/image", response_class=StreamingResponse, responses=EVENTS)
async def chat_with_image(
    session_id: Annotated[SessionId, Form()],
    image: UploadFile,
    shared: Shared,
    message: Annotated[str, Form()] = "What is in this image?",
    provider: Annotated[Literal["local", "cloud"] | None, Form()] = None,
) -> StreamingResponse:
    """The same, with a JPEG, PNG, WEBP or GIF for a vision model."""
    if (image.size or 0) > images.MAX_BYTES:
        raise HTTPException(413, "The image is larger than 10 MB. Scale it down.")
    url = await asyncio.to_thread(images.data_url, await image.read())
    setup = replace(shared.setup, settings=on_provider(provider, shared))
    return answering(shared, setup, session_id, message, url)


@router.post("/reset")
async def reset(body: Session, shared: Shared) -> dict[str, str]:
    """Forget a conversation, and stop any answer that is under way in it."""
    for task, (session, _) in shared.chats.items():
        if session == body.session_id:
            task.cancel()
    Conversation(body.session_id, shared.settings).path.unlink(missing_ok=True)
    return {"status": "ok"}
