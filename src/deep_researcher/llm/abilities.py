"""Whether a model calls tools and sees images. Asked first, since Ollama ignores an image."""

from contextlib import suppress

import httpx

from deep_researcher.llm import compatible, ollama
from deep_researcher.network import client_for
from deep_researcher.settings import Settings
from deep_researcher.state import Model

BOTH = {"tools", "vision"}
UNTOLD = (httpx.HTTPError, ValueError, LookupError, TypeError)


async def abilities(settings: Settings, model: Model) -> set[str]:
    """A server that doesn't tell gets the benefit of the doubt, and refuses the request itself."""
    name, named = model["provider"], {"model": model["name"]}
    if name in ("embedded", "langchain"):
        return set()
    if name == "ollama":
        return BOTH & set((await ollama.call(settings, "/api/show", named)).get("capabilities", []))
    provider = compatible.provider_for(name, settings)
    if provider.default_model:
        return BOTH
    root, key = provider.url.removesuffix("/v1"), settings.secret(*provider.keys)
    async with client_for(root, timeout=10) as client:
        client.headers.update({"Authorization": f"Bearer {key}"} if key else {})
        with suppress(*UNTOLD):  # llama.cpp
            props = (await client.get(f"{root}/props")).json()
            tools = props.get("chat_template_caps", {}).get("supports_tools", True)
            has = {"tools": tools, "vision": props["modalities"]["vision"]}
            return {ability for ability in BOTH if has[ability]}
        with suppress(*UNTOLD):  # Ollama, through its /v1
            shown = await client.post(f"{root}/api/show", json=named)
            return BOTH & set(shown.json()["capabilities"])
    return BOTH
