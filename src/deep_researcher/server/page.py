"""What only the web page asks for. Markup is made here, where all text is escaped."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter

from deep_researcher.chat.conversation import Conversation, Turn
from deep_researcher.choices import ENGINES
from deep_researcher.engines.catalog import lineup
from deep_researcher.errors import SettingsError
from deep_researcher.nodes.access import check_engines
from deep_researcher.report import html, tokens
from deep_researcher.server.research import Saved
from deep_researcher.server.service import Shared

router = APIRouter(prefix="/page", include_in_schema=False)


@router.get("/choices")
def choices(shared: Shared) -> dict[str, Any]:
    enabled, settings = [], shared.settings
    for name in ENGINES:
        with suppress(SettingsError):
            check_engines(name, settings)
            lineup(settings.model_copy(update={"search_api": name}), "", ())
            enabled.append(name)
    return {"sources": enabled, "depth": settings.research_depth}


@router.get("/report/{id}")
def report(run: Saved) -> dict[str, str]:
    result = run.result()
    return {"html": html.body(result["state"], result["passages"]) if result else ""}


def markup(turn: Turn) -> str:
    if result := turn["result"]:
        return html.body(result["state"], result["passages"])
    return str(tokens.parser().disable(["citation", "autolink"]).render(turn["reply"]))


@router.get("/chat")
async def conversation(session: str, shared: Shared) -> dict[str, Any]:
    turns = Conversation(session, shared.settings).turns
    return {
        "turns": [{"message": turn["message"], "html": markup(turn)} for turn in turns],
        "pending": [message for own, message in shared.chats.values() if own == session],
    }
