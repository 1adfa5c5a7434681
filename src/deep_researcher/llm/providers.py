"""Choose the run's model, and connect to it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from langchain_core.language_models import BaseChatModel

from deep_researcher.errors import ResearchError
from deep_researcher.llm import compatible, ollama
from deep_researcher.llm.model import COMPATIBLE, new_model
from deep_researcher.network import is_loopback, without_login
from deep_researcher.settings import Settings
from deep_researcher.state import Model

Say = Callable[[str], None]
SMALL_WINDOW = 4096


def describe_own(chat: BaseChatModel) -> Model:
    name = getattr(chat, "model_name", None) or getattr(chat, "model", None) or type(chat).__name__
    window = getattr(chat, "num_ctx", None) or (chat.profile or {}).get("max_input_tokens")
    return new_model("langchain", str(name), window or SMALL_WINDOW)


async def default_provider(settings: Settings) -> str:
    """Never a cloud provider, whatever keys are lying about."""
    name = settings.local_llm or ""
    if name.lower().endswith(".gguf"):
        return "embedded"
    if is_loopback(settings.openai_base_url or ""):
        return "openai"
    if name:
        return (
            "embedded"
            if name.count("/") == 1 and ":" not in name and not await ollama_has_it(settings)
            else "ollama"
        )
    return "ollama" if await ollama_has_it(settings) else "embedded"


async def ollama_has_it(settings: Settings) -> bool:
    with suppress(ResearchError):
        return bool(await ollama.describe(settings))
    return False


async def choose(
    settings: Settings, own: BaseChatModel | None, may_download: bool, announce: Say, say: Say
) -> Model:
    """The model is announced before any download, so that the user knows what it is for."""
    provider = "langchain" if own else settings.llm_provider or await default_provider(settings)
    if own:
        model = describe_own(own)
    elif provider == "ollama":
        model = await ollama.describe(settings)
    elif provider == "embedded":
        from deep_researcher.llm import embedded

        name = await asyncio.to_thread(embedded.ready, settings.local_llm)
        announce(f"Model: {name or settings.local_llm or embedded.DEFAULT} (embedded)")
        if not (name or settings.llm_provider or settings.local_llm):
            where = without_login(ollama.address(settings))
            say(f"No Ollama with a chat model answers at {where}, so a model is downloaded.")
        name = name or await asyncio.to_thread(
            embedded.obtain, settings.local_llm, may_download, say
        )
        model = new_model(provider, name, embedded.WINDOW)
    else:
        model = await compatible.describe(provider, settings)
    if provider != "embedded":
        announce(f"Model: {model['name']} ({provider})")
    if provider != "ollama":  # which must stay within what the model was trained for
        model["window"] = settings.context_window or model["window"]
    return model


def is_cloud(settings: Settings, name: str | None) -> bool:
    return name in COMPATIBLE and bool(compatible.provider_for(name, settings).default_model)


def has_key(settings: Settings, provider: str | None) -> bool:
    return provider in COMPATIBLE and bool(settings.secret(*COMPATIBLE[provider].keys))


@asynccontextmanager
async def connect(
    settings: Settings, model: Model, limit: int, schema: Any
) -> AsyncIterator[BaseChatModel]:
    if model["provider"] == "ollama":
        connection = ollama.connect(settings, model, limit, schema)
    elif model["provider"] == "embedded":
        from deep_researcher.llm import embedded

        provider = await asyncio.to_thread(embedded.serve, model["name"], model["window"])
        connection = compatible.connect(provider, embedded.KEY, model, limit)
    else:
        provider = compatible.provider_for(model["provider"], settings)
        connection = compatible.connect(provider, settings.secret(*provider.keys), model, limit)
    async with connection as chat:
        yield chat


def address(settings: Settings, model: Model) -> str:
    if model["provider"] == "ollama":
        return ollama.address(settings)
    if model["provider"] in ("embedded", "langchain"):
        return "this process"
    return compatible.provider_for(model["provider"], settings).url
