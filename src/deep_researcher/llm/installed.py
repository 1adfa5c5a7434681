"""The models that are at hand, and the one that suits this machine."""

import asyncio
from contextlib import suppress

import psutil
from typing_extensions import TypedDict

from deep_researcher.errors import ResearchError
from deep_researcher.llm import compatible, embedded, ollama, providers
from deep_researcher.llm.model import COMPATIBLE
from deep_researcher.settings import Settings

BY_MEMORY = {30: "qwen3:14b", 14: "qwen3:8b", 7: "qwen3:4b", 0: "qwen3:1.7b"}  # from so many GiB


class Installed(TypedDict):
    provider: str
    name: str


def suggestion() -> tuple[float, str]:
    memory = psutil.virtual_memory().total / 2**30
    return memory, next(name for least, name in BY_MEMORY.items() if memory >= least)


async def models(settings: Settings) -> list[Installed]:
    """The default comes first. A cloud provider is listed only if its key is set."""
    found: list[tuple[str, str]] = []
    provider = settings.llm_provider or await providers.default_provider(settings)
    with suppress(ResearchError):
        if provider in COMPATIBLE:
            found.append((provider, (await compatible.describe(provider, settings))["name"]))
        elif provider == "ollama":
            found.append((provider, (await ollama.describe(settings))["name"]))
        elif name := await asyncio.to_thread(embedded.ready, settings.local_llm):
            found.append((provider, name))
    with suppress(ResearchError):
        found += [("ollama", name) async for name in ollama.local_chat_models(settings)]
    for name, cloud in COMPATIBLE.items():
        if providers.has_key(settings, name) and providers.is_cloud(settings, name):
            found.append(
                (name, settings.cloud_llm if name == "openrouter" else cloud.default_model)
            )
    return [Installed(provider=provider, name=name) for provider, name in dict.fromkeys(found)]
