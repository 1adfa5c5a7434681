"""Models on an Ollama server."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel

from deep_researcher.errors import ResearchError, SettingsError
from deep_researcher.llm.model import new_model
from deep_researcher.network import certificates, client_for, transport_to, without_login
from deep_researcher.settings import Settings
from deep_researcher.state import Model


def address(settings: Settings) -> str:
    url = settings.ollama_base_url or settings.ollama_host or "http://127.0.0.1"
    parsed = httpx.URL(re.sub("/(v1|api)$", "", url))
    if parsed.scheme == "http" and not re.search(r":\d+(/|$)", url):
        parsed = parsed.copy_with(port=11434)
    return str(parsed.copy_with(host="127.0.0.1") if parsed.host == "0.0.0.0" else parsed).rstrip(
        "/"
    )


async def call(settings: Settings, path: str, body: dict[str, str] | None = None) -> Any:
    url = address(settings)
    try:
        async with client_for(url, timeout=min(settings.model_timeout or 10, 10)) as client:
            response = await client.request("POST" if body else "GET", url + path, json=body)
        if body and response.status_code in (400, 404):
            name = body["model"]
            raise SettingsError(
                f"Ollama has no model '{name}'. `deep-researcher models` lists those it has. "
                f"Get it with: ollama pull {name}"
            )
        return response.raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        raise ResearchError(
            f"Ollama does not answer at {without_login(url)} ({type(error).__name__}). "
            "Start it with `ollama serve`, or set OLLAMA_BASE_URL."
        ) from error


def billions(details: dict[str, Any]) -> float:
    size = re.fullmatch(r"([\d.]+)([MB])", details.get("parameter_size") or "")
    return float(size[1]) / (1000 if size[2] == "M" else 1) if size else 0


async def local_chat_models(settings: Settings) -> AsyncIterator[str]:
    """The one pulled last comes first, since that is likely the one that its owner uses."""
    for entry in (await call(settings, "/api/tags")).get("models") or []:
        if not (entry.get("remote_host") or entry["name"].endswith("cloud")):
            shown = await call(settings, "/api/show", {"model": entry["name"]})
            if "completion" in shown.get("capabilities", ["completion"]):
                yield entry["name"]


async def describe(settings: Settings) -> Model:
    if not (name := settings.local_llm or await anext(local_chat_models(settings), None)):
        raise SettingsError("Ollama has no local chat model. Get one with: ollama pull qwen3:4b")
    shown = await call(settings, "/api/show", {"model": name})
    thinks = "thinking" in shown.get("capabilities", [])
    # A larger window costs memory, and a small model can't keep track of it.
    wanted = 16_384 if billions(shown.get("details", {})) >= 6 else 8192 if thinks else 4096
    trained = [
        n for key, n in shown.get("model_info", {}).items() if key.endswith(".context_length")
    ]
    return new_model("ollama", name, min([settings.context_window or wanted, *trained]), thinks)


@asynccontextmanager
async def connect(
    settings: Settings, model: Model, limit: int, schema: Any
) -> AsyncIterator[BaseChatModel]:
    from langchain_ollama import ChatOllama

    url = address(settings)
    async with transport_to(url) as transport:
        yield ChatOllama(
            model=model["name"],
            base_url=url,
            num_ctx=model["window"],
            num_predict=limit,
            temperature=0,
            reasoning="low" if "gpt-oss" in model["name"] else False,
            format=schema,
            async_client_kwargs={"transport": transport},
            sync_client_kwargs={"trust_env": False, "verify": certificates()},
        )
